"""Smooth surfaces through weighted samples, on a pyramid of grids.

A level is an array `(planes, rows, pitch)` of float32. `per` points of one level lie between two nodes of
the next along each axis, each at the middle of its share of the way.
"""

import numpy as np

from latticeseg.jit.compiler import kernel
from latticeseg.jit.vectors import LANES, load, splat, store, total

SUM, WEIGHT, SURFACE, PLANES = range(4)
LEVELS = 5
_STIFFNESS = 0.1
"""The mean weight at which a node trusts its own samples as much as the coarser surface."""


def padded(width: int) -> int:
    return width + -width % LANES


@kernel
def expand(nodes: np.ndarray, per: int, height: int, width: int, wide: np.ndarray, out: np.ndarray) -> None:
    """Interpolate `nodes` at `height` × `width` points. `wide` is room for the nodes' rows at that width."""
    for row in range((height - 1) // per + 2):
        for offset in range(per):
            share = np.float32((offset + 0.5) / per)
            for node in range((width - offset + per - 1) // per):
                wide[row, node * per + offset] = (
                    nodes[row, node] + (nodes[row, node + 1] - nodes[row, node]) * share
                )
    for y in range(height):
        share, above = np.float32((y % per + 0.5) / per), y // per * wide.shape[1]
        for x in range(0, width, LANES):
            upper = load(wide, above + x)
            store(out, y * out.shape[1] + x, upper + (load(wide, above + wide.shape[1] + x) - upper) * share)


@kernel
def _gather(
    points: np.ndarray, per: int, height: int, width: int, wide: np.ndarray, nodes: np.ndarray
) -> None:
    """The transpose of `expand`, as a mean."""
    pitch = wide.shape[1]
    for at in range(0, nodes.size, LANES):
        store(nodes, at, splat(0))
    for at in range(0, ((height - 1) // per + 2) * pitch, LANES):
        store(wide, at, splat(0))
    for y in range(height):
        share, above = np.float32((y % per + 0.5) / per), y // per * pitch
        for x in range(0, width, LANES):
            point = load(points, y * points.shape[1] + x) * (1 / per**2)
            store(wide, above + x, load(wide, above + x) + point * (1 - share))
            store(wide, above + pitch + x, load(wide, above + pitch + x) + point * share)
    for row in range((height - 1) // per + 2):
        for offset in range(per):
            share = np.float32((offset + 0.5) / per)
            for node in range((width - offset + per - 1) // per):
                nodes[row, node] += wide[row, node * per + offset] * (np.float32(1) - share)
                nodes[row, node + 1] += wide[row, node * per + offset] * share


@kernel
def smooth(
    samples: np.ndarray, per: int, sizes: np.ndarray, finest: int, pyramid: np.ndarray, wide: np.ndarray
) -> None:
    """Leave in `pyramid[0, SURFACE]` the surface through the planes `SUM` / `WEIGHT` of `samples`.

    It has no detail below the level `finest`, and where samples are few it follows a coarser surface.
    `sizes` has the height and width of the samples, and then of each level.
    """
    for level in range(LEVELS):
        below, step = (pyramid[level - 1], 2) if level else (samples, per)
        for plane in (SUM, WEIGHT):
            _gather(below[plane], step, sizes[level, 0], sizes[level, 1], wide, pyramid[level, plane])
    for level in range(LEVELS - 1, -1, -1):
        sums, weights, surface = pyramid[level, SUM], pyramid[level, WEIGHT], pyramid[level, SURFACE]
        used = sizes[level + 1, 0] * surface.shape[1]
        if level < LEVELS - 1:
            expand(pyramid[level + 1, SURFACE], 2, sizes[level + 1, 0], sizes[level + 1, 1], wide, surface)
        else:
            whole, weight = splat(0), splat(1e-12)
            for at in range(0, used, LANES):
                whole, weight = whole + load(sums, at), weight + load(weights, at)
            for at in range(0, used, LANES):
                store(surface, at, splat(total(whole) / total(weight)))
        for at in range(0, used if level >= finest else 0, LANES):
            store(
                surface,
                at,
                (load(sums, at) + load(surface, at) * _STIFFNESS) / (load(weights, at) + _STIFFNESS),
            )
