"""Small stand-ins for an image, so that a fit takes the same time at any size."""

import dataclasses
import math

import numpy as np

from latticeseg.floating.costs import load_levels
from latticeseg.floating.layout import Pixels, frozen_mask, pixels_of
from latticeseg.jit.compiler import kernel
from latticeseg.jit.vectors import LANES, maximum, prefetch, splat, store
from latticeseg.picture.picture import Picture

_REACH = 2
WINDOW = (2 * _REACH + 1) ** 2
_FLAT_SHARE = 0.7
_PATCH = 16
_TRIES = 16
_LOOKAHEAD = 6


@dataclasses.dataclass(frozen=True, eq=False)
class Windows:
    """5×5 windows of an image. The first three arrays are `(channels, count)` float32."""

    centres: np.ndarray
    means: np.ndarray
    variances: np.ndarray
    slopes: np.ndarray
    """The squared gradient across each window."""

    def flattest(self) -> "Windows":
        """Those least likely to lie on a boundary. A slope counts against the noise that could cause it."""
        noise = self.variances.sum(axis=0)
        roughness = self.slopes / (noise + noise.mean() + 1e-6)
        rank = int(_FLAT_SHARE * (len(roughness) - 1))
        (kept,) = (roughness <= np.partition(roughness, rank)[rank]).nonzero()
        return Windows(*(part.take(kept, axis=-1) for part in vars(self).values()))


def spread(available: int, count: int, random: np.random.Generator) -> np.ndarray:
    """One index from each of `count` equal stretches of `available`, or all if there are no more."""
    if available <= count:
        return np.arange(available)
    return np.minimum((np.arange(count) + random.random(count)) * (available / count), available - 1).astype(
        np.intp
    )


def spread_positions(picture: Picture, count: int, random: np.random.Generator) -> np.ndarray:
    """The flat positions of up to `count` opaque pixels."""
    if picture.opaque is None or not picture.opaque.any():
        return spread(math.prod(picture.shape), count, random)
    tried = spread(picture.opaque.size, _TRIES * count, random)
    opaque = tried[picture.opaque.ravel()[tried]]
    if len(opaque) < count:
        opaque = np.flatnonzero(picture.opaque)
    return opaque[spread(len(opaque), count, random)]


@kernel
def _measure(pixels: Pixels, opaque: np.ndarray, positions: np.ndarray, out: np.ndarray) -> None:
    """Fill `(4, windows, channels)`. Channels take the lanes; the next window overwrites spare ones."""
    channels, plane = pixels.channels, out.size // 4
    for sample in range(len(positions)):
        coming = positions[min(sample + _LOOKAHEAD, len(positions) - 1)]
        for dy in range(-_REACH, _REACH + 1):
            prefetch(pixels.narrow, (coming + dy * pixels.width - _REACH) * channels)
            prefetch(pixels.narrow, (coming + dy * pixels.width + _REACH) * channels + LANES - 1)
        centre = positions[sample]
        y = centre // pixels.width
        x = centre - y * pixels.width
        for channel in range(0, channels, LANES):
            level = load_levels(pixels, centre * channels + channel)
            first = second = down = across = splat(0)
            for dy in range(-_REACH, _REACH + 1):
                start = min(max(y + dy, 0), pixels.height - 1) * pixels.width
                row = splat(0)
                for dx in range(-_REACH, _REACH + 1):
                    place = start + min(max(x + dx, 0), pixels.width - 1)
                    if not opaque.size or opaque[place]:
                        step = load_levels(pixels, place * channels + channel) - level
                        row += step
                        second += step * step
                        across += step * dx
                first += row
                down += row * dy
            at = sample * channels + channel
            store(out, at, level)
            store(out, plane + at, level + first / WINDOW)
            store(out, 2 * plane + at, maximum(second - first * first / WINDOW, 0) / (WINDOW - 1))
            store(out, 3 * plane + at, down * down + across * across)


def sample_windows(picture: Picture, count: int, random: np.random.Generator) -> Windows:
    """Up to `count` windows, spread over the opaque pixels. A transparent one counts as the centre."""
    positions = spread_positions(picture, count, random)
    measures = np.empty((4, len(positions) + LANES, picture.channels), np.float32)
    _measure(pixels_of(picture.levels), frozen_mask(picture.opaque), positions, measures)
    centres, means, variances, slopes = measures[:, :-LANES].swapaxes(1, 2).copy()
    return Windows(centres, means, variances, slopes.sum(axis=0))


def mosaic(picture: Picture, patches: int, random: np.random.Generator) -> Picture:
    """Patches of the picture side by side, or the picture itself if that is hardly larger."""
    if math.prod(picture.shape) <= 1.25 * patches * _PATCH**2:
        return picture
    height, width = picture.shape
    rows, columns = min(height, _PATCH), min(width, _PATCH)
    y, x = np.divmod(spread_positions(picture, patches, random), width)
    corners = (y - rows // 2).clip(0, height - rows) * width + (x - columns // 2).clip(0, width - columns)
    starts = corners + width * np.arange(rows)[:, None]

    def cut(array: np.ndarray) -> np.ndarray:
        # With a patch's row as one item, NumPy copies it in one move.
        size = array[0, 0].nbytes
        lines = np.ndarray(height * width - columns + 1, f"V{columns * size}", array.data, strides=(size,))
        return lines[starts].view(array.dtype).reshape(rows, -1, *array.shape[2:])

    opaque = None if picture.opaque is None else cut(np.ascontiguousarray(picture.opaque))
    return dataclasses.replace(picture, levels=cut(np.ascontiguousarray(picture.levels)), opaque=opaque)
