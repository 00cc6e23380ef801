"""How far each pixel is from each class's strokes, along paths that avoid the image's edges."""

import math

import numpy as np

from latticeseg.evidence.guide import Guide
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.lattice.operations import ONWARD

_FLAT_STEP = 0.02
"""The length of a step through one colour, where a step of the typical contrast has 1."""
_ROUNDS = 2
_FAR = 1e9


def remoteness(seeds: np.ndarray, guide: Guide) -> np.ndarray:
    """For `(classes, H, W)` seeds: 1 less each class's share of nearness. It is 0 on that class's seeds."""
    steps = (
        guide.steps() + np.array([_FLAT_STEP * math.hypot(*way) for way in ONWARD], np.float32)[:, None, None]
    )
    distances = np.where(seeds, np.float32(1e-6), np.float32(_FAR))
    _spread(distances, steps)
    nearness = 1 / distances
    return 1 - nearness / nearness.sum(axis=0)


@inlined
def _hear_row(row: np.ndarray, other: np.ndarray, steps: np.ndarray, upper: int, downward: bool) -> None:
    """From the row above or below. The links between the two belong to the `upper` one."""
    last, left, down, right = len(row) - 1, steps[1, upper], steps[2, upper], steps[3, upper]
    from_right, from_left = (left[1:], right) if downward else (right, left[1:])
    later, earlier = row[1:], other[1:]
    for x in range(last + 1):
        row[x] = min(row[x], other[x] + down[x])
    for x in range(last):
        row[x] = min(row[x], earlier[x] + from_right[x])
    for x in range(last):
        later[x] = min(later[x], other[x] + from_left[x])


@kernel
def _spread(distances: np.ndarray, steps: np.ndarray) -> None:
    classes, height, width = distances.shape
    for sweep in range(2 * _ROUNDS * classes):
        plane, downward = distances[sweep // (2 * _ROUNDS)], sweep % 2 == 0
        for turn in range(height):
            y = turn if downward else height - 1 - turn
            row, along = plane[y], steps[0, y]
            if turn:
                _hear_row(row, plane[y - 1 if downward else y + 1], steps, y - downward, downward)
            reached = np.float32(_FAR)
            for x in range(width):
                at = np.uint64(x if downward else width - 1 - x)
                reached = min(row[at], reached if downward else reached + along[at])
                row[at] = reached
                reached = reached + along[at] if downward else reached
