"""Class costs kept for the whole image, as `Evidence` has them: their pricing, halving and inheritance."""

from typing import NamedTuple

import numpy as np

from latticeseg.fixed.formats import NAT_FRACTION
from latticeseg.floating.costs import limits_of, split_run
from latticeseg.floating.layout import Pixels, pixels_of
from latticeseg.floating.sweep import aligned_zeros
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.threads import share
from latticeseg.jit.vectors import (
    LANES,
    RUN,
    Vector,
    claim,
    fused,
    load,
    load_padded,
    load_run,
    minimum,
    splat,
    splat_run,
    store,
    store_first,
    where,
)
from latticeseg.lattice.colours import Colours
from latticeseg.lattice.evidence import BARRED
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_JOB = 1 << 16


class _Prices(NamedTuple):
    """A colour's misfit is the squared length of `rows` times (levels, 1)."""

    rows: np.ndarray
    offsets: np.ndarray
    ends: np.ndarray
    """For each class, the colour after its last."""
    limits: tuple[float, float, float]
    flat: float
    scale: float


def price_colours(picture: Picture, colours: Colours, spec: Spec, scale: float) -> np.ndarray:
    """Each class's cost above the cheapest, at `scale` a nat. That of `reject` comes last."""
    pixels, limits, reject = pixels_of(picture.levels), limits_of(spec), spec.reject
    whitening = colours.whitening * 0.5**0.5
    rows = np.concatenate([whitening, -whitening @ colours.means[..., None]], axis=2).astype(np.float32)
    flat = colours.widest_offset + reject if reject else np.inf
    ends = np.bincount(colours.owners).cumsum()
    prices = _Prices(rows, colours.offsets.astype(np.float32), ends, limits, float(flat), float(scale))
    costs = np.empty((colours.classes + bool(reject), pixels.height, pixels.width), np.uint8)
    taken = np.zeros(1, np.intp)

    def work() -> None:
        planar, totals = aligned_zeros(2 * pixels.channels * RUN), aligned_zeros((colours.classes + 1) * RUN)
        _price(pixels, prices, planar, totals, costs, taken)

    share(work, -(-costs[0].size // _JOB))
    return costs


@inlined
def _cost(planar: np.ndarray, rows: np.ndarray, j: int, offset: float) -> Vector:
    channels = rows.shape[1]
    if channels == 3:
        red, green, blue = load_run(planar, 0), load_run(planar, RUN), load_run(planar, 2 * RUN)
        first = fused(red, rows[j, 0, 0], rows[j, 0, 3])
        second = fused(green, rows[j, 1, 1], fused(red, rows[j, 1, 0], rows[j, 1, 3]))
        third = fused(green, rows[j, 2, 1], fused(red, rows[j, 2, 0], rows[j, 2, 3]))
        third = fused(blue, rows[j, 2, 2], third)
        return fused(third, third, fused(second, second, fused(first, first, offset)))
    cost = splat_run(offset)
    for row in range(channels):
        deviation = splat_run(rows[j, row, channels])
        for channel in range(row + 1):
            deviation = fused(load_run(planar, channel * RUN), rows[j, row, channel], deviation)
        cost = fused(deviation, deviation, cost)
    return cost


@kernel
def _price(
    pixels: Pixels,
    prices: _Prices,
    planar: np.ndarray,
    totals: np.ndarray,
    costs: np.ndarray,
    taken: np.ndarray,
) -> None:
    count, classes = pixels.height * pixels.width, len(prices.ends)
    store(totals, classes * RUN, splat_run(prices.flat))
    while True:
        start = claim(taken, _JOB)
        if start >= count:
            return
        for first in range(start, min(start + _JOB, count), RUN):
            split_run(pixels, first, planar)
            lowest, closest = splat_run(prices.flat), splat_run(np.inf)
            for k in range(classes):
                best, its_offset = splat_run(np.inf), splat_run(0)
                for j in range(np.uint64(prices.ends[k - 1] if k else 0), np.uint64(prices.ends[k])):
                    cost = _cost(planar, prices.rows, j, prices.offsets[j])
                    best, its_offset = minimum(cost, best), where(cost < best, prices.offsets[j], its_offset)
                store(totals, k * RUN, best)
                lowest, closest = minimum(best, lowest), minimum(best - its_offset, closest)
            limit = where(closest > prices.limits[0], prices.limits[2], prices.limits[1])
            for k in range(len(costs)):
                above = minimum(load_run(totals, k * RUN) - lowest, limit) * prices.scale
                # Rounding up leaves the cheapest class the only one at zero.
                store_first(costs, k * count + first, minimum(above + 0.999, BARRED), count - first)


def price_input(picture: Picture, spec: Spec, scale: float) -> np.ndarray:
    """The same, of pixels whose channels are the classes' costs in sixteenths of a nat."""
    totals = np.moveaxis(picture.levels, 2, 0).astype(np.float32, order="C") / 2**NAT_FRACTION
    above = np.minimum(totals - totals.min(axis=0), limits_of(spec)[1])
    return np.ceil(np.minimum(above * scale, BARRED)).astype(np.uint8)


def halved_costs(costs: np.ndarray, weight: float) -> np.ndarray:
    """For each 2×2 pixels, `weight` times their mean cost. Pixels outside the image cost nothing."""
    classes, height, width = costs.shape
    halved = np.empty((classes, -(-height // 2), -(-width // 2)), np.uint8)
    _halve(costs, weight / 4, np.zeros((classes, halved.shape[2] + LANES), np.float32), halved)
    return halved


@inlined
def add_pairs(row: np.ndarray, sums: np.ndarray, fresh: bool) -> None:
    """Add each two neighbours of `row`, and a last one on its own, to `sums` or, if `fresh`, to zero."""
    kept = np.float32(not fresh)
    for x in range(np.uint64(len(row) // 2)):
        sums[x] = kept * sums[x] + np.float32(np.int32(row[x + x]) + np.int32(row[x + x + np.uint64(1)]))
    if len(row) % 2:
        sums[len(row) // 2] = kept * sums[len(row) // 2] + row[-1]


@kernel
def _halve(costs: np.ndarray, weight: float, sums: np.ndarray, halved: np.ndarray) -> None:
    (classes, height, width), pitch = halved.shape, sums.shape[1]
    for y in range(height):
        for k in range(classes):
            for child in range(2 * y, min(2 * y + 2, costs.shape[1])):
                add_pairs(costs[k, child], sums[k], child == 2 * y)
        for x in range(0, width, LANES):
            lowest = splat(np.inf)
            for k in range(classes):
                lowest = minimum(load(sums, k * pitch + x), lowest)
            for k in range(classes):
                above = (load(sums, k * pitch + x) - lowest) * weight + 0.5
                store_first(halved, (k * height + y) * width + x, minimum(above, BARRED), width - x)


def inherited(costs: np.ndarray, parents: np.ndarray, cell: int, sure: float) -> np.ndarray:
    """Each pixel's parent's label, or its own cheapest class where that label costs it `sure` or more."""
    labels = np.empty(costs.shape[1:], np.uint8)
    row = np.zeros(costs.shape[2] + LANES, np.uint8)
    _inherit(costs, parents, cell.bit_length() - 1, float(sure), row, labels)
    return labels


@kernel
def _inherit(
    costs: np.ndarray, parents: np.ndarray, shift: int, sure: float, row: np.ndarray, labels: np.ndarray
) -> None:
    classes, height, width = costs.shape
    for y in range(height):
        if y >> shift << shift == y:
            above = parents[y >> shift]
            for x in range(np.uint64(width)):
                row[x] = above[x >> np.uint64(shift)]
        for x in range(0, width, LANES):
            parent, lowest, cheapest, held = load(row, x), splat(np.inf), splat(0), splat(0)
            for k in range(classes):
                cost = load_padded(costs, (k * height + y) * width + x)
                cheapest, held = where(cost < lowest, k, cheapest), where(parent == k, cost, held)
                lowest = minimum(cost, lowest)
            store_first(labels, y * width + x, where(held - lowest < sure, parent, cheapest), width - x)
