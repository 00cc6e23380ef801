"""P-CSNN: a pyramid of label lattices. A site hears 8 neighbours, 16 children and 4 parents."""

import numpy as np

from latticeseg.lattice.evidence import Evidence
from latticeseg.lattice.operations import Lattice, Links
from latticeseg.methods.levels import descend
from latticeseg.methods.schedule import Schedule


def level_weights(detail: float) -> tuple[float, float]:
    """What a parent and a child count for, in neighbours: Table 1's 4 and ¼ at the two ends."""
    return 4 ** (1 - 2 * detail), 4 ** (2 * detail - 1)


def relax_pyramid(schedule: Schedule) -> list[np.ndarray]:
    """Settle a pyramid on the schedule's lattice, and return each level's labels, the base first."""
    spec = schedule.lattice.spec
    levels = [schedule.lattice]
    while len(levels) < spec.levels:
        levels.append(_level_above(levels[-1]))

    family: list[Lattice | None] = [None, *levels, None]

    def links(index: int) -> Links:
        votes = levels[index].family_votes(family[index + 2], family[index], level_weights(spec.detail))
        return Links(spec.radius, votes=votes)

    def run_pass() -> list[float]:
        # From the top down, so that one pass carries the coarsest shapes to the base.
        return (descend(levels, spec.stages, links) + schedule.relax(links(0))).tolist()

    schedule.settle(run_pass, pixels=sum(level.labels.size for level in levels))
    return [level.labels for level in levels]


def _level_above(below: Lattice) -> Lattice:
    """A lattice of half the size, in which each site starts at its children's commonest label."""
    start = below.commonest_children()
    # The level has no data term, so its costs count for nothing.
    level = below.over(Evidence(np.zeros((below.spec.neurons, *start.shape), np.uint8)))
    level.restart(start)
    return level
