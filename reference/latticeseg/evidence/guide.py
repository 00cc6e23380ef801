"""A picture as a guide to boundaries: its smaller copies, and links that weaken across its edges."""

import dataclasses
import functools
from typing import Self

import numpy as np

from latticeseg.floating.costs import split_channels
from latticeseg.floating.layout import Pixels, pixels_of
from latticeseg.floating.planes import add_pairs
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import (
    LANES,
    Vector,
    first_lanes,
    load,
    load_padded,
    maximum,
    splat,
    store_first,
    total,
    where,
)
from latticeseg.lattice.operations import FULL_LINK, ONWARD
from latticeseg.picture.picture import Picture
from latticeseg.picture.scale import Scale

_SAMPLED_ROWS = 48
_STEP_OF_HALF_LINK = 0.5
"""The squared colour step that halves a link, as a share of the picture's mean one."""


@dataclasses.dataclass(frozen=True, eq=False)
class Guide:
    """`planes` is `(channels, H, W)` uint8."""

    planes: np.ndarray

    @classmethod
    def of(cls, picture: Picture) -> Self:
        levels = picture.levels
        if levels.dtype != np.uint8:
            low, high = np.quantile(levels[:: len(levels) // _SAMPLED_ROWS + 1], [0.001, 0.999])
            levels = Scale().stretched(float(low), float(high), 8).levels(levels)
        planes = np.empty((picture.channels, *picture.shape), np.uint8)
        _split(pixels_of(levels), np.empty(2 * picture.channels * LANES, np.float32), planes)
        return cls(planes)

    @functools.cached_property
    def half(self) -> "Guide":
        channels, height, width = self.planes.shape
        halved = np.empty((channels, -(-height // 2), -(-width // 2)), np.uint8)
        _halve(self.planes, np.zeros(halved.shape[2], np.float32), halved)
        return Guide(halved)

    def shrunk(self, cell: int) -> "Guide":
        return self if cell == 1 else self.half.shrunk(cell // 2)

    @functools.cached_property
    def typical_step(self) -> float:
        """The mean squared colour step between two neighbours."""
        return _typical_step(self.planes, self.planes.shape[1] // _SAMPLED_ROWS + 1) + 1e-3

    @functools.cached_property
    def strengths(self) -> np.ndarray:
        """As `Links` has them. None is below 1, so that a lone pixel still follows its neighbours."""
        strengths = np.empty((len(ONWARD), *self.planes.shape[1:]), np.uint8)
        _weigh(self.planes, _STEP_OF_HALF_LINK * self.typical_step, strengths)
        return strengths

    def steps(self) -> np.ndarray:
        """`(4, H, W)`: the squared colour step along each of those links, as a share of the typical one."""
        steps = np.empty((len(ONWARD), *self.planes.shape[1:]), np.float32)
        _measure(self.planes, 1 / self.typical_step, steps)
        return steps


@kernel
def _split(pixels: Pixels, planar: np.ndarray, planes: np.ndarray) -> None:
    count = pixels.height * pixels.width
    for first in range(0, count, LANES):
        split_channels(pixels, first, planar)
        for channel in range(pixels.channels):
            store_first(planes, channel * count + first, load(planar, channel * LANES), count - first)


@kernel
def _halve(planes: np.ndarray, sums: np.ndarray, halved: np.ndarray) -> None:
    channels, height, width = planes.shape
    for channel in range(channels):
        for y in range(halved.shape[1]):
            add_pairs(planes[channel, 2 * y], sums, True)
            add_pairs(planes[channel, min(2 * y + 1, height - 1)], sums, False)
            sums[-1] *= 1 + width % 2
            for x in range(0, len(sums), LANES):
                at = (channel * halved.shape[1] + y) * len(sums) + x
                store_first(halved, at, load_padded(sums, x) * 0.25 + 0.5, len(sums) - x)


@inlined
def _step(planes: np.ndarray, first: int, way: int) -> Vector:
    """A link that leaves the image gets some other pixel's step, and is never used."""
    channels, height, width = planes.shape
    onward, squared = ONWARD[way][0] * width + ONWARD[way][1], splat(0)
    for channel in range(channels):
        at = channel * height * width + first
        step = load_padded(planes, at) - load_padded(planes, min(at + onward, planes.size - 1))
        squared += step * step
    return squared


@kernel
def _typical_step(planes: np.ndarray, stride: int) -> float:
    (_, height, width), summed, count = planes.shape, 0.0, 0
    for y in range(0, max(height - 1, 1), stride):
        row = splat(0)
        for x in range(0, width - 1, LANES):
            inside = first_lanes(width - 1 - x)
            row += where(inside, _step(planes, y * width + x, 0), 0)
            if height > 1:
                row += where(inside, _step(planes, y * width + x, 2), 0)
        summed, count = summed + total(row), count + min(height, 2) * (width - 1)
    return summed / max(count, 1)


@kernel
def _weigh(planes: np.ndarray, halving_step: float, strengths: np.ndarray) -> None:
    count = strengths[0].size
    for first in range(0, count, LANES):
        for way in range(len(strengths)):
            strength = FULL_LINK * halving_step / (_step(planes, first, way) + halving_step)
            store_first(strengths, way * count + first, maximum(strength + 0.5, 1), count - first)


@kernel
def _measure(planes: np.ndarray, scale: float, steps: np.ndarray) -> None:
    count = steps[0].size
    for first in range(0, count, LANES):
        for way in range(len(steps)):
            store_first(steps, way * count + first, _step(planes, first, way) * scale, count - first)
