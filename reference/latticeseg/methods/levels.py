"""Coarse to fine: lattices on ever larger cells, each of which is relaxed before the one below it."""

from collections.abc import Callable, Sequence

import numpy as np

from latticeseg.lattice.operations import Lattice, Links

COARSE_ITERATIONS = 4
SURE_NATS = 9
"""A pixel that holds this much against its cell's label keeps its own, so that small things survive."""


def descend(levels: Sequence[Lattice], iterations: int, ready: Callable[[int], Links]) -> np.ndarray:
    """Relax each level but the base, from the top down, and return their summed energies.

    `ready` lets the level of that index hear the others, and gives its links.
    """
    energies = [levels[index].relax(iterations, ready(index)) for index in range(len(levels) - 1, 0, -1)]
    return np.sum(energies, axis=0)


def start_from_above(
    base: Lattice, cell: int, weight: int, links: Sequence[Links], iterations: int, sure: float
) -> None:
    """Start `base` from a level for each of `links`, whose sites are `cell` sites of the one below wide."""
    levels = [base]
    for _ in links:
        levels.append(levels[-1].coarser(cell, weight))

    def inherit(index: int) -> Links:
        if index + 1 < len(levels):
            levels[index].inherit(levels[index + 1], cell, sure * weight**index)
        return links[index - 1]

    if links:
        descend(levels, iterations, inherit)
        inherit(0)


def start_coarsely(base: Lattice) -> None:
    """The start that the option `coarse` asks for, as a stream core has it: one level, on mean costs."""
    if base.spec.coarse > 1 and base.spec.data_term:
        start_from_above(base, base.spec.coarse, 1, [Links(base.spec.radius)], COARSE_ITERATIONS, SURE_NATS)
