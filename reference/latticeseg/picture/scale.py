"""How an array's values become a picture's levels: one affine map, which saturates as a sensor does.

An image's own map undoes a change of depth or scale where it can, so that one picture has one set of
levels however it was stored. A class model's map is adapted to the data's type, and never to its values.
"""

import dataclasses
import math

import numpy as np
from numpy.typing import ArrayLike

from latticeseg.picture.outliers import useful_range

DEPTHS = (8, 10, 12)
KINDS = ("byte", "integer", "float")

# How 8-bit levels are usually stored. These come first, because a picture of few colours fits many grids.
_BYTE_STEPS = (1 / 255, 1, 257, 256, 16, 4, 1 / 256, 0x01010101, 1 << 24)
_USUAL_WHITES = (1, 255, 4095, 65535)
_GRID_EVIDENCE = 32
"""With this many distinct values, evenly spaced ones are no accident."""
_STRETCHED_RESOLUTION = 1 / 16
_STRIP_VALUES = 1 << 18
_LARGEST = 1e300


@dataclasses.dataclass(frozen=True)
class Scale:
    """`level = (value - offset) / step`, from 0 to `2**bits - 1`."""

    offset: float = 0.0
    step: float = 1.0
    bits: int = 8
    resolution: float = 1.0
    """The least difference, in levels, that means anything. From 1 up, levels are whole numbers."""
    kind: str = "byte"
    white: float = 255.0
    """The value of full scale. With `kind`, it relates data of different types."""

    @property
    def top(self) -> int:
        return 2**self.bits - 1

    @property
    def end(self) -> float:
        """The value of the top level."""
        return self.offset + self.top * self.step

    @property
    def is_relative(self) -> bool:
        """Whether values are shares of full scale, as in bytes and floats up to 1, and not measurements."""
        return self.kind == "byte" or (self.kind == "float" and self.white <= 1.25)

    def holds(self, low: float, high: float) -> bool:
        return low >= self.offset - self.step / 2 and high < self.offset + (self.top + 0.5) * self.step

    def levels(self, values: np.ndarray) -> np.ndarray:
        """C-ordered: uint8 for 8 bits, or else float32."""
        if values.dtype == np.uint8 and (self.offset, self.step, self.bits) == (0, 1, 8):
            return np.ascontiguousarray(values)
        levels = np.empty(values.shape, np.uint8 if self.bits == 8 else np.float32)
        rows = max(_STRIP_VALUES // values[0].size, 1)
        for top in range(0, len(values), rows):
            with np.errstate(over="ignore"):
                strip = (values[top : top + rows].astype(np.float64) - self.offset) / self.step
            if self.bits == 8 or self.resolution >= 1:
                np.rint(strip, out=strip)
            levels[top : top + rows] = strip.clip(0, self.top)
        return levels

    def values(self, levels: ArrayLike) -> np.ndarray:
        return np.asarray(levels) * self.step + self.offset

    def for_type(self, dtype: np.dtype, bits: int | None = None) -> "Scale":
        """The same levels, for values of `dtype`. `bits` is the depth of whole numbers that do not fill it.

        Measurements keep their values in every type but bytes. All else keeps its share of full scale.
        """
        kind = kind_of(dtype)
        if kind == self.kind:
            return self
        if kind != "byte" and not self.is_relative:
            return dataclasses.replace(self, kind=kind)
        own = 1 if self.is_relative and self.kind == "float" else self.white
        white = _white(dtype, bits)
        # Between a sensor's depths, codes are shifted.
        shifted = {own, white} <= {2**depth - 1 for depth in range(8, 16)}
        ratio = (white + 1) / (own + 1) if shifted else white / own
        return dataclasses.replace(
            self, offset=self.offset * ratio, step=self.step * ratio, kind=kind, white=white
        )

    def at_depth(self, bits: int | None) -> "Scale":
        """A model's scale in a core of `bits`. Measurements that fit are its codes; others are shifted."""
        if bits is None or bits == self.bits:
            return self
        whole = self.kind == "integer" or (self.kind == "float" and self.step >= 1)
        if whole and self.offset >= 0 and self.end < 2**bits:
            return Scale(0.0, 1.0, bits, max(self.resolution * self.step, 1.0), self.kind, 2.0**bits - 1)
        return self.with_bits(bits)

    def with_bits(self, bits: int) -> "Scale":
        """The same range of values at another depth, as a shift of the pixel codes gives."""
        gain = 2.0 ** (bits - self.bits)
        resolution = max(self.resolution * gain, min(self.resolution, 1))
        return dataclasses.replace(self, bits=bits, step=self.step / gain, resolution=resolution)

    def stretched(self, low: float, high: float, bits: int) -> "Scale":
        """The scale that spreads the values from `low` to `high` over all levels."""
        step = (high - low) / (2**bits - 1) or 1.0
        resolution = 1.0 if bits == 8 else _STRETCHED_RESOLUTION
        return dataclasses.replace(self, offset=low, step=step, bits=bits, resolution=resolution)

    def holding(self, low: float, high: float) -> "Scale":
        """This scale, or else the nearest one that also holds `low` and `high`."""
        if self.holds(low, high):
            return self
        return self.stretched(min(low, self.offset), max(high, self.end), self.bits)

    def with_headroom(self, bits: int | None) -> "Scale":
        """With room for the light to change, if the range is only that of one picture."""
        if self.resolution >= 1:
            return self.at_depth(bits or DEPTHS[-1]) if (self.bits, self.step) == (10, 1) else self
        span = self.end - self.offset
        low = max(self.offset - span / 2, 0 if self.offset >= 0 else -math.inf)
        return dataclasses.replace(self, offset=low, step=(self.end + span - low) / self.top)


def kind_of(dtype: np.dtype) -> str:
    return "byte" if dtype == np.uint8 else "float" if dtype.kind == "f" else "integer"


def _white(dtype: np.dtype, bits: int | None) -> float:
    if dtype.kind == "f":
        return 1.0
    if bits and dtype.itemsize > 1:
        return 2.0**bits - 1
    # Wide signed types are what lists and sums of bytes become.
    return 255.0 if dtype.kind == "i" and dtype.itemsize > 2 else float(np.iinfo(dtype).max)


def choose_scale(values: np.ndarray, bits: int | None = None, stray: np.ndarray | None = None) -> Scale:
    """The scale of `values` at a depth of `bits`, or at their own. `stray` pixels need not fit in it."""
    if values.dtype == np.uint8:
        return Scale().with_bits(bits or 8)
    ordered = np.sort(values, axis=None)
    if ordered.dtype.kind == "f" and ordered.itemsize > 4:
        ordered.clip(-_LARGEST, _LARGEST, out=ordered)
    own = _own_scale(ordered, bits)
    keeps_all = own.resolution >= 1 and own.bits <= (bits or own.bits)
    if stray is not None and not keeps_all:
        return choose_scale(values[~stray], bits)
    if bits is None or bits >= own.bits:
        return own.with_bits(bits or own.bits)
    return own.stretched(*useful_range(ordered), bits)


def _own_scale(ordered: np.ndarray, bits: int | None) -> Scale:
    kind, (low, high) = kind_of(ordered.dtype), useful_range(ordered)
    white = next((white for white in _USUAL_WHITES if high <= 1.25 * white), high)
    firsts = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    grid = _grid(ordered[firsts], bits) if np.count_nonzero(firsts) <= 2 ** DEPTHS[-1] else None
    if grid is not None:
        offset, step = grid
        depth = next(depth for depth in DEPTHS if round((float(ordered[-1]) - offset) / step) < 2**depth)
        if offset == 0 and step == 1 and bits:
            depth = max(depth, bits)
        return Scale(offset, step, depth, 1.0, kind, step * (2**depth - 1) if abs(offset) < step else white)
    scale = Scale(kind=kind, white=white).stretched(low, high, DEPTHS[-1])
    # A few far values squeeze the rest into a few levels, whose fractions must then count.
    margin = len(ordered) // 100
    bulk = (float(ordered[-1 - margin]) - float(ordered[margin])) / scale.step
    return dataclasses.replace(scale, resolution=min(max(bulk / 256, 1e-3), scale.resolution))


def _grid(distinct: np.ndarray, bits: int | None) -> tuple[float, float] | None:
    """The offset and step of whole levels that lose none of these sorted values, if there are such."""
    whole = distinct.dtype.kind != "f"
    precision = float(np.finfo(np.float16 if distinct.dtype == np.float16 else np.float32).eps)
    values = distinct.astype(np.float64)

    def on_grid(step: float, depth: int) -> bool:
        if values[0] < 0 or values[-1] >= (2**depth - 0.5) * step:
            return False
        levels = values / step
        return bool((abs(levels - np.rint(levels)) <= (0 if whole else 2 * precision) * levels).all())

    if bits and (whole or values[-1] > 1) and on_grid(1, bits):
        return 0.0, 1.0
    for step in _BYTE_STEPS[1:] if whole else _BYTE_STEPS:
        if on_grid(step, 8):
            return 0.0, float(step)
    found = None
    if len(values) >= _GRID_EVIDENCE and np.diff(values).min() > 0:
        rounding = 0 if whole else 4 * float(np.finfo(distinct.dtype).eps) * abs(values).max()
        found = _even_grid(values, rounding)
        if found is None and (values == np.rint(values)).all():
            found = _even_grid(values, 1)  # Rescaled and rounded, as from 12 bits to 16.
    return found or ((0.0, 1.0) if on_grid(1, DEPTHS[-1]) else None)


def _even_grid(values: np.ndarray, rounding: float) -> tuple[float, float] | None:
    """A grid whose step is about the least gap, and which is within `rounding` of every value."""
    gap, span, top = np.diff(values).min(), values[-1] - values[0], 2 ** DEPTHS[-1] - 1
    slack = max(rounding, gap * 1e-3)
    if slack > gap / 4 or span / (gap + slack) > top:
        return None
    counts = np.arange(math.floor(span / (gap + slack)), min(math.ceil(span / (gap - slack)), top) + 1)
    levels = np.outer(counts, (values - values[0]) / span)
    misses = abs(levels - np.rint(levels)).max(axis=1) * span / counts
    if misses.min() > slack:
        return None
    count = counts[misses.argmin()]
    step = float(span / count)
    below = round(values[0] / step)
    if 0 <= below <= top - count and abs(values[0] - below * step) <= min(4 * slack, step / 4):
        # Fewer than 8 bits that reach white are a coarse picture, not a dark one.
        steps = max(below + count, 255) if values[-1] in _USUAL_WHITES else below + count
        return 0.0, float(values[-1] / steps)
    return float(values[0]), step
