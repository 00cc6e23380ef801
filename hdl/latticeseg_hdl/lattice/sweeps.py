"""`multiscan` and `pyramid` as lists of sweeps over a stored frame.

In a sweep only the sites of one grid change, and each hears at most its 8 neighbours on that grid. All else
that it hears stands still meanwhile, so it is summed once, as votes, and the stages do the rest.
"""

import dataclasses
import enum
import itertools
from collections.abc import Iterator

from latticeseg.params import Spec
from latticeseg_hdl.lib.block_store import QUARTERS, halved


class SweepJob(enum.IntEnum):
    LOAD = 0
    """Keep the start state."""
    SEED = 1
    """Start each site at its children's commonest label."""
    RELAX = 2
    SURVEY = 3
    """Sum the pixels by their labels."""
    EMIT = 4


class Role(enum.IntEnum):
    """What the cells of a read are to the site. A scan's far neighbours count as children do."""

    OWN = 0
    CHILDREN = 1
    PARENTS = 2


@dataclasses.dataclass(frozen=True)
class BlockRead:
    """The cells of `mask` in a 2×2 block of `level`. For row `y`, it starts at `((y << zoom) + dy) >> 1`."""

    role: Role
    level: int
    zoom: int
    dy: int = 0
    dx: int = 0
    mask: int = 0b1111


@dataclasses.dataclass(frozen=True)
class Sweep:
    """A visit to each site of `level` on the frame's grid of stride `2**scale`. A read takes a clock."""

    job: SweepJob
    scale: int
    level: int
    reads: tuple[BlockRead, ...]
    """The first is the site's own."""
    apart: bool = False
    """Whether the sites are too far apart to hear each other."""
    revisits: bool = False
    """Whether the sites of even row and column have been visited, and are frozen."""
    opens: bool = True
    closes: bool = False
    """Whether a pass starts with it, and whether one ends."""

    def shape(self, width: int, height: int) -> tuple[int, int]:
        return halved(height, self.scale), halved(width, self.scale)

    def moving_sites(self, width: int, height: int) -> int:
        rows, columns = self.shape(width, height)
        return rows * columns - self.revisits * halved(rows, 1) * halved(columns, 1)


def sweeps_of(spec: Spec, *, survey: bool) -> list[Sweep]:
    """In order. With `converge`, a pass is repeated until it settles."""
    method = _scans(spec.scans) if spec.method == "multiscan" else _pyramid(spec.levels)
    load, *ends = (
        Sweep(job, 0, 0, (_own(0, 0),), opens=False)
        for job in (SweepJob.LOAD, SweepJob.SURVEY, SweepJob.EMIT)
    )
    return [load, *method, *ends[not survey :]]


def _own(level: int, spread: int) -> BlockRead:
    return BlockRead(Role.OWN, level, spread + 1, mask=0b0001)


def _scans(scans: int) -> Iterator[Sweep]:
    for scale in reversed(range(scans)):
        stride, radius, reads = 2**scale, scale + 1, [_own(0, scale)]
        for top, left in itertools.product(range(-radius, radius + 1, 2), repeat=2):
            cells = [(top + y, left + x) for y, x in QUARTERS]
            voting = [max(cell) <= radius and bool(cell[0] % stride or cell[1] % stride) for cell in cells]
            if mask := sum(votes << n for n, votes in enumerate(voting)):
                reads.append(BlockRead(Role.CHILDREN, 0, scale + 1, 2 * top, 2 * left, mask))
        revisits = scale < scans - 1
        yield Sweep(
            SweepJob.RELAX, scale, 0, tuple(reads), apart=radius < stride, revisits=revisits, closes=True
        )


def _pyramid(levels: int) -> Iterator[Sweep]:
    def children(level: int) -> list[BlockRead]:
        corners = itertools.product((-2, 2), repeat=2) if level else ()
        return [BlockRead(Role.CHILDREN, level - 1, 2, dy, dx) for dy, dx in corners]

    for level in range(1, levels):
        yield Sweep(SweepJob.SEED, level, level, (_own(level - 1, 1), *children(level)), opens=False)
    for level in reversed(range(levels)):
        top = level == levels - 1
        parents = [] if top else [BlockRead(Role.PARENTS, level + 1, 0, -1, -1)]
        reads = _own(level, 0), *children(level), *parents
        yield Sweep(SweepJob.RELAX, level, level, reads, opens=top, closes=level == 0)
