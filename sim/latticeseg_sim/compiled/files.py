"""Verilog files, held so that any tool can read them in a scratch folder."""

import codecs
import dataclasses
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Self

_NAMED_FILE = re.compile(rb'(`include\s*"|\$readmem[hb]\s*\(\s*")([^"\n\0]{1,200})"')


@dataclasses.dataclass(frozen=True)
class Sources:
    """`contents` are by plain file name. The `compiled` ones name the rest, in `include` or `$readmemh`."""

    top: str
    contents: dict[str, bytes]
    compiled: list[str]

    @classmethod
    def of_text(cls, verilog: str, top: str) -> Self:
        return cls(top, {"design.v": verilog.encode()}, ["design.v"])

    @classmethod
    def read(cls, paths: Sequence[Path], top: str) -> Self:
        """A file that another names is looked for beside that one, and then in the working folder."""
        names: dict[Path, str] = {}
        contents: dict[str, bytes] = {}

        def add(path: Path) -> str:
            def renamed(found: re.Match[bytes]) -> bytes:
                places = (folder / os.fsdecode(found[2]) for folder in (path.parent, Path()))
                named = next(filter(Path.is_file, places), None)
                return b'%s%s"' % (found[1], add(named).encode()) if named else found[0]

            if (real := path.resolve()) not in names:
                name = re.sub(r"^-|[^\w.-]", "_", path.name, flags=re.ASCII)
                while name in names.values():
                    name = f"_{name}"
                names[real] = name
                contents[name] = _NAMED_FILE.sub(renamed, _plain(path.read_bytes()))
            return names[real]

        return cls(top, contents, list(dict.fromkeys(map(add, paths))))

    def write(self, folder: Path) -> None:
        for name, content in self.contents.items():
            (folder / name).write_bytes(content)


def _plain(content: bytes) -> bytes:
    """Without what editors on Windows add, and the tools stumble over."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    return content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
