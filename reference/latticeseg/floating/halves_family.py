"""The sums of `family` for `Halves`, made a row at a time and never stored for the image."""

import numpy as np

from latticeseg.floating.halves import activation
from latticeseg.floating.layout import Halves, Relatives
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
    maximum,
    splat_bytes,
    store,
    store_first,
    where,
)

_ROWS = 64
"""The rows of a job."""


def column_room(classes: int, width: int) -> np.ndarray:
    """For the column sums of the levels above and below one of this width, after a run of zeros."""
    return np.zeros((2, classes, 2 * width + 4 * RUN), np.int8)


@inlined
def _column_sums(
    level: Halves, size: np.ndarray, top: int, bottom: int, left: int, right: int, columns: np.ndarray
) -> None:
    (classes, pitch), top = columns.shape, max(top, 0)
    for y in range(top, min(bottom, size[0])):
        for x in range(max(left, 0), min(right, size[1]), RUN):
            first, inside = y * size[1] + x, first_of_run(size[1] - x)
            label, second = load_bytes(level.labels, first), load_bytes(level.seconds, first)
            for k in range(classes):
                halves, at = where(inside, activation(label, second, splat_bytes(k)), 0), k * pitch + RUN + x
                store(columns, at, halves if y == top else halves + load(columns, at))


@inlined
def _four(columns: np.ndarray, at: int) -> Vector:
    return load(columns, at - 1) + load(columns, at) + load(columns, at + 1) + load(columns, at + 2)


@inlined
def _children(columns: np.ndarray, k: int, x: int) -> Vector:
    at = (columns.shape[1] + k) * columns.shape[2] + RUN + 2 * x
    return evens(_four(columns, at), _four(columns, at + RUN))


@inlined
def put_votes(
    family: Relatives, columns: np.ndarray, y: int, fresh: bool, left: int, right: int, planes: np.ndarray
) -> None:
    """Write row `y`'s votes after the first run of `planes`. Unless `fresh`, the row above came last."""
    above, below, sizes = family
    # Rows 2i + 1 and 2i + 2 have the same parents.
    if fresh or y % 2:
        _column_sums(above, sizes[0], (y - 1) // 2, (y + 3) // 2, left // 2 - 1, right // 2 + 1, columns[0])
    _column_sums(below, sizes[1], 2 * y - 1, 2 * y + 3, 2 * left - 1, 2 * right + 1, columns[1])
    for k in range(columns.shape[1]):
        for x in range(left, right, RUN):
            at = k * columns.shape[2] + RUN + x // 2
            middle = load(columns, at)
            votes = alternate(load(columns, at - 1) + middle, middle + load(columns, at + 1))
            if below.labels.size:
                votes += _children(columns, k, x)
            store(planes, k * planes.shape[1] + RUN + x - left, votes)


def commonest_children(labels: np.ndarray, classes: int) -> np.ndarray:
    """As `fixed.family.commonest_children`."""
    family, taken = Relatives.of(None, Halves(labels, labels)), np.zeros(1, np.intp)
    height, width = labels[::2, ::2].shape
    parents = np.empty((height, width), np.uint8)
    share(lambda: _elect(family, column_room(classes, width), parents, taken), labels.size >> 18)
    return parents


@kernel
def _elect(family: Relatives, columns: np.ndarray, parents: np.ndarray, taken: np.ndarray) -> None:
    (height, width), below, sizes = parents.shape, family.below, family.sizes
    while True:
        top = claim(taken, _ROWS)
        if top >= height:
            return
        for y in range(top, min(top + _ROWS, height)):
            _column_sums(below, sizes[1], 2 * y - 1, 2 * y + 3, 0, 2 * width, columns[1])
            for x in range(0, width, RUN):
                at = 2 * y * sizes[1, 1] + 2 * x
                beneath = evens(
                    load_bytes(below.labels, at), load_bytes(below.labels, min(at + RUN, below.labels.size))
                )
                most = winner = splat_bytes(0)
                for k in range(columns.shape[1]):
                    halves = _children(columns, k, x) + where(beneath == k, splat_bytes(1), 0)
                    winner, most = where(halves > most, k, winner), maximum(halves, most)
                store_first(parents, y * width + x, winner, width - x)
