"""Which files latticeseg wrote: lines of a digest and a name, as `sha256sum` prints them.

A file is ours only while it holds bytes that are recorded under its name, so one that was edited is not.
The record lies beside the files, and moves with their folder. That of a file which the user named goes in
the cache, so that `-o labels.png` makes one file.
"""

import contextlib
import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from latticeseg._support.cache import cache_folder, digest

_RECORD = ".latticeseg-written"
_PNG_START, _PNG_END = b"\x89PNG\r\n\x1a\n", b"IEND"


class Ledger:
    """Reads each folder's records once. Paths must have their links resolved."""

    def __init__(self) -> None:
        self._folders: dict[Path, dict[str, set[str]]] = {}

    def knows(self, path: Path) -> bool:
        """Whether we ever wrote a file of this name here."""
        return path.name in self._of(path.parent)

    def wrote(self, path: Path) -> bool:
        return self.knows(path) and path.is_file() and _digest(path) in self._of(path.parent)[path.name]

    def is_spoilt(self, path: Path) -> bool:
        """Whether a file of ours was cut short, as a power failure does and no editor would."""
        if not (self.knows(path) and path.is_file()):
            return False
        content = path.read_bytes()
        return not content or (content.startswith(_PNG_START) and _PNG_END not in content)

    def read_again(self, folder: Path) -> None:
        self._folders.pop(folder, None)

    def _of(self, folder: Path) -> dict[str, set[str]]:
        if folder not in self._folders:
            digests = self._folders[folder] = {}
            for record in (*folder.glob(f"{_RECORD}*"), cached_record(folder)):
                for content, name in read(record):
                    digests.setdefault(name, set()).add(content)
        return self._folders[folder]


def folder_record(folder: Path, product: str = "") -> Path:
    """Each `product`, such as one core's files, has a record of its own."""
    return folder / (f"{_RECORD}-{product}" if product else _RECORD)


def cached_record(folder: Path) -> Path:
    return cache_folder() / "written" / digest([os.fsencode(folder)])


def read(record: Path) -> list[tuple[str, str]]:
    """Each digest and name."""
    try:
        lines = record.read_bytes().splitlines()
    except OSError:
        return []
    return [(content, name) for content, _, name in (os.fsdecode(line).partition("  ") for line in lines)]


def write(record: Path, contents: Mapping[str, Path], mode: str = "ab") -> None:
    """List each name with the digest of a file. A failure only leaves those files the user's."""
    with contextlib.suppress(OSError):
        lines = "".join(f"{_digest(file)}  {name}\n" for name, file in contents.items())
        record.parent.mkdir(exist_ok=True)
        with record.open(mode) as stream:
            stream.write(os.fsencode(lines))


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
