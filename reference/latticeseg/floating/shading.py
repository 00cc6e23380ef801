"""The correction of uneven light: that of `fixed.shading`, in float."""

import dataclasses

import numpy as np

from latticeseg.floating.costs import load_levels
from latticeseg.floating.layout import Pixels, pixels_of
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.threads import share
from latticeseg.jit.vectors import LANES, claim, load, maximum, minimum, store_first
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import Shading

_ROWS = 64
"""The rows of a job."""


@inlined
def _between(nodes: np.ndarray, row: int, column: int, down: float) -> float:
    return nodes[row, column] + (nodes[row + 1, column] - nodes[row, column]) * down


@kernel
def _correct(
    pixels: Pixels,
    grounds: np.ndarray,
    gains: np.ndarray,
    across: np.ndarray,
    level: float,
    top: float,
    narrow: np.ndarray,
    wide: np.ndarray,
    taken: np.ndarray,
) -> None:
    """`across` is how far through a cell each of a cell's values in one row lies."""
    cell, line = len(across) // pixels.channels, pixels.width * pixels.channels
    while True:
        first = claim(taken, _ROWS)
        if first >= pixels.height:
            return
        for y in range(first, min(first + _ROWS, pixels.height)):
            row, down = y // cell, y % cell / cell
            for column in range(grounds.shape[1] - 1):
                ground, gain = _between(grounds, row, column, down), _between(gains, row, column, down)
                rise = _between(grounds, row, column + 1, down) - ground
                growth = _between(gains, row, column + 1, down) - gain
                left = column * len(across)
                for x in range(left, min(left + len(across), line), LANES):
                    part, at = load(across, x - left), y * line + x
                    even = (load_levels(pixels, at) - (part * rise + ground)) * (part * growth + gain) + level
                    even = minimum(maximum(even, 0), top)
                    if narrow.size:
                        store_first(narrow, at, even + 0.5, line - x)
                    else:
                        store_first(wide, at, even, line - x)


def correct(picture: Picture, shading: Shading) -> Picture:
    """The picture under even light."""
    levels, taken = np.empty_like(picture.levels), np.zeros(1, np.intp)
    narrow, wide = (
        levels.reshape(-1) if levels.dtype == kind else np.empty(0, kind) for kind in (np.uint8, np.float32)
    )
    across = np.arange(shading.cell, dtype=np.float32).repeat(picture.channels) / shading.cell
    field = np.array(shading.grounds, float, order="C"), np.array(shading.gains, float, order="C"), across
    pixels, limits = pixels_of(picture.levels), (float(shading.level), 2.0**picture.bits - 1)
    share(lambda: _correct(pixels, *field, *limits, narrow, wide, taken), levels.size >> 18)
    return dataclasses.replace(picture, levels=levels)
