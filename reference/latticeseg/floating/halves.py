"""The default rule in bytes, on runs of 64 pixels. It gives the bits of `neuron` and `transfer`.

From a one-hot start, steps of ½ under the clamp leave every activation and support a whole number of halves.
A cost is split into its whole halves and a fraction. Only the order of a pixel's fractions can decide
anything, and only between equal whole scores, so their ranks lead the tie-break.
"""

import numpy as np

from latticeseg.floating import costs, neighbours
from latticeseg.floating.layout import (
    HEARD,
    LIVE,
    NOBODY,
    WINNER,
    Gaussians,
    Halves,
    Pixels,
    Ring,
    Rule,
    Tile,
    Wiring,
)
from latticeseg.floating.neuron import beats, reach
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import (
    RUN,
    Vector,
    bits,
    count_lanes,
    first_of_run,
    fraction,
    load,
    load_bytes,
    load_run,
    lowest_bit,
    maximum,
    minimum,
    splat_bytes,
    store,
    store_first,
    to_bytes,
    unless,
    where,
)

SECOND, PLANES = 3, 4
"""A ring row has the planes of `layout`, and that of `Halves.seconds`. One plane for each class follows for
even iterations' activations and for odd ones', and then, as needed, for the costs or votes and the ranks."""
MOST_CLASSES, WIDEST = 16, 4
"""The limits on classes and radius within which a byte holds a tie-break and a score."""
_BARRED = 17
"""In halves, a cost that 8 neighbours cannot outweigh."""
_RANK = 4
"""A rank lies above the activation in a tie-break."""


@inlined
def activation(label: Vector, second: Vector, k: Vector) -> Vector:
    return where(label == k, splat_bytes(1), 0) + where(second == k, splat_bytes(1), 0)


@inlined
def _split_costs(
    ring: Ring, rule: Rule, floats: np.ndarray, lowest: Vector, limit: Vector, fits: int
) -> None:
    """From the costs in `floats` to the planes from `fits`."""
    for k in range(rule.classes):
        cost = costs.in_neighbours(load_run(floats, k * RUN), lowest, limit, rule.cost_scale)
        cost = minimum(cost + cost, _BARRED)
        store(ring.cells, fits + k * ring.pitch, _BARRED - to_bytes(cost))
        store(floats, k * RUN, fraction(cost))
    for k in range(rule.classes):
        own, rank, other = load_run(floats, k * RUN), splat_bytes(0), k
        for _ in range(rule.classes - 1):
            other = (other if other else rule.classes) - 1
            rank += where(own < load_run(floats, other * RUN), splat_bytes(_RANK), 0)
        store(ring.cells, fits + (rule.classes + k) * ring.pitch, rank)


@inlined
def enter_row(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    pixels: Pixels,
    gaussians: Gaussians,
    state: Halves,
    tile: Tile,
    y: int,
    here: int,
    planar: np.ndarray,
    floats: np.ndarray,
) -> tuple[int, int]:
    """Price row `y` and unpack it. Returns the runs with a pixel that may change, and those by an edge."""
    cells, pitch, classes, awake, walled = ring.cells, ring.pitch, rule.classes, 0, 0
    for run in range(tile.blocks):
        column = (tile.first_block + run) * RUN
        at, first = here + (run + 1) * RUN, y * pixels.width + column
        label = second = splat_bytes(0)
        if rule.cost_scale or not state.labels.size:
            cheapest, lowest, limit = costs.price(pixels, gaussians, classes, first, planar, floats, 0, RUN)
            label = second = to_bytes(cheapest)
            if rule.cost_scale:
                _split_costs(ring, rule, floats, lowest, limit, at + (PLANES + 2 * classes) * pitch)
        if state.labels.size:
            label, second = load_bytes(state.labels, first), load_bytes(state.seconds, first)
        inside = first_of_run(pixels.width - column)
        label, second = where(inside, label, NOBODY), where(inside, second, NOBODY)
        live = where(inside, splat_bytes(1), 0)
        store(cells, at + WINNER * pitch, label)
        store(cells, at + SECOND * pitch, second)
        if wiring is not None:
            if wiring.active.size:
                live = minimum(load_bytes(wiring.active, first), live)
            if wiring.edges.size:
                edges = load_bytes(wiring.edges, first)
                store(cells, at + HEARD * pitch, edges)
                walled |= reach(edges > 0, 1, RUN) << run
            store(cells, at + LIVE * pitch, live)
        for k in range(classes):
            halves = activation(label, second, splat_bytes(k))
            store(cells, at + (PLANES + k) * pitch, halves)
            # The first iteration fills the other buffer, except where it leaves a run out.
            if wiring is not None:
                store(cells, at + (PLANES + classes + k) * pitch, halves)
        awake |= (bits(live > 0) != 0) << run
    return awake, walled >> 1


