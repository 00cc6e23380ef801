"""A label map as runs: stretches of one label in one row."""

from typing import NamedTuple, Self

import numpy as np

from latticeseg.jit.compiler import inlined, kernel
from latticeseg.pieces.bits import ONE, WORD, differing, lowest, ones


class FlatLabels(NamedTuple):
    """A label map as the kernels take it. Signs and byte order do not change which labels are equal."""

    labels: np.ndarray
    hidden: np.ndarray
    """A byte for each pixel, or empty if none is hidden."""
    height: int
    width: int

    @classmethod
    def of(cls, labels: np.ndarray, hidden: np.ndarray | None = None) -> Self:
        arrays = labels, np.empty(0, bool) if hidden is None else hidden
        flat, marks = (np.ascontiguousarray(each).reshape(-1).view(f"u{each.itemsize}") for each in arrays)
        # Numba would compile again for arrays that can be written.
        flat.flags.writeable = marks.flags.writeable = False
        return cls(flat, marks, *labels.shape)


@inlined
def beginnings(raster: FlatLabels, y: int, x: int) -> np.uint64:
    """Which of the 64 pixels from (x, y) on begin a run."""
    at = y * raster.width + x
    word = differing(raster.labels, at, at - 1) | np.uint64(x == 0)
    if len(raster.hidden):
        word |= differing(raster.hidden, at, at - 1)
    return word & (~np.uint64(0) >> np.uint64(max(x + WORD - raster.width, 0)))


@kernel
def _scan(raster: FlatLabels, starts: np.ndarray) -> int:
    """Count the runs, and list them if there is room."""
    count = 0
    for y in range(raster.height):
        for x in range(0, raster.width, WORD):
            word = beginnings(raster, y, x)
            if not len(starts):
                count += ones(word)
                continue
            while word:
                starts[np.uintp(count)] = y * raster.width + x + lowest(word)
                count += 1
                word &= word - ONE
    return count


def run_starts(raster: FlatLabels) -> np.ndarray:
    """The flat index at which each run begins, and then the map's size. A run is all hidden or all not."""
    starts = np.empty(_scan(raster, np.empty(0, np.int32)) + 1, np.int32)
    _scan(raster, starts)
    starts[-1] = raster.labels.size
    return starts
