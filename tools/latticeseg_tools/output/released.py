"""The outputs of latticeseg 0.1.0, which kept no record of them outside a batch."""

import functools
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path

from latticeseg._support import progress
from latticeseg._support.cache import digest
from latticeseg_tools.output.records import Ledger

JOURNAL_NAME = ".latticeseg-journal"
_BACKUP = "latticeseg-0.1.0-backup.zip"
_SIGNS = {
    r"(\w+_core)(_\w+)?\.\w+": (r"\1.toml", rb"\Aversion = 1\n.*\n\[verilog]\n"),
    r"latticeseg_top\..+": ("latticeseg_top.ys", rb"-top latticeseg_top"),
    r".+\.json": (r"\g<0>", rb'\A{\n "agreement": '),
    r".+\.svg": (r"\g<0>", rb"labels that differ from settled float"),
    r"cosim-mismatch\.(vcd|fst)": (r"\g<0>", rb""),
}
"""By a file's name: the file that shows where it came from, and what that holds."""


class Journals:
    """A batch's journal had, after each job's digest, those of its files. `others` are folders to try too."""

    def __init__(self, others: Iterable[Path] = ()) -> None:
        self._others = list(others)
        self._digests = functools.cache(_journalled)

    def wrote(self, path: Path) -> bool:
        journals = [found for folder in (*path.parents, *self._others) if (found := self._digests(folder))]
        content = bool(journals) and path.is_file() and digest([path.read_bytes()]).encode()
        return any(content in journal for journal in journals)


def _journalled(folder: Path) -> set[bytes]:
    try:
        lines = (folder / JOURNAL_NAME).read_bytes().splitlines()
    except OSError:
        return set()
    return {content for line in lines for content in line.split()[1:]}


def seems_released(path: Path, records: Ledger) -> bool:
    """Whether 0.1.0 wrote this file. Nothing shows whether it was edited since."""
    for name, (source, sign) in _SIGNS.items():
        if found := re.fullmatch(name, path.name):
            witness = path.with_name(found.expand(source))
            unrecorded = all(file.is_file() and not records.knows(file) for file in (path, witness))
            if unrecorded and re.search(sign, witness.read_bytes(), re.DOTALL):
                return True
    return False


def back_up(paths: list[Path]) -> None:
    """Keep a copy of files of one folder."""
    backup = paths[0].with_name(_BACKUP)
    with zipfile.ZipFile(backup, "a", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in paths:
            archive.write(path, path.name)
    progress.note(f"latticeseg: in case they were edited, {backup} keeps the files of an earlier version")
