"""Between a lattice and a coarse one, whose sites stand for square cells of its pixels."""

import numpy as np

from latticeseg.fixed.formats import Formats


def cell_costs(costs: np.ndarray, cell: int, weight: int, formats: Formats) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's cheapest class, and `weight` times its mean costs above that.

    Pixels outside the image cost nothing.
    """
    classes, height, width = costs.shape
    padded = np.pad(costs, [(0, 0), (0, -height % cell), (0, -width % cell)])
    rows = padded.reshape(classes, -1, cell, padded.shape[2]).sum(axis=2, dtype=np.int32)
    sums = np.sum([rows[..., x::cell] for x in range(cell)], axis=0)
    above = ((sums - sums.min(axis=0)) * weight + cell**2 // 2) // cell**2
    return sums.argmin(axis=0), np.minimum(above, formats.cost_max)


def sure_cost(nats: float, formats: Formats) -> int:
    return min(round(nats / formats.full_scale_nats * 2**formats.cost_bits), formats.cost_max)


def inherited(start: np.ndarray, costs: np.ndarray, parents: np.ndarray, cell: int, sure: int) -> np.ndarray:
    """Each pixel's parent's label, or its own `start` where that label costs it `sure` or more."""
    spread = parents.repeat(cell, axis=0).repeat(cell, axis=1)[: start.shape[0], : start.shape[1]]
    return np.where(np.take_along_axis(costs, spread[None], axis=0)[0] < sure, spread, start)