@inlined
def _walled_sums(ring: Ring, classes: int, rows: np.ndarray, source: int, x: int) -> None:
    """As `neighbours.walled_sums`. Here the plane `HEARD` marks the edges."""
    cells, above, here, below, plane = ring.cells, rows[0] + x, rows[1] + x, rows[2] + x, HEARD * ring.pitch
    north, south = load(cells, above + plane), load(cells, below + plane)
    for k in range(classes):
        at = source + k * ring.pitch
        upright = where(north == 0, load(cells, above + at), 0) + where(
            south == 0, load(cells, below + at), 0
        )
        store(ring.spare, k * RUN, upright)
    for dx in range(-1, 2, 2):
        beside = load(cells, here + plane + dx)
        upper = maximum(load(cells, above + plane + dx), minimum(north, beside)) == 0
        lower = maximum(load(cells, below + plane + dx), minimum(south, beside)) == 0
        for k in range(classes):
            at = source + k * ring.pitch + dx
            side = where(upper, load(cells, above + at), 0) + where(lower, load(cells, below + at), 0)
            side += where(beside == 0, load(cells, here + at), 0)
            store(ring.spare, k * RUN, load(ring.spare, k * RUN) + side)


@inlined
def _winner(
    ring: Ring, rule: Rule, wiring: Wiring | None, rows: np.ndarray, source: int, x: int, by_edge: int
) -> Vector:
    """Eqs. 2 and 9."""
    cells, pitch, classes = ring.cells, ring.pitch, rule.classes
    above, here, below = rows[0], rows[rule.radius], rows[2]
    fits = here + (PLANES + 2 * classes) * pitch
    walled = wide = False
    if wiring is not None:
        walled, wide = by_edge != 0, rule.radius > 1
        if walled:
            _walled_sums(ring, classes, rows, source, x)
    best = best_tie_break = winner = label = splat_bytes(0)
    for k in range(classes):
        at = k * pitch + x
        if not walled and not wide:
            support = neighbours.eight_sum(
                cells, above + source + at, here + source + at, below + source + at
            )
        elif walled:
            support = load(ring.spare, k * RUN)
        else:
            support = neighbours.square_sum(ring, rule.radius, at, here + source + at)
        score, tie_break = support, load(cells, here + source + at)
        if cells.shape[1] > PLANES + 2 * classes:
            score += load(cells, fits + at)
        if cells.shape[1] > PLANES + 3 * classes:
            tie_break += load(cells, fits + classes * pitch + at)
        better = beats(score, tie_break, best, best_tie_break)
        best, best_tie_break = maximum(score, best), where(better, tie_break, best_tie_break)
        winner = where(better, label, winner)
        label += 1
    return winner


@inlined
def iterate(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    tile: Tile,
    rows: np.ndarray,
    source: int,
    target: int,
    due: int,
    walled: int,
) -> tuple[int, int]:
    """Update the runs in `due`. Returns those that the changes can reach, and Eq. 1 in quarters."""
    cells, pitch, stirred, energy = ring.cells, ring.pitch, 0, 0
    if wiring is not None:
        near = (due | due << 1 | due << 2) if rule.radius > 1 else 0
        while near:
            neighbours.column_sums(ring, rule, rows, source, lowest_bit(near) * RUN, 0)
            near &= near - 1
    while due:
        run = lowest_bit(due)
        due &= due - 1
        winner = _winner(ring, rule, wiring, rows, source, (run + 1) * RUN, walled >> run & 1)
        at = rows[rule.radius] + (run + 1) * RUN
        label, second = load(cells, at + WINNER * pitch), load(cells, at + SECOND * pitch)
        live = label != NOBODY
        if wiring is not None:
            live = load(cells, at + LIVE * pitch) > 0

        # Eq. 3: the winner gains a half, and every other class loses one.
        held, sure, lone = (winner == label) | (winner == second), label == second, second == NOBODY
        # Masks are spent before any branch: without mask registers, carrying one over it is slow.
        changed = unless(live, held & sure)
        stirred |= reach(changed, rule.radius, RUN) << run
        # A change moves two classes, or one if the lone half wins, or three if two halves lose.
        moves = 2 * count_lanes(changed) - count_lanes(live & held & lone)
        moves += count_lanes(unless(live, held | sure | lone))
        energy += moves * ((tile.own_from <= run) & (run < tile.own_to))
        second = where(live, where(held, winner, where(sure, label, NOBODY)), second)
        label = where(live, winner, label)
        store(cells, at + WINNER * pitch, label)
        store(cells, at + SECOND * pitch, second)
        k = splat_bytes(0)
        for plane in range(at + target, at + target + rule.classes * pitch, pitch):
            store(cells, plane, activation(label, second, k))
            k += 1
    return stirred >> 1, energy


@inlined
def leave_row(ring: Ring, width: int, state: Halves, tile: Tile, y: int, here: int) -> None:
    for run in range(tile.own_from, tile.own_to):
        column, at = (tile.first_block + run) * RUN, here + (run + 1) * RUN
        store_first(
            state.labels, y * width + column, load(ring.cells, at + WINNER * ring.pitch), width - column
        )
        store_first(
            state.seconds, y * width + column, load(ring.cells, at + SECOND * ring.pitch), width - column
        )
