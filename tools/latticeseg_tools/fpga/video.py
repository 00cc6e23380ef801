"""Video modes, and the clock that a core needs to keep up with one."""

import dataclasses
import re
from typing import Self

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.datapaths.kinds import kind_type
from latticeseg_hdl.video.rasters import RASTERS

_MODE = re.compile(r"(?:([1-9][0-9]{0,4})x)?([1-9][0-9]{0,4})[p@]([1-9][0-9]{0,3}(?:\.[0-9]{1,3})?)")


@dataclasses.dataclass(frozen=True)
class Video:
    width: int
    height: int
    rate: float

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _MODE.fullmatch(text.lower())
        if not found or not (found[1] or int(found[2]) in RASTERS):
            raise LatticesegError(
                f"video must be 480p, 720p, 1080p or 2160p and a rate, as in 1080p60, or as in 1024x768p30,"
                f" not {text!r:.40}"
            )
        return cls(int(found[1] or RASTERS[int(found[2])][0]), int(found[2]), float(found[3]))

    def __str__(self) -> str:
        return f"{self.width}x{self.height}p{self.rate:g}"

    def mhz(self, params: Params, passes: int = 1) -> float:
        """A stream core must take a standard mode's lines as fast as they come, and drain in its blanking."""
        period = timing.frame_period(params, self.width, self.height, passes)
        cycles: float = period
        width, columns, rows = RASTERS.get(self.height, (0, 0, 0))
        if width == self.width and not kind_type(params).keeps_frame:
            drain = period - timing.line_beats(params, width) * self.height
            cycles = max(columns * rows / params.lanes, drain * rows / (rows - self.height))
        return round(cycles * self.rate / 1e6, 6)
