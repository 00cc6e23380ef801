"""Which schedule a method follows."""

import functools

import numpy as np

from latticeseg.lattice.operations import Links
from latticeseg.methods.multiscan import relax_in_scans, scan_links
from latticeseg.methods.pyramid import relax_pyramid
from latticeseg.methods.schedule import Schedule


def relax_by_method(schedule: Schedule, links: Links) -> list[np.ndarray] | None:
    """Settle the lattice. Only `pyramid` has levels, whose labels it returns."""
    lattice = schedule.lattice
    if lattice.spec.method == "pyramid":
        return relax_pyramid(schedule)
    if lattice.spec.method == "multiscan":
        relax_in_scans(schedule, list(scan_links(lattice.picture.shape, lattice.spec)))
    else:
        schedule.settle(functools.partial(schedule.relax, links))
    return None
