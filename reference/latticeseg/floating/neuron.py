"""One iteration of one row. The steps and the tie rules are those of `fixed.neuron`."""

import numpy as np

from latticeseg.floating import neighbours
from latticeseg.floating.layout import LIVE, PLANES, WINNER, Pixels, Ring, Rule, Tile, Wiring
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import (
    LANES,
    Mask,
    Vector,
    bits,
    first_lanes,
    load,
    load_padded,
    lowest_bit,
    maximum,
    minimum,
    splat,
    store,
    total,
    where,
)


@inlined
def beats(value: Vector, tie_break: Vector, best: Vector, best_tie_break: Vector) -> Mask:
    """The tie rule: the largest value, then the largest tie-break, then the lowest class."""
    return (value > best) | ((value == best) & (tie_break > best_tie_break))


@inlined
def raised(before: Vector, wins: Mask, delta: float) -> Vector:
    return maximum(before + where(wins, delta, -delta), 0)


@inlined
def reach(changed: Mask, radius: int, width: int) -> int:
    """Three bits: whether these lanes can be heard in the block before, their own, and the one after."""
    lanes, margin = bits(changed), (1 << radius) - 1
    return ((lanes & margin) != 0) | (lanes != 0) << 1 | (lanes >> (width - radius) != 0) << 2


@inlined
def supports(
    ring: Ring, rule: Rule, wiring: Wiring, pixels: Pixels, rows: np.ndarray, source: int, x: int, first: int
) -> None:
    """Write each class's support to `spare`, for any links and weights."""
    columns, here = rule.classes * LANES, rows[rule.radius]
    if wiring.edges.size:
        neighbours.walled_sums(ring, rule, rows, source, x)
    elif wiring.strengths.size:
        neighbours.weighted_sums(ring, rule.classes, rows, source, x)
    else:
        for k in range(rule.classes):
            at = k * ring.pitch + x
            if rule.radius == 1:
                at += source
                sums = neighbours.eight_sum(ring.cells, rows[0] + at, here + at, rows[2] + at)
            else:
                sums = neighbours.square_sum(ring, rule.radius, columns + at, here + source + at)
            store(ring.spare, k * LANES, sums)
    if wiring.votes.size:
        for k in range(rule.classes):
            votes = load_padded(wiring.votes, k * pixels.height * pixels.width + first)
            store(ring.spare, k * LANES, load(ring.spare, k * LANES) + votes)
    if rule.paper_weights:
        neighbours.weigh_by_distance(ring.spare, rule.classes)


@inlined
def find_winners(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    pixels: Pixels,
    rows: np.ndarray,
    first: int,
    source: int,
    due: int,
) -> None:
    """Eqs. 2 and 9 for the blocks in the bit set `due`, of the row that begins at flat position `first`.

    `rows` are the places in the ring of that row's neighbourhood, and `source` that of the activations.
    Without `wiring`, this and `update` compile to the default rule: 8 neighbours, Potts weights, the clamp.
    """
    cells, pitch, classes = ring.cells, ring.pitch, rule.classes
    above, here, below = rows[0], rows[rule.radius], rows[2]
    costs = here + (PLANES + 2 * classes) * pitch
    if wiring is not None:
        near = (due | due << 1 | due << 2) if rule.radius > 1 else 0
        while near:
            neighbours.column_sums(ring, rule, rows, source, lowest_bit(near) * LANES, classes * LANES)
            near &= near - 1

    while due:
        x = (lowest_bit(due) + 1) * LANES
        due &= due - 1
        if wiring is not None:
            supports(ring, rule, wiring, pixels, rows, source, x, first + x - LANES)
        best, best_before, winner, label = splat(-np.inf), splat(0), splat(0), splat(0)
        for k in range(classes):
            at = source + k * pitch + x
            if wiring is None:
                support = neighbours.eight_sum(cells, above + at, here + at, below + at)
            else:
                support = load(ring.spare, k * LANES)
            score, before = support - load(cells, costs + k * pitch + x), load(cells, here + at)
            better = beats(score, before, best, best_before)
            best, best_before = maximum(score, best), where(better, before, best_before)
            winner = where(better, label, winner)
            label += 1
        live, at = load(cells, here + LIVE * pitch + x) > 0, here + WINNER * pitch + x
        store(cells, at, where(live, winner, load(cells, at)))


@inlined
def update(
    ring: Ring, rule: Rule, wiring: Wiring | None, tile: Tile, here: int, source: int, target: int, due: int
) -> tuple[int, float]:
    """Eq. 3. Returns the blocks that the changes can reach, and the energy (Eq. 1) of the tile's own."""
    cells, pitch, delta = ring.cells, ring.pitch, np.float32(rule.delta)
    stirred, energy = 0, splat(0)
    while due:
        block = lowest_bit(due)
        due &= due - 1
        at = here + (block + 1) * LANES
        live, winner = load(cells, at + LIVE * pitch) > 0, load(cells, at + WINNER * pitch)
        if wiring is not None:
            divisor = splat(0)
            for k in range(rule.classes if rule.normalize else 0):
                divisor += raised(load(cells, at + source + k * pitch), winner == k, delta)

        changed, motion, label = first_lanes(0), splat(0), splat(0)
        for k in range(rule.classes):
            before = load(cells, at + source + k * pitch)
            after = raised(before, winner == label, delta)
            if wiring is not None:
                after = after / divisor if rule.normalize else after
            after = where(live, minimum(after, 1), before)
            store(cells, at + target + k * pitch, after)
            changed |= after != before
            motion += (after - before) * (after - before)
            label += 1

        if tile.own_from <= block < tile.own_to:
            energy += motion
        stirred |= reach(changed, rule.radius, LANES) << block
    return stirred >> 1, total(energy)
