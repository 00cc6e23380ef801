"""The folder for what is slow to make again."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterable
from pathlib import Path

from latticeseg._support.errors import LatticesegError


def cache_folder() -> Path:
    """`$LATTICESEG_CACHE` or the user's cache; with a read-only home, a private temporary folder."""
    import platformdirs

    folder = Path(os.environ.get("LATTICESEG_CACHE") or platformdirs.user_cache_dir("latticeseg"))
    if _writable(folder):
        folder.mkdir(parents=True, exist_ok=True)
        return folder.resolve()
    folder = Path(tempfile.gettempdir()) / f"latticeseg-{os.getuid()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    # The cache holds code that we load, so nobody else may be able to write it.
    if folder.lstat().st_uid != os.getuid() or folder.lstat().st_mode & 0o022:
        raise LatticesegError(f"{folder} is open to other users; set LATTICESEG_CACHE to a folder of yours")
    return folder


def cache_or_ours(folder: Path) -> Path:
    """Another program's cache, or ours if that cannot be written."""
    return folder if _writable(folder) else cache_folder()


def cache_variables() -> dict[str, str]:
    """What to add to the environment so that other programs can keep their caches with a read-only home."""
    import platformdirs

    if _writable(platformdirs.user_cache_path()):
        return {}
    return dict.fromkeys(("XDG_CACHE_HOME", "LATTICESEG_CACHE"), str(cache_folder()))


def _writable(folder: Path) -> bool:
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.access(each, os.F_OK))
    return nearest.is_dir() and os.access(nearest, os.W_OK)


def digest(parts: Iterable[object]) -> str:
    """A short name for a sequence of bytes and of things whose `repr` says all about them."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(hashlib.sha256(part if isinstance(part, bytes) else repr(part).encode()).digest())
    return hashed.hexdigest()[:32]


def cached_build(kind: str, key_parts: Iterable[object], build: Callable[[Path], object]) -> Path:
    """The folder that `build` filled for this key. Of concurrent callers, one builds and the rest wait.

    `build` gets an empty scratch folder, which is renamed afterwards. The key must cover every input
    and tool version.
    """
    import filelock

    entry = cache_folder() / kind / digest(key_parts)
    if entry.is_dir():
        return entry
    entry.parent.mkdir(exist_ok=True)
    with filelock.FileLock(entry.with_suffix(".lock")):
        if not entry.is_dir():
            scratch = Path(tempfile.mkdtemp(prefix=".partial-", dir=entry.parent))
            try:
                build(scratch)
                scratch.rename(entry)
            finally:
                shutil.rmtree(scratch, ignore_errors=True)
    return entry
