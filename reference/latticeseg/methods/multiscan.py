"""MS-CSNN: ever denser scans with ever smaller neighbourhoods. A visited pixel stays as it is."""

import functools
from collections.abc import Iterator

import numpy as np

from latticeseg.lattice.operations import Links
from latticeseg.methods.schedule import Schedule
from latticeseg.params import Spec

_WIDEST = 7


def scan_links(shape: tuple[int, int], spec: Spec) -> Iterator[Links]:
    """Each scan's pixels and radius. The stride halves and the radius falls by one, to `spec.radius`."""
    for remaining in reversed(range(spec.scans)):
        stride = 2**remaining
        active = np.zeros((2 * stride, shape[1]), bool)
        active[::stride, ::stride] = True
        if remaining < spec.scans - 1:
            active[:: 2 * stride, :: 2 * stride] = False
        if active[: shape[0]].any():
            rows = np.tile(active, (-(-shape[0] // len(active)), 1))[: shape[0]]
            yield Links(min(spec.radius + remaining, _WIDEST), active=rows)


def relax_in_scans(schedule: Schedule, scans: list[Links]) -> None:
    """Settle each scan in turn."""
    for links in scans:
        assert links.active is not None
        pixels = int(np.count_nonzero(links.active))
        schedule.settle(functools.partial(schedule.relax, links), pixels, rounds=len(scans))
