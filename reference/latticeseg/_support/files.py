"""Writing files so that a failure, an interrupt or a second process loses nothing."""

import contextlib
import contextvars
import errno
import os
import secrets
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from latticeseg._support.errors import LatticesegError

PathLike = str | os.PathLike[str]

_UNWRITABLE = {errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT, errno.EFBIG}


class Overseer:
    """Has a say in which files are replaced. This one allows all: a library's caller names its files."""

    def check(self, output: Path) -> None:
        """Raise if `output` may not be replaced."""

    def earlier(self, folder: Path, product: str) -> list[str]:
        """The names of the files that `product` had when it was last written to `folder`."""
        return []

    def replacing(
        self, drafts: Mapping[Path, Path], stale: Collection[Path], product: str
    ) -> contextlib.AbstractContextManager[None]:
        """Surrounds the moment in which each file gives way to its draft, and the `stale` ones go."""
        return contextlib.nullcontext()


_NOBODY = Overseer()
_OVERSEER = contextvars.ContextVar("overseer", default=_NOBODY)


@contextlib.contextmanager
def overseen(overseer: Overseer = _NOBODY) -> Iterator[None]:
    """Put the block's writing under `overseer`. With none, it is scratch or a cache."""
    token = _OVERSEER.set(overseer)
    try:
        yield
    finally:
        _OVERSEER.reset(token)


def resolved(path: PathLike) -> Path:
    """`Path.resolve`, but a loop of links is left to fail where it is opened."""
    return Path(os.path.realpath(path))


class Guard:
    """Refuses, before any work, an output that is one of `inputs`, another output, unwritable or not ours."""

    def __init__(self, inputs: Iterable[PathLike | None]) -> None:
        self._inputs = {_identity(Path(path)) for path in inputs if path is not None}

    def check(self, outputs: Iterable[PathLike | None]) -> None:
        taken = set()
        for output in (Path(path) for path in outputs if path is not None):
            identity = _identity(output)
            if identity in self._inputs or identity in taken:
                role = "another output" if identity in taken else "an input"
                raise LatticesegError(f"{output} is also {role}; choose another output name")
            taken.add(identity)
            if output.is_dir():
                raise _unwritable(output, "it is a folder")
            real = resolved(output)
            folder = next(parent for parent in real.parents if os.path.lexists(parent))
            if real.is_symlink():
                raise _unwritable(output, "its links form a loop")
            if not folder.is_dir():
                raise _unwritable(output, f"{folder} is not a folder")
            if not os.access(output if output.exists() else folder, os.W_OK):
                raise _unwritable(output, "permission denied")
            _OVERSEER.get().check(output)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike | None] = ()) -> None:
    Guard(inputs).check(outputs)


def _identity(path: Path) -> object:
    """Equal for two names of one file, links included."""
    path = resolved(path)
    if not path.exists():
        return path
    status = path.stat()
    return status.st_dev, status.st_ino


def _unwritable(path: PathLike, cause: str | None) -> LatticesegError:
    return LatticesegError(f"cannot write {path}: {cause}; choose an output in a writable folder")


def _scratch_name(suffix: str = "") -> str:
    return f".partial-{secrets.token_hex(6)}{suffix}"


@contextlib.contextmanager
def _reporting_unwritable(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _UNWRITABLE:
            raise
        raise _unwritable(path, error.strerror) from None


def _make_folder(folder: Path, output: PathLike) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _unwritable(output, error.strerror) from None


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """A scratch path with the same suffix, which becomes `path` only if the block succeeds."""
    check_outputs([path])
    if Path(path).exists() and not Path(path).is_file():
        yield Path(path)  # A device or a pipe must not be replaced.
        return
    target = resolved(path)
    _make_folder(target.parent, path)
    scratch = target.with_name(_scratch_name(Path(path).suffix))
    try:
        with _reporting_unwritable(path):
            yield scratch
            if target.exists():
                shutil.copymode(target, scratch)
            with _OVERSEER.get().replacing({target: scratch}, (), ""):
                scratch.replace(target)
    finally:
        with contextlib.suppress(OSError):
            scratch.unlink()


def write_files(contents: Mapping[Path, bytes]) -> None:
    """Write files that belong together: none is replaced until all are whole."""
    with contextlib.ExitStack() as stack:
        for path, content in contents.items():
            stack.enter_context(atomic_write(path)).write_bytes(content)


def write_bytes(path: PathLike, content: bytes) -> None:
    """Write a whole file, or nothing."""
    write_files({Path(path): content})


def write_text(path: PathLike, text: str) -> None:
    """Write a whole UTF-8 file, or nothing."""
    write_bytes(path, text.encode(errors="backslashreplace"))


@contextlib.contextmanager
def atomic_folder(
    path: PathLike,
    inputs: Iterable[PathLike | None] = (),
    product: str = "",
    names: Iterable[str] = (),
    kept: Collection[str] = (),
) -> Iterator[Path]:
    """An empty scratch folder, whose files move into `path` only if the block succeeds.

    They are one `product`. Its earlier files, and any of `names`, are checked first, and removed if they are
    not made again. Other files in `path` stay, as do those `kept`, and none of `inputs` is replaced.
    """
    target, guard, overseer = resolved(path), Guard(inputs), _OVERSEER.get()
    former = {*names, *overseer.earlier(target, product)}.difference(kept)
    guard.check(Path(path, name) for name in sorted(former))
    home = next(folder for folder in (target, *target.parents) if os.path.lexists(folder))
    scratch = home / _scratch_name()
    try:
        _make_folder(scratch, path)
        with _reporting_unwritable(path):
            with overseen():
                yield scratch
            made = {str(file.relative_to(scratch)) for file in scratch.rglob("*") if not file.is_dir()}
            made.difference_update(kept)
            guard.check(Path(path, name) for name in sorted(made | former))
            drafts = {target / name: scratch / name for name in sorted(made)}
            stale = [target / name for name in former - made]
            for folder in {target, *(file.parent for file in drafts)}:
                _make_folder(folder, path)
            with overseer.replacing(drafts, stale, product):
                for file in stale:
                    file.unlink(missing_ok=True)
                for file, draft in drafts.items():
                    draft.replace(file)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
