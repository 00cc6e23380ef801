"""The Hopfield network in the paper's order: Eq. 1 of the second paper, by moves that each lower it.

Pixels are visited in four interleaved phases, in raster order within each, with the segments' sizes
always current. No stream can know those, so this order has no hardware.
"""

import numpy as np

from latticeseg.fixed.hopfield import LINK, PHASES
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.params import Params
from latticeseg.shapes.watchlist import count_votes, disturb, drop, frame, take_first, watch_boundaries

_UNKNOWN = -1
"""The lead of a pixel that is behind, or whose neighbours have changed since it was last visited."""
_INTERIOR = 127
"""The lead of a pixel with no other segment beside it."""


def regularize(segments: np.ndarray, params: Params, iterations: int, links: np.ndarray | None) -> np.ndarray:
    """`segments`, numbered from 0, after `iterations`."""
    framed, growth = frame(segments), np.zeros(int(segments.max()) + 1, np.int64)
    _relax(framed, growth, LINK * params.size_weight / (2 * params.boundary_weight), iterations, links)
    return framed[1:-1, 1:-1]


@kernel(allocates=True)
def _relax(
    framed: np.ndarray, growth: np.ndarray, size_ratio: float, iterations: int, links: np.ndarray | None
) -> None:
    height, width = framed.shape[0] - 2, framed.shape[1] - 2
    watched = watch_boundaries(framed)
    # A pixel's lead is its own segment's votes less the best other's. It is kept between visits,
    # and the neighbours are read again only if the size term could outweigh it.
    leads = np.full(framed.shape, _UNKNOWN, np.int8)
    around, votes = np.empty(8, np.int32), np.zeros(len(growth) + 1, np.int32)
    for _ in range(iterations):
        least_growth, settled = growth.min(), True
        for row_parity, column_parity in PHASES:
            side = 1 - column_parity
            for y in range(1 + row_parity, height + 1, 2):
                for word in range(watched.shape[2]):
                    pending = watched[side, y, word]
                    while pending:
                        pending, x = take_first(pending, word, side)
                        if x == 0 or x > width:
                            continue
                        own = framed[y, x]
                        if leads[y, x] >= max(size_ratio * (growth[own] - least_growth - 1), 0):
                            continue

                        held = count_votes(framed, links, y, x, around, votes)
                        best, leads[y, x] = _best_move(own, held, around, votes, growth, size_ratio)
                        if leads[y, x] == _INTERIOR:
                            drop(watched, y, x)
                        if best != own:
                            framed[y, x], settled = best, False
                            growth[own] -= 1
                            growth[best] += 1
                            least_growth = min(least_growth, growth[own])
                            disturb(watched, leads, _UNKNOWN, y, x)
        if settled:
            return


@inlined
def _best_move(
    own: int, held: int, around: np.ndarray, votes: np.ndarray, growth: np.ndarray, size_ratio: float
) -> tuple[int, int]:
    """The segment that lowers the energy most (the lowest on a tie, `own` if none does), and own's lead."""
    best, lowest, most = own, 0.0, 0
    for k in range(8):
        other = around[k]
        count = votes[other + 1]
        if count:
            votes[other + 1] = 0
            most = max(most, count)
            change = (held - count) + size_ratio * (growth[other] - growth[own] + 1)
            if change < lowest or (change == lowest and best != own and other < best):
                best, lowest = other, change
    return best, max(held - most, _UNKNOWN) if most else _INTERIOR
