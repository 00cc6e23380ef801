"""Union-find, over any pairs or over the runs that touch."""

import numpy as np

from latticeseg.jit.compiler import inlined, kernel
from latticeseg.pieces.bits import ONE, WORD, differing, ones
from latticeseg.pieces.runs import FlatLabels, beginnings


@inlined
def _root(parent: np.ndarray, node: int) -> np.uint32:
    at = parent[np.uint32(node)]
    while parent[at] != at:
        parent[at] = parent[parent[at]]
        at = parent[at]
    return at


@inlined
def _unite(parent: np.ndarray, first: int, second: int) -> None:
    """The earliest node of a group is its root."""
    a, b = _root(parent, first), _root(parent, second)
    parent[max(a, b)] = min(a, b)


@inlined
def _number(parent: np.ndarray) -> int:
    """Replace each node's parent by the number of its group, and count the groups."""
    groups = 0
    for node in range(len(parent)):
        above = parent[node]
        parent[node] = groups
        parent[node] = parent[above]
        groups += above == node
    return groups


@kernel
def _join_pairs(parent: np.ndarray, first: np.ndarray, second: np.ndarray) -> None:
    for pair in range(len(first)):
        _unite(parent, first[pair], second[pair])
    _number(parent)


def join(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The group of each of `count` nodes once the given pairs are joined, numbered in order of appearance."""
    parent = np.arange(count, dtype=np.uint32)
    _join_pairs(parent, first, second)
    return parent.view(np.int32)


@inlined
def _alike(raster: FlatLabels, first: int, second: int) -> np.uint64:
    word = differing(raster.labels, first, second)
    return ~(word | differing(raster.hidden, first, second)) if len(raster.hidden) else ~word


@inlined
def _link(
    parent: np.ndarray, places: np.uint64, run: int, begun: np.uint64, upper: int, above: np.uint64
) -> None:
    """Join two rows' runs at each of `places`. `run` and `upper` precede those `begun` and `above`."""
    while places:
        so_far = places ^ (places - ONE)
        _unite(parent, run + ones(begun & so_far), upper + ones(above & so_far))
        places &= places - ONE


@kernel
def _join_runs(raster: FlatLabels, diagonal: bool, parent: np.ndarray) -> int:
    width = raster.width
    run = upper = -1
    for y in range(raster.height):
        for x in range(0, width, WORD):
            begun = beginnings(raster, y, x)
            above = beginnings(raster, y - 1, x) if y else np.uint64(0)
            if y and begun | above:
                at = y * width + x
                # Of two runs that overlap, one begins above or below the other.
                _link(parent, (begun | above) & _alike(raster, at, at - width), run, begun, upper, above)
                # Two runs touch only at a corner where both rows change.
                corners = begun & above & ~np.uint64(x == 0)
                if diagonal and corners:
                    _link(parent, corners & _alike(raster, at, at - width - 1), run, begun, upper - 1, above)
                    _link(parent, corners & _alike(raster, at - 1, at - width), run - 1, begun, upper, above)
            run += ones(begun)
            upper += ones(above)
    return _number(parent)


def pieces_of_runs(raster: FlatLabels, starts: np.ndarray, connectivity: int) -> tuple[np.ndarray, int]:
    """Each run's piece, numbered in reading order, and their count. Hidden runs form pieces of their own."""
    parent = np.arange(len(starts) - 1, dtype=np.uint32)
    return parent.view(np.int32), _join_runs(raster, connectivity == 8, parent)
