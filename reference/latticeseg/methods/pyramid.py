"""P-CSNN: a pyramid of label lattices. A site hears 8 neighbours, 16 children and 4 parents."""

import dataclasses
from collections.abc import Callable

import numpy as np

from latticeseg.fixed.neuron import one_hot
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.methods.family import add_children, put_parents
from latticeseg.methods.schedule import Schedule


def level_weights(detail: float) -> tuple[float, float]:
    """What a parent and a child count for, in neighbours: Table 1's 4 and ¼ at the two ends."""
    return 4 ** (1 - 2 * detail), 4 ** (2 * detail - 1)


def relax_pyramid(schedule: Schedule, make_lattice: Callable[..., Lattice]) -> list[np.ndarray]:
    """Settle a pyramid on the schedule's lattice, and return each level's labels, the base first."""
    spec = schedule.lattice.spec
    levels = [schedule.lattice]
    while len(levels) < spec.levels:
        levels.append(_level_above(levels[-1], make_lattice))

    # Reused, because fresh memory would cost more than the sums.
    votes = [np.empty((spec.classes, *level.picture.shape), np.float32) for level in levels]

    def run_pass() -> list[float]:
        # From the top down, so that one pass carries the coarsest shapes to the base.
        energies = [
            levels[index].relax(spec.stages, _links(levels, index, votes[index]))
            for index in range(len(levels) - 1, 0, -1)
        ]
        return np.sum([*energies, schedule.relax(_links(levels, 0, votes[0]))], axis=0).tolist()

    schedule.settle(run_pass, pixels=sum(level.labels.size for level in levels))
    return [level.labels for level in levels]


def _level_above(below: Lattice, make_lattice: Callable[..., Lattice]) -> Lattice:
    """A lattice of half the size, in which each site starts at its children's commonest label."""
    # The level has no data term, so its picture gives only its size.
    pixels = np.ascontiguousarray(below.picture.levels[::2, ::2])
    level = make_lattice(
        dataclasses.replace(below.picture, levels=pixels, opaque=None), below.spec, below.model
    )
    members = one_hot(below.labels, below.spec.classes).view(np.uint8)
    # A tie goes to the child on whose place the parent stands, so that no class gains from its number.
    counts = members[:, ::2, ::2].astype(np.float32, order="C")
    add_children(counts, members, np.float32(2))
    # Several times faster than an argmax across planes.
    most, labels = counts.max(axis=0), np.empty(level.picture.shape, np.uint8)
    for k in reversed(range(len(counts))):
        np.putmask(labels, counts[k] == most, k)
    level.restart(labels)
    return level


def _links(levels: list[Lattice], index: int, votes: np.ndarray) -> Links:
    """The links of a level, with `votes` filled from the levels above and below."""
    spec = levels[index].spec
    parent_weight, child_weight = map(np.float32, level_weights(spec.detail))
    if index + 1 < len(levels):
        put_parents(votes, np.ascontiguousarray(levels[index + 1].activations()), parent_weight)
    else:
        votes.fill(0)
    if index:
        add_children(votes, np.ascontiguousarray(levels[index - 1].activations()), child_weight)
    return Links(spec.radius, votes=votes)
