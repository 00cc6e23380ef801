"""Video modes: how they are spelt, and when their pixels come."""

import dataclasses
import re
from typing import Self

import numpy as np

from latticeseg._support.errors import LatticesegError

_LONG_4K = {24: 5500, 48: 5500, 25: 5280, 50: 5280, 100: 5280}
_RASTERS: dict[tuple[int, int], tuple[int, int, dict[int, int]]] = {
    (640, 480): (800, 525, {}),
    (720, 480): (858, 525, {}),
    (720, 576): (864, 625, {}),
    (1280, 720): (1650, 750, {24: 3300, 25: 3960, 30: 3300, 48: 2500, 50: 1980, 100: 1980}),
    (1920, 1080): (2200, 1125, {24: 2750, 48: 2750, 25: 2640, 50: 2640, 100: 2640}),
    (3840, 2160): (4400, 2250, _LONG_4K),
    (4096, 2160): (4400, 2250, _LONG_4K),
}
"""CTA-861, by picture size: a line's clocks and the lines, and the rates that have longer lines."""
_USUAL_WIDTHS = {height: width for width, height in reversed(_RASTERS)}
_MODE = re.compile(r"(?:([1-9]\d{0,4})x)?([1-9]\d{0,4})([p@])([1-9]\d{0,4}(?:\.\d{1,9})?)")


@dataclasses.dataclass(frozen=True)
class VideoTiming:
    """A frame lasts `lines` lines of `line_clocks` pixel clocks, and the picture comes first in each."""

    width: int
    height: int
    line_clocks: int
    lines: int
    rate: float

    @classmethod
    def parse(cls, text: str, shape: tuple[int, int] | None = None) -> Self:
        """A picture's size, as 1080p60 or 1024x768p30, or the totals with blanking, as 800x525@60.

        Totals hold a picture of `shape`; with none, that of the standard which has them, or else their own.
        """
        found = _MODE.fullmatch(text.lower())
        if not found or not (found[1] or int(found[2]) in _USUAL_WIDTHS):
            raise LatticesegError(
                "a video timing is 480p, 576p, 720p, 1080p or 2160p and a rate, as 1080p60; any size, as"
                f" 1024x768p30; or the totals with blanking, as 800x525@60; not {text!r:.40}"
            )
        size, rate = (int(found[1] or _USUAL_WIDTHS[int(found[2])]), int(found[2])), float(found[4])
        if not (found[1] and found[3] == "@"):
            return cls(*size, *_totals(size, rate), rate)
        if shape is None:
            size = next((picture for picture in _RASTERS if _totals(picture, rate) == size), size)
            return cls(*size, *_totals(size, rate), rate)
        if shape[1] > size[0] or shape[0] > size[1]:
            raise LatticesegError(
                f"timing {text} cannot hold a {shape[1]}×{shape[0]} image; raise its totals"
            )
        return cls(shape[1], shape[0], *size, rate)

    def __str__(self) -> str:
        return f"{self.width}x{self.height}p{self.rate:g}"

    @property
    def pixel_mhz(self) -> float:
        return self.line_clocks * self.lines * self.rate / 1e6

    def pixel_clocks(self, frames: int, columns: np.ndarray) -> np.ndarray:
        """The pixel clock of these columns of every line, in order."""
        lines = np.arange(frames)[:, None] * self.lines + np.arange(self.height)
        return (lines.reshape(-1, 1) * self.line_clocks + columns).ravel()

    def beat_cycles(self, frames: int, lanes: int, clock_mhz: float) -> np.ndarray:
        """The first core clock in which each beat is complete."""
        last_pixels = np.minimum(np.arange(lanes, self.width + lanes, lanes), self.width) - 1
        exact = self.pixel_clocks(frames, last_pixels) * (clock_mhz / self.pixel_mhz)
        # The nudge keeps rounding noise from moving a beat that falls on a clock's edge.
        return np.ceil(exact - 1e-4).astype(np.int64)

    def fit(self, image: np.ndarray) -> np.ndarray:
        """`image` at the camera's size, by its nearest pixels."""
        rows = np.arange(self.height) * image.shape[0] // self.height
        return image[rows][:, np.arange(self.width) * image.shape[1] // self.width]


def _totals(size: tuple[int, int], rate: float) -> tuple[int, int]:
    """A size that is no standard's has no blanking. 23.976 Hz has the raster of 24, and so on."""
    line_clocks, lines, longer = _RASTERS.get(size, (*size, {}))
    return longer.get(round(rate), line_clocks), lines
