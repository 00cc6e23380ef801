"""A pass: several iterations fused over each tile, as the hardware's stages are over a frame."""

import math

import numpy as np

from latticeseg.floating import neuron, transfer
from latticeseg.floating.layout import PLANES, Activations, Gaussians, Pixels, Ring, Rule, Tile, Wiring
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.threads import share, thread_count
from latticeseg.jit.vectors import LANES, RUN, claim

_LINE = 64
_RING_BYTES = 400_000
_MAX_BLOCKS = 56
"""With its rim, a tile's row must fit the bits of a word."""
_TILE_ROWS = 180
_SOFT_BYTES = 1 << 27
"""The most that is set aside for soft blocks before a pass has shown that it needs more."""


def most_iterations(radius: int) -> int:
    """How many iterations a pass can fuse: what is unknown beyond a tile must not cross its one-block rim."""
    return min(8, LANES // radius)


@inlined
def _sweep_tile(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    pixels: Pixels,
    gaussians: Gaussians,
    old: Activations,
    new: Activations,
    tile: Tile,
    rows: np.ndarray,
    energies: np.ndarray,
    used: np.ndarray,
    slot: int,
) -> int:
    depth, planes, pitch = ring.cells.shape
    radius, reach = rule.radius, rule.radius * rule.iterations
    end = (tile.blocks + 1) * LANES
    for entering in range(tile.top - reach, tile.bottom + reach):
        place = (entering + 2 * depth) % depth
        for iteration in range(rule.iterations + 1):
            ring.stirred[place, iteration] = 0
        inside = 0 <= entering < pixels.height
        here = place * planes * pitch
        transfer.blank(ring, rule.classes, here, end if inside else 0, end + LANES)
        if inside:
            awake, restless = transfer.enter_row(
                ring, rule, wiring, pixels, gaussians, old, tile, entering, here
            )
            above = (place - 1) % depth * planes * pitch
            borders = transfer.near_borders(ring, radius, tile.blocks, above, here)
            # A pixel at its cheapest class, with that class all around it, is settled from the start.
            ring.awake[place], ring.stirred[place, 0] = (
                awake,
                borders | restless | restless << 1 | restless >> 1,
            )

        # Each iteration trails the one before by the radius, and covers that much less of the rim.
        for iteration in range(1, rule.iterations + 1):
            y = entering - iteration * radius
            if y < max(tile.top - reach + iteration * radius, 0) or y >= pixels.height:
                continue
            place, due = (y + depth) % depth, 0
            near = (y - radius + depth) % depth
            for row in range(2 * radius + 1):
                rows[row] = near * planes * pitch
                due |= ring.stirred[near, iteration - 1]
                near = near + 1 if near + 1 < depth else 0
            # A block whose inputs did not change would stay as it is, which both its buffers already hold.
            due = ring.awake[place] & (due if rule.skip_settled else -1)
            if due:
                source = (PLANES + (~iteration & 1) * rule.classes) * pitch
                target = (PLANES + (iteration & 1) * rule.classes) * pitch
                first = y * pixels.width + tile.first_block * LANES
                neuron.find_winners(ring, rule, wiring, pixels, rows, first, source, due)
                stirred, energy = neuron.update(ring, rule, wiring, tile, rows[radius], source, target, due)
                ring.stirred[place, iteration] = stirred
                if tile.top <= y < tile.bottom:
                    energies[iteration - 1] += energy

        y = entering - reach
        if y >= tile.top:
            here = y % depth * planes * pitch
            slot = transfer.leave_row(ring, rule, pixels.width, new, tile, y, here, used, slot)
    return slot


@kernel
def _sweep_tiles(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    pixels: Pixels,
    gaussians: Gaussians,
    old: Activations,
    new: Activations,
    rows: np.ndarray,
    energies: np.ndarray,
    taken: np.ndarray,
    used: np.ndarray,
) -> None:
    down, across, _ = energies.shape
    height, blocks = new.slots.shape
    slot = 0
    while True:
        job = claim(taken, 1)
        if job >= down * across:
            return
        row, column = job // across, job % across
        left, right = column * blocks // across, (column + 1) * blocks // across
        first, last = max(left - 1, 0), min(right + 1, blocks)
        top, bottom = row * height // down, (row + 1) * height // down
        tile = Tile(top, bottom, left - first, right - first, first, last - first)
        slot = _sweep_tile(
            ring, rule, wiring, pixels, gaussians, old, new, tile, rows, energies[row, column], used, slot
        )


def aligned_zeros(*shape: int, dtype: type = np.float32) -> np.ndarray:
    """An array that begins on a cache line."""
    room = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _LINE, np.uint8)
    start = -room.ctypes.data % _LINE
    return room[start : start - _LINE].view(dtype).reshape(shape)


def sweep(
    rule: Rule, wiring: Wiring | None, pixels: Pixels, gaussians: Gaussians, old: Activations, room: int = 0
) -> tuple[Activations, list[float]]:
    """The state after `rule.iterations`, and their energies. The tiles do not depend on the threads."""
    blocks = -(-pixels.width // LANES)
    depth, planes = (rule.iterations + 1) * rule.radius + 1, PLANES + 3 * rule.classes
    planes += 4 if wiring is not None and wiring.strengths.size else 0
    widest = min(max(_RING_BYTES // (depth * planes * LANES * 4), 12), _MAX_BLOCKS)
    down, across = -(-pixels.height // _TILE_ROWS), -(-blocks // widest)
    # Pricing goes by runs, and so overshoots.
    # An odd count of cache lines keeps the planes out of each other's cache sets.
    pitch = (-(-blocks // across) + 3 + RUN // LANES | 1) * LANES

    # Pages of `soft` that no block needs are never touched, and take no memory.
    room = max(room, _SOFT_BYTES // (rule.classes * LANES * 4), len(old.soft))
    slots = min(pixels.height * blocks, room) + thread_count() * transfer.SLOTS_A_CLAIM + 1
    new = Activations(
        np.empty((pixels.height, pixels.width), np.uint8),
        np.zeros((pixels.height, blocks), np.int32),
        np.empty((slots, rule.classes, LANES), np.float32),
    )
    energies = np.zeros((down, across, LANES))
    taken, used = np.zeros(1, np.intp), np.zeros(1, np.intp)

    def work() -> None:
        spare = aligned_zeros(max(rule.classes * (LANES + pitch), 2 * pixels.channels * RUN))
        stirred = np.zeros((depth, rule.iterations + 1), np.intp)
        ring = Ring(aligned_zeros(depth, planes, pitch), spare, stirred, np.zeros(depth, np.intp), pitch)
        rows = np.zeros(2 * rule.radius + 1, np.intp)
        _sweep_tiles(ring, rule, wiring, pixels, gaussians, old, new, rows, energies, taken, used)

    share(work, down * across)
    if used[0] >= slots:
        return sweep(rule, wiring, pixels, gaussians, old, room=pixels.height * blocks)
    return new, energies.sum(axis=(0, 1))[: rule.iterations].tolist()
