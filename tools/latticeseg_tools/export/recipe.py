"""What a folder is made from, and the files that record it."""

import dataclasses
import re
from pathlib import Path

from latticeseg import storage
from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.params import Params
from latticeseg.segmentation import Plan
from latticeseg_hdl.design import Design

_PREFIX = re.compile(r"[A-Za-z](?:_?[A-Za-z0-9]){0,39}")
_SIZE = re.compile(r"([0-9]{1,6})[x×]([0-9]{1,6})")


@dataclasses.dataclass(frozen=True, eq=False)
class Recipe:
    """`shape` and `model` are the reset values, or None for the defaults. `model` is in the core's levels."""

    params: Params
    prefix: str = "latticeseg"
    shape: tuple[int, int] | None = None
    model: AnchoredModel | None = None
    plan: Plan | None = None
    """That of the image which the core was fitted to."""

    def __post_init__(self) -> None:
        # The prefix becomes part of names in Verilog, C, Python, YAML and the file system.
        if not _PREFIX.fullmatch(self.prefix):
            raise LatticesegError(
                f"the prefix {self.prefix!r:.60} is not a plain name; use a letter and then up to 39 letters"
                " or digits, with single underscores between them"
            )

    @property
    def name(self) -> str:
        """The top module, which also begins every other module's and file's name."""
        return f"{self.prefix}_core"

    def design(self) -> Design:
        return Design.of(self.params, self.shape, self.model)

    def save(self, folder: Path) -> None:
        """Write the config, and the model if there is one."""
        table = {"prefix": self.prefix}
        if self.shape is not None:
            table["size"] = f"{self.shape[1]}x{self.shape[0]}"
        if self.model is not None:
            table["model"] = f"{self.name}_model.json"
            storage.save_model(folder / table["model"], self.model)
        storage.save_config(folder / f"{self.name}.toml", self.params, verilog=table)


def parse_size(text: str) -> tuple[int, int]:
    """The `(height, width)` of WIDTHxHEIGHT."""
    found = _SIZE.fullmatch(text)
    if not found or not all(map(int, found.groups())):
        raise LatticesegError(f"a size is a width and a height from 1, such as 640x480, not {text!r:.40}")
    return int(found[2]), int(found[1])
