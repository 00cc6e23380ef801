"""When a camera delivers its pixels, and when a source or a sink pauses."""

import dataclasses
import re
from typing import Self

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg_hdl.video.rasters import RASTERS

_RANDOM_PATTERN_CYCLES = 9973
_MAX_PATTERN_CYCLES = 10_000_000
_MAX_SIDE, _MAX_RATE = 65_535, 100_000


@dataclasses.dataclass(frozen=True)
class VideoTiming:
    """A frame lasts `lines` lines of `line_clocks` pixel clocks, and the picture comes first in each."""

    width: int
    height: int
    line_clocks: int
    lines: int
    rate: float

    @classmethod
    def parse(cls, text: str, shape: tuple[int, int]) -> Self:
        """A standard's name, or the totals with blanking, as 800x525@60, around a picture of `shape`."""
        if text in STANDARDS:
            return cls(*STANDARDS[text])
        found = re.fullmatch(r"(\d{1,9})x(\d{1,9})@(\d{1,9}(?:\.\d+)?)", text)
        if found is None:
            raise LatticesegError(
                f"timing must be {', '.join(STANDARDS)}, or totals with blanking as 800x525@60, not {text!r}"
            )
        timing = cls(shape[1], shape[0], int(found[1]), int(found[2]), float(found[3]))
        if not (
            timing.width <= timing.line_clocks <= _MAX_SIDE and timing.height <= timing.lines <= _MAX_SIDE
        ):
            raise LatticesegError(
                f"timing {text} cannot hold a {timing.width}×{timing.height} image;"
                f" give totals from the image's size to {_MAX_SIDE}"
            )
        if not 1 <= timing.rate <= _MAX_RATE:
            raise LatticesegError(f"timing {text} needs from 1 to {_MAX_RATE} frames a second")
        return timing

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


STANDARDS = {
    f"{height}p{rate}": (width, height, columns, rows, float(rate))
    for rate in (60, 120)
    for height, (width, columns, rows) in RASTERS.items()
}


def parse_pauses(text: str, rng: np.random.Generator) -> np.ndarray:
    """The repeating clocks in which a port moves: "25%" rests at random, and "90:10" after each 90."""
    if (found := re.fullmatch(r"(\d{1,2}(?:\.\d+)?)%", text)) and float(found[1]) <= 99:
        return rng.permutation(_RANDOM_PATTERN_CYCLES) >= _RANDOM_PATTERN_CYCLES * float(found[1]) / 100
    if found := re.fullmatch(r"(\d{1,8}):(\d{1,8})", text):
        moving, resting = int(found[1]), int(found[2])
        if moving and resting <= 1000 * moving and moving + resting <= _MAX_PATTERN_CYCLES:
            return np.arange(moving + resting) < moving
    raise LatticesegError(
        "a pause pattern must be a share of clocks up to 99%, or the clocks moving and resting as 90:10"
        f" (at most 1:1000, and {_MAX_PATTERN_CYCLES:,} together), not {text!r}"
    )
