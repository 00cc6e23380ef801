"""What is built around a core: a board's top level, its demo, or the measuring harness."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self

from latticeseg._support.errors import LatticesegError
from latticeseg.params import PRESETS, Params
from latticeseg_hdl.boards import BOARDS, Board
from latticeseg_hdl.boards.demo.top import DEMO_OPTIONS, DemoTop
from latticeseg_hdl.boards.link_top import LinkTop
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import Shipped
from latticeseg_tools.fpga.chips import Chip
from latticeseg_tools.fpga.harness import Harness
from latticeseg_tools.fpga.own_boards import OwnBoard, bare_board, load_board
from latticeseg_tools.fpga.parts import device_of, find_chip

_HARNESS_FFS = 200
"""About what the harness adds, which is not counted but must be placed."""


@dataclasses.dataclass(frozen=True, eq=False)
class Target:
    board: Board
    chip: Chip
    kind: str
    """One of board, demo and core."""
    mhz: float
    options: Mapping[str, Any]
    top: Callable[[Design], Any]

    @classmethod
    def of(
        cls, name: str | None, kind: str = "core", mhz: float | None = None, part: str | None = None
    ) -> Self:
        """`name` is a listed board or a board file, and `part` the chip that it carries in place of its own.

        A part alone, as either argument, takes the core alone.
        """
        board, chip = _board_and_chip(name, part)
        if kind == "demo" and not board.has_demo:
            having = ", ".join(other.name for other in BOARDS.values() if other.has_demo)
            raise LatticesegError(f"{board.name} has no demo; use --board {having}")
        if kind == "core" or _is_bare(board):
            if chip.placeable_ffs:
                chip = dataclasses.replace(chip, placeable_ffs=chip.placeable_ffs - _HARNESS_FFS)
            return cls(board, chip, "core", mhz or board.mhz, {}, _harness)
        if mhz not in (None, board.mhz):
            raise LatticesegError(
                f"{board.name}'s top level runs at {board.mhz:g} MHz; --mhz needs --core-only"
            )
        if kind == "demo":
            return cls(board, chip, kind, board.mhz, DEMO_OPTIONS, functools.partial(DemoTop, board))
        return cls(board, chip, kind, board.mhz, board.options, functools.partial(LinkTop, board))

    def __str__(self) -> str:
        what = {"board": "top level", "demo": "demo", "core": "core alone"}[self.kind]
        return f"{self.board.title}{f' ({self.chip.name})' * (not self.bare)}, {what}"

    @property
    def bare(self) -> bool:
        """Whether it is a chip with no board, and so with no pins."""
        return _is_bare(self.board)

    @property
    def file(self) -> Path | None:
        return self.board.file if isinstance(self.board, OwnBoard) else None

    def params(self, preset: str | None, options: Mapping[str, Any]) -> Params:
        """The user's choices over the default design, which is left out for another kind of core."""
        alike = Params.create(preset, **options).chosen_core == Params(**self.options).chosen_core
        defaults = {**self.chip.options, **(self.options if alike else {})}
        return Params.create(**{**defaults, **PRESETS[preset or "default"], **options})


def _harness(design: Design) -> Harness:
    return Harness(Shipped(design))


def _is_bare(board: Board) -> bool:
    return isinstance(board, OwnBoard) and board.file is None


def _board_and_chip(name: str | None, part: str | None) -> tuple[Board, Chip]:
    if name is not None and (name in BOARDS or name.lower().endswith(".toml") or Path(name).is_file()):
        board = BOARDS.get(name) or load_board(Path(name))
        own = find_chip(board.chip)
        chip = own if part is None else find_chip(part, own)
        if (chip.family.name, chip.package) != (own.family.name, own.package):
            raise LatticesegError(
                f"{board.name}'s pins are those of the {board.chip}; choose a chip in its package"
            )
        return board, chip
    if name is not None and (part is not None or device_of(name) is None):
        raise LatticesegError(f"board must be one of {', '.join(BOARDS)} or a .toml file, not {name!r}")
    if (part := name or part) is None:
        raise LatticesegError("say what to build for, with --board or --chip")
    chip = find_chip(part)
    if not chip.family.free_pins:
        carrier = next(board.name for board in BOARDS.values() if board.chip == part)
        raise LatticesegError(f"--chip takes iCE40 and ECP5 parts; for the {part}, use --board {carrier}")
    return bare_board(chip), dataclasses.replace(chip, place=f"{chip.place} {chip.family.free_pins}")
