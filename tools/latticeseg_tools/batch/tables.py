"""The tables of `segment`, as CSV or JSON: each label's, and each object's."""

import contextlib
import csv
import dataclasses
import io
import json
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

import numpy as np

from latticeseg import objects
from latticeseg._support import files
from latticeseg.picture.picture import Picture
from latticeseg_tools.output.outcome import to_json

TABLE_SUFFIXES = (".csv", ".json")
_MEASURES = ("area", "left", "top", "right", "bottom", "x", "y")
_ROWS_AT_ONCE = 1 << 16

Names = Mapping[int, str] | None


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _cell(text: str) -> str:
    """Text as one cell. After an apostrophe, a spreadsheet does not take it for a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(["'" * text.startswith(("=", "+", "-", "@", "\t", "\r")) + text, ""])
    return line.getvalue().removesuffix(",\r\n")


def _utf8(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def label_table(labels: np.ndarray, picture: Picture, names: Names, path: Path) -> bytes:
    """The region table, with colours in the image's own units."""
    from latticeseg.regions import region_table

    regions = region_table(labels, picture, picture.tame_values())
    if _is_json(path):
        rows = (
            dataclasses.asdict(region) | ({"name": names.get(region.label, "")} if names else {})
            for region in regions
        )
        return _utf8("[\n" + ",\n".join(map(to_json, rows)) + "\n]\n")
    means = [f"mean_{channel}" for channel in range(picture.channels)]
    lines = [
        ["label", "area", "top", "left", "bottom", "right", *means, "neighbours", *["name"] * bool(names)]
    ]
    for region in regions:
        line = [*map(str, (region.label, region.area, *region.box))]
        line += [*(f"{mean:.7g}" for mean in region.mean_colour), " ".join(map(str, region.neighbours))]
        lines.append([*line, _cell(names.get(region.label, ""))] if names else line)
    return _utf8("".join(",".join(line) + "\n" for line in lines))


@dataclasses.dataclass(frozen=True)
class ObjectTable:
    """One table of the objects in any number of files and frames."""

    path: Path
    min_area: int = 1
    connectivity: int = 8
    names: Names = None

    def rows(self, labels: np.ndarray, source: Path, frame: int) -> bytes:
        """One frame's part of the table."""
        return self.rows_of(objects(labels, self.min_area, self.connectivity), source, frame)

    def rows_of(self, found: np.ndarray, source: Path, frame: int) -> bytes:
        """The same, of objects that were found elsewhere."""
        is_json = _is_json(self.path)
        quoted = json.dumps if is_json else _cell
        names = {label: quoted(name) for label, name in (self.names or {}).items()}
        cells = [quoted(str(source)).replace("%", "%%"), str(frame), *["%s"] * (len(self._columns) - 2)]
        if is_json:
            pairs = (f'"{column}": {cell}' for column, cell in zip(self._columns, cells, strict=True))
            layout = ",\n{" + ", ".join(pairs) + "}"
        else:
            layout = ",".join(cells) + "\n"

        def text(part: np.ndarray) -> bytes:
            rows = part.tolist()
            if names:
                rows = [(*row, names.get(row[0]) or quoted("")) for row in rows]
            return _utf8("".join([layout % row for row in rows]))

        return b"".join(text(found[at : at + _ROWS_AT_ONCE]) for at in range(0, len(found), _ROWS_AT_ONCE))

    @property
    def _columns(self) -> list[str]:
        return ["file", "frame", "label", *_MEASURES, *["name"] * bool(self.names)]

    @contextlib.contextmanager
    def writing(self) -> Iterator[Callable[[bytes], None]]:
        """A function that takes `rows`. The table replaces its file only once it is whole."""
        is_json, is_empty = _is_json(self.path), True
        with files.atomic_write(self.path) as draft, draft.open("wb") as file:

            def add(rows: bytes) -> None:
                nonlocal is_empty
                file.write(rows.removeprefix(b",") if is_json and is_empty else rows)
                is_empty = is_empty and not rows

            file.write(b"[" if is_json else _utf8(",".join(self._columns) + "\n"))
            yield add
            file.write(b"\n]\n" * is_json)
