"""What is built around a core: a board's top level, its demo, or the measuring harness."""

import dataclasses
import functools
from collections.abc import Callable, Mapping
from typing import Any, Self

from latticeseg._support.errors import LatticesegError
from latticeseg.params import PRESETS, Params
from latticeseg_hdl.boards import BOARDS, Board
from latticeseg_hdl.boards.demo.top import DEMO_OPTIONS, DemoTop
from latticeseg_hdl.boards.link_top import LinkTop
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import Shipped
from latticeseg_tools.fpga.chips import CHIPS, Chip
from latticeseg_tools.fpga.harness import Harness


@dataclasses.dataclass(frozen=True, eq=False)
class Target:
    board: Board
    kind: str
    """One of board, demo and core."""
    mhz: float
    options: Mapping[str, Any]
    top: Callable[[Design], Any]

    @classmethod
    def of(cls, name: str, kind: str = "core", mhz: float | None = None) -> Self:
        if name not in BOARDS:
            raise LatticesegError(f"board must be one of {', '.join(BOARDS)}, not {name!r}")
        board = BOARDS[name]
        if kind == "core":
            return cls(board, kind, mhz or board.mhz, {}, _harness)
        if kind == "demo" and not board.has_demo:
            having = ", ".join(other.name for other in BOARDS.values() if other.has_demo)
            raise LatticesegError(f"{name} has no demo; use --board {having}")
        if mhz not in (None, board.mhz):
            raise LatticesegError(f"{name}'s top level runs at {board.mhz:g} MHz; --mhz needs --core-only")
        if kind == "demo":
            return cls(board, kind, board.mhz, DEMO_OPTIONS, functools.partial(DemoTop, board))
        return cls(board, kind, board.mhz, board.options, functools.partial(LinkTop, board))

    def __str__(self) -> str:
        what = {"board": "top level", "demo": "demo", "core": "core alone"}[self.kind]
        return f"{self.board.title} ({self.chip.name}), {what}"

    @property
    def chip(self) -> Chip:
        return CHIPS[self.board.chip]

    def params(self, preset: str | None, options: Mapping[str, Any]) -> Params:
        """The user's choices over the default design, which is left out for another kind of core."""
        alike = Params.create(preset, **options).chosen_core == Params(**self.options).chosen_core
        defaults = {**self.chip.options, **(self.options if alike else {})}
        return Params.create(**{**defaults, **PRESETS[preset or "default"], **options})


def _harness(design: Design) -> Harness:
    return Harness(Shipped(design))
