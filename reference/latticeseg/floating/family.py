"""Sums between two levels of the pyramid: those of `fixed.family`, in float and for `Halves`."""

import numpy as np

from latticeseg.floating.halves import activation
from latticeseg.floating.layout import Halves, frozen
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.threads import share
from latticeseg.jit.vectors import (
    RUN,
    Vector,
    alternate,
    claim,
    evens,
    first_of_run,
    load,
    load_bytes,
    splat_bytes,
    store,
    store_first,
    where,
)

_ROWS = 64
"""The rows of a job."""


@kernel(allocates=True)
def add_children(votes: np.ndarray, below: np.ndarray, weight: np.float32) -> None:
    """Add to each site of `votes` its 16 children, weighted."""
    classes, height, width = below.shape
    padded = np.zeros(width + 4, np.float32)
    columns = padded[1 : width + 1]
    for k in range(classes):
        for y in range(votes.shape[1]):
            columns[:] = 0
            for child in range(max(2 * y - 1, 0), min(2 * y + 3, height)):
                row = below[k, child]
                for x in range(width):
                    columns[x] += row[x]
            sites = votes[k, y]
            for x in range(len(sites)):
                sites[x] += weight * (
                    padded[2 * x] + padded[2 * x + 1] + padded[2 * x + 2] + padded[2 * x + 3]
                )


@kernel(allocates=True)
def put_parents(votes: np.ndarray, above: np.ndarray, weight: np.float32) -> None:
    """Set each site of `votes` to the sum of its 4 parents, weighted."""
    classes, height, width = above.shape
    padded = np.zeros(width + 2, np.float32)
    columns, pairs = padded[1 : width + 1], np.empty(2 * width + 2, np.float32)
    shifted = pairs[1:]
    for k in range(classes):
        for y in range(votes.shape[1]):
            # Rows 2i + 1 and 2i + 2 have the same parents.
            if y == 0 or y % 2:
                columns[:] = 0
                for parent in range(max((y - 1) // 2, 0), min((y + 3) // 2, height)):
                    row = above[k, parent]
                    for x in range(width):
                        columns[x] += row[x]
                for x in range(width + 1):
                    pairs[2 * x] = pairs[2 * x + 1] = weight * (padded[x] + padded[x + 1])
            sites = votes[k, y]
            for x in range(len(sites)):
                sites[x] = shifted[x]


def family_halves(above: Halves | None, below: Halves | None, shape: tuple[int, ...]) -> np.ndarray:
    """`(classes, H, W)` uint8: the halves that each site's parents and children hold."""
    votes, taken = np.empty(shape, np.uint8), np.zeros(1, np.intp)
    levels, sizes = [], np.zeros((2, 2), np.intp)
    for level, size in zip((above, below), sizes, strict=True):
        levels.append(Halves(*(frozen(plane, np.uint8) for plane in level or (None, None))))
        size[:] = level.labels.shape if level else 0

    def work() -> None:
        _family_halves(*levels, sizes, np.zeros((2, shape[0], 2 * shape[2] + 4 * RUN), np.int8), votes, taken)

    share(work, votes[0].size >> 17)
    return votes


@inlined
def _column_sums(level: Halves, size: np.ndarray, top: int, bottom: int, columns: np.ndarray) -> None:
    """Down the rows from `top` to before `bottom`, into rows of `columns` that begin with a run of zeros."""
    (classes, pitch), top = columns.shape, max(top, 0)
    for y in range(top, min(bottom, size[0])):
        for x in range(0, size[1], RUN):
            label, second = (
                load_bytes(level.labels, y * size[1] + x),
                load_bytes(level.seconds, y * size[1] + x),
            )
            inside = first_of_run(size[1] - x)
            for k in range(classes):
                halves, at = where(inside, activation(label, second, splat_bytes(k)), 0), k * pitch + RUN + x
                store(columns, at, halves if y == top else halves + load(columns, at))


@inlined
def _four(columns: np.ndarray, at: int) -> Vector:
    return load(columns, at - 1) + load(columns, at) + load(columns, at + 1) + load(columns, at + 2)


@kernel
def _family_halves(
    above: Halves, below: Halves, sizes: np.ndarray, columns: np.ndarray, votes: np.ndarray, taken: np.ndarray
) -> None:
    (classes, height, width), pitch = votes.shape, columns.shape[2]
    while True:
        first = claim(taken, _ROWS)
        if first >= height:
            return
        for y in range(first, min(first + _ROWS, height)):
            # Rows 2i + 1 and 2i + 2 have the same parents.
            if y == first or y % 2:
                _column_sums(above, sizes[0], (y - 1) // 2, (y + 3) // 2, columns[0])
            _column_sums(below, sizes[1], 2 * y - 1, 2 * y + 3, columns[1])
            for k in range(classes):
                for x in range(0, width, RUN):
                    at = k * pitch + RUN + x // 2
                    middle = load(columns, at)
                    sums = alternate(load(columns, at - 1) + middle, middle + load(columns, at + 1))
                    if below.labels.size:
                        at = (classes + k) * pitch + RUN + 2 * x
                        sums += evens(_four(columns, at), _four(columns, at + RUN))
                    store_first(votes, (k * height + y) * width + x, sums, width - x)
