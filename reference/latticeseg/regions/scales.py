"""Regions are found on a small copy of the picture; their boundaries are then traced back up."""

import math

import numpy as np

from latticeseg.jit.compiler import kernel
from latticeseg.picture.picture import Picture
from latticeseg.regions.colour import to_luv, visible_levels

WORKING_PIXELS = 240 * 160
"""Near the paper's 128×192. One working size gives a photo the same regions at any resolution."""

_DISTANCE_COST = 0.0005
"""What a squared cell of distance is worth in squared colour difference, as a share of full scale."""


class Scales:
    """A picture at each size from its own down to the working size."""

    def __init__(self, picture: Picture) -> None:
        self.full_scale = 2**picture.bits - 1
        self.factors = shrink_factors(picture.shape)
        self.levels = [visible_levels(picture)]
        for factor in self.factors:
            self.levels.append(shrink(self.levels[-1], factor))
        self.luv = to_luv(self.levels[-1], self.full_scale)

    def restore(self, labels: np.ndarray) -> np.ndarray:
        """Labels of the working size at the picture's own."""
        for step, factor in reversed(list(enumerate(self.factors))):
            labels = enlarge(labels, self.levels[step + 1], self.levels[step], factor, self.full_scale)
        return labels


def shrink_factors(shape: tuple[int, int]) -> list[int]:
    """Steps of 2, the last perhaps 3, that bring `shape` nearest to the working size."""
    octaves = math.log2(shape[0] * shape[1] / WORKING_PIXELS) / 2
    chains = [[], *([2] * halvings + [last] for halvings in range(12) for last in (2, 3))]
    return min(chains, key=lambda chain: abs(math.log2(math.prod(chain)) - octaves))


@kernel(allocates=True)
def shrink(levels: np.ndarray, factor: int) -> np.ndarray:
    """The float32 mean of each cell of `factor` × `factor` pixels; the last row and column repeat."""
    height, width, channels = levels.shape
    small = np.zeros((-(-height // factor), -(-width // factor), channels), np.float32)
    share = np.float32(1 / factor**2)
    for y in range(small.shape[0] * factor):
        row, cells = levels[min(y, height - 1)], small[y // factor]
        for offset in range(factor):
            for cell in range(len(cells)):
                x = min(cell * factor + offset, width - 1)
                for c in range(channels):
                    cells[cell, c] += share * row[x, c]
    return small


@kernel(allocates=True)
def enlarge(
    labels: np.ndarray, small: np.ndarray, levels: np.ndarray, factor: int, full_scale: int
) -> np.ndarray:
    """Each pixel of `levels` takes the label of the closest in colour and place of 3×3 cells of `small`."""
    height, width, channels = levels.shape
    rows, columns = labels.shape
    large = np.empty((height, width), np.int32)
    distance_cost = _DISTANCE_COST * channels * full_scale**2
    for row in range(rows):
        top, bottom = max(row - 1, 0), min(row + 2, rows)
        for column in range(columns):
            left, right = max(column - 1, 0), min(column + 2, columns)
            own = labels[row, column]
            inside = True
            for i in range(top, bottom):
                inside &= (
                    (labels[i, left] == own) & (labels[i, column] == own) & (labels[i, right - 1] == own)
                )
            for y in range(row * factor, min((row + 1) * factor, height)):
                for x in range(column * factor, min((column + 1) * factor, width)):
                    large[y, x] = own
                    if inside:
                        continue
                    least = np.inf
                    at_row, at_column = (y + 0.5) / factor - 0.5, (x + 0.5) / factor - 0.5
                    for i in range(top, bottom):
                        for j in range(left, right):
                            cost = distance_cost * ((at_row - i) ** 2 + (at_column - j) ** 2)
                            for c in range(channels):
                                cost += (levels[y, x, c] - small[i, j, c]) ** 2
                            if cost < least:
                                least, large[y, x] = cost, labels[i, j]
    return large
