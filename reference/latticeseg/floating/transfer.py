"""Rows entering and leaving the ring."""

import numpy as np

from latticeseg.floating import costs
from latticeseg.floating.layout import (
    HEARD,
    LIVE,
    PLANES,
    WINNER,
    Activations,
    Gaussians,
    Pixels,
    Ring,
    Rule,
    Tile,
    Wiring,
)
from latticeseg.floating.neuron import reach
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import (
    LANES,
    RUN,
    bits,
    claim,
    first_lanes,
    load,
    load_padded,
    load_run,
    maximum,
    minimum,
    splat,
    store,
    store_first,
    where,
)
from latticeseg.lattice.operations import FULL_LINK

SLOTS_A_CLAIM = 256
"""A thread takes places for soft blocks this many at a time."""


@inlined
def blank(ring: Ring, classes: int, here: int, start: int, stop: int) -> None:
    """Make these columns of a ring row the outside of the image."""
    for plane in range(HEARD, PLANES + 2 * classes):
        for x in range(start, stop, LANES):
            store(ring.cells, here + plane * ring.pitch + x, splat(0))


@inlined
def enter_row(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    pixels: Pixels,
    gaussians: Gaussians,
    state: Activations,
    tile: Tile,
    y: int,
    here: int,
) -> tuple[int, int]:
    """Price row `y` and unpack its activations.

    Returns the blocks with a pixel that may change, and those that are not one-hot at their cheapest classes.
    """
    cells, pitch, classes = ring.cells, ring.pitch, rule.classes
    awake = restless = 0
    for x in range(0, tile.blocks * LANES if rule.cost_scale or not state.labels.size else 0, RUN):
        at, first = here + LANES + x, y * pixels.width + tile.first_block * LANES + x
        planes = at + (PLANES + 2 * classes) * pitch
        start, lowest, limit = costs.price(
            pixels, gaussians, classes, first, ring.spare, cells, planes, pitch
        )
        store(cells, at + WINNER * pitch, start)
        for plane in range(planes, planes + classes * pitch, pitch):
            store(cells, plane, costs.in_neighbours(load_run(cells, plane), lowest, limit, rule.cost_scale))
    for block in range(tile.blocks):
        column = (tile.first_block + block) * LANES
        at, first = here + (block + 1) * LANES, y * pixels.width + column
        live = inside = first_lanes(pixels.width - column)
        label, slot = load(cells, at + WINNER * pitch), 0
        planes, count = at + (PLANES + 2 * classes) * pitch, pixels.height * pixels.width
        if state.labels.size:
            cheapest = label
            label, slot = load_padded(state.labels, first), state.slots[y, tile.first_block + block]
            restless |= (slot != 0 or (rule.cost_scale != 0 and bits(label != cheapest) != 0)) << block
        if wiring is not None:
            if wiring.active.size:
                live &= load_padded(wiring.active, first) > 0
            if wiring.edges.size:
                store(cells, at + HEARD * pitch, where(load_padded(wiring.edges, first) > 0, 0, 1))
            for way in range(4 if wiring.strengths.size else 0):
                strength = load_padded(wiring.strengths, way * count + first) * (1 / FULL_LINK)
                store(cells, planes + (classes + way) * pitch, strength)
        store(cells, at + LIVE * pitch, where(live, 1, 0))
        store(cells, at + WINNER * pitch, label)
        for k in range(classes):
            if slot:
                activation = load(state.soft, (slot * classes + k) * LANES)
            else:
                activation = where(inside & (label == k), 1, 0)
            store(cells, at + (PLANES + k) * pitch, activation)
            store(cells, at + (PLANES + classes + k) * pitch, activation)
        awake |= (bits(live) != 0) << block
    if wiring is not None:
        restless |= awake if wiring.votes.size else 0
    return awake, restless


@inlined
def near_borders(ring: Ring, radius: int, blocks: int, above: int, here: int) -> int:
    """The blocks that can hear a pixel whose label is not that of the one before it or the one above it."""
    stirred = 0
    for block in range(blocks):
        at = WINNER * ring.pitch + (block + 1) * LANES
        label = load(ring.cells, here + at)
        differs = (label != load(ring.cells, here + at - 1)) | (label != load(ring.cells, above + at))
        stirred |= reach(differs, radius, LANES) << block
    return stirred >> 1


@inlined
def leave_row(
    ring: Ring,
    rule: Rule,
    width: int,
    state: Activations,
    tile: Tile,
    y: int,
    here: int,
    used: np.ndarray,
    slot: int,
) -> int:
    """Write row `y`'s labels, and its activations if there is room. Returns this thread's last `slot`."""
    cells, pitch, classes = ring.cells, ring.pitch, rule.classes
    for block in range(tile.own_from, tile.own_to):
        column, at = (tile.first_block + block) * LANES, here + (block + 1) * LANES
        final = at + (PLANES + (rule.iterations & 1) * classes) * pitch
        winner = load(cells, at + WINNER * pitch)
        label, top, second = splat(0), splat(-1), splat(0)
        for k in range(classes):
            activation = load(cells, final + k * pitch)
            label = where((activation > top) | ((activation == top) & (winner == k)), k, label)
            top, second = maximum(activation, top), maximum(minimum(activation, top), second)
        label = where(load(cells, at + LIVE * pitch) > 0, label, winner)
        store_first(state.labels, y * width + column, label, width - column)

        if bits(first_lanes(width - column) & ((top != 1) | (second > 0))):
            slot += 1
            if slot % SLOTS_A_CLAIM == 1:
                slot = claim(used, SLOTS_A_CLAIM) + 1
            state.slots[y, tile.first_block + block] = slot
            for k in range(classes if slot < len(state.soft) else 0):
                store(state.soft, (slot * classes + k) * LANES, load(cells, final + k * pitch))
    return slot
