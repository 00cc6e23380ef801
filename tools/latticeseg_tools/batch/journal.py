"""What lets a rerun resume: a record, in the output folder, of which job made which bytes."""

import importlib.util
from pathlib import Path

from latticeseg._support.cache import digest
from latticeseg_tools.output.released import JOURNAL_NAME


def code_digest() -> str:
    """Changes with any edit to the code that makes labels."""
    packages = ("latticeseg", "latticeseg_hdl", "latticeseg_sim", "latticeseg_tools")
    specs = filter(None, map(importlib.util.find_spec, packages))
    folders = [Path(spec.origin).parent for spec in specs if spec.origin]
    return digest(file.read_bytes() for folder in folders for file in sorted(folder.rglob("*.py")))


class Journal:
    """Lines of digests, only ever appended. An entry counts only while the files hold those very bytes,
    so neither an interrupt nor a second process can make a wrong file look finished."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / JOURNAL_NAME
        self._digests = set(self._path.read_bytes().split()) if self._path.exists() else set()

    def is_done(self, job: str, paths: list[Path]) -> bool:
        return bool(self._digests) and digest([job, *map(_content, paths)]).encode() in self._digests

    def record(self, job: str, contents: list[bytes | None]) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            file.write(digest([job, *contents]) + "\n")


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.is_file() else None
