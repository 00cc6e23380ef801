"""Costs on a smaller grid, spread over an image."""

import numpy as np

from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import LANES, load, load_padded, minimum, store_first
from latticeseg.lattice.evidence import BARRED


def add_enlarged(costs: np.ndarray, small: np.ndarray, cell: tuple[float, float]) -> None:
    """Add `(classes, h, w)` uint8 costs, bilinearly. Each stands for the middle of a `cell` of pixels."""
    rows, columns = (
        ((np.arange(length) + 0.5) / side - 0.5).clip(0, count - 1).astype(np.float32)
        for length, side, count in zip(costs.shape[1:], cell, small.shape[1:], strict=True)
    )
    _add(costs, small, rows, columns, np.zeros((2, costs.shape[2] + LANES), np.float32))


@inlined
def _stretch(row: np.ndarray, columns: np.ndarray, stretched: np.ndarray) -> None:
    for x in range(len(columns)):
        left = int(columns[x])
        near, far = np.float32(row[np.uint64(left)]), np.float32(row[np.uint64(min(left + 1, len(row) - 1))])
        stretched[x] = near + (far - near) * (columns[x] - np.float32(left))


@kernel
def _add(
    costs: np.ndarray, small: np.ndarray, rows: np.ndarray, columns: np.ndarray, pair: np.ndarray
) -> None:
    (classes, height, width), pitch = costs.shape, pair.shape[1]
    for k in range(classes):
        ready = -1
        for y in range(height):
            top = int(rows[y])
            while ready <= top:
                ready += 1
                _stretch(small[k, min(ready, small.shape[1] - 1)], columns, pair[ready & 1])
            for x in range(0, width, LANES):
                upper, lower = load(pair, (top & 1) * pitch + x), load(pair, (~top & 1) * pitch + x)
                at = (k * height + y) * width + x
                added = load_padded(costs, at) + upper + (lower - upper) * (rows[y] - top) + 0.5
                store_first(costs, at, minimum(added, BARRED), width - x)
