"""The one rule for every command: a file is replaced only if the user named that very file, or latticeseg
wrote it, or --overwrite is given. It oversees all that is written through `latticeseg._support.files`."""

import contextlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg_tools.output import records, released


class Ownership(files.Overseer):
    """`named` are the outputs on the command line. To name a folder is not to name the files in it."""

    def __init__(self, named: Iterable[files.PathLike] = (), overwrite: bool = False) -> None:
        self._named = {files.resolved(path) for path in named}
        self._overwrite = overwrite
        self._records = records.Ledger()
        self._journals = released.Journals(filter(Path.is_dir, self._named))
        self._to_back_up: set[Path] = set()

    def wrote(self, path: Path) -> bool:
        """Whether this file is ours, and has not been changed."""
        path = files.resolved(path)
        return self._records.wrote(path) or self._journals.wrote(path)

    def check(self, output: Path) -> None:
        if self._overwrite or not output.exists():
            return
        path = files.resolved(output)
        if path in self._named or path in self._to_back_up or self.wrote(path):
            return
        self._records.read_again(path.parent)  # Another run may have written it meanwhile.
        if self._records.wrote(path) or self._records.is_spoilt(path):
            return
        if not released.seems_released(path, self._records):
            cause = (
                "has changed since latticeseg wrote it"
                if self._records.knows(path)
                else "is not latticeseg's"
            )
            raise LatticesegError(f"{output} {cause}; choose another output, or replace it with --overwrite")
        self._to_back_up.add(path)

    def earlier(self, folder: Path, product: str) -> list[str]:
        names = (name for _, name in records.read(records.folder_record(folder, product)))
        return [name for name in names if name == Path(name).name and (folder / name).is_file()]

    @contextlib.contextmanager
    def replacing(self, drafts: Mapping[Path, Path], stale: Collection[Path], product: str) -> Iterator[None]:
        if unsure := sorted(self._to_back_up & {*drafts, *stale}):
            released.back_up(unsure)
            self._to_back_up.difference_update(unsure)
        listed: dict[Path, dict[str, Path]] = {}
        for path, draft in drafts.items():
            named = path in self._named
            record = (
                records.cached_record(path.parent) if named else records.folder_record(path.parent, product)
            )
            # Beforehand, so that an interrupt cannot leave a file of ours without its record.
            records.write(record, {path.name: draft})
            listed.setdefault(record, {})[path.name] = path
        yield
        if product:  # Without its history, a folder is the same however it came about.
            for record, contents in listed.items():
                records.write(record, contents, "wb")
