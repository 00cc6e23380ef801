"""A pass over `Halves`: that of `sweep`, with runs for its blocks."""

import numpy as np

from latticeseg.floating import halves
from latticeseg.floating.halves import PLANES
from latticeseg.floating.halves_family import column_room, put_votes
from latticeseg.floating.layout import Gaussians, Halves, Pixels, Relatives, Ring, Rule, Tile, Wiring, frozen
from latticeseg.floating.sweep import aligned_zeros
from latticeseg.jit.compiler import kernel
from latticeseg.jit.threads import share, thread_count
from latticeseg.jit.vectors import RUN, claim, splat_bytes, store

MOST_ITERATIONS = 8
_RING_BYTES = 700_000
_MAX_RUNS = 56
_TILE_ROWS = (128, 512)
"""The least and the most. The sums are exact, so the tiles may follow the threads."""


@kernel
def _sweep_tiles(
    ring: Ring,
    rule: Rule,
    wiring: Wiring | None,
    family: Relatives | None,
    pixels: Pixels,
    gaussians: Gaussians,
    old: Halves,
    new: Halves,
    rows: np.ndarray,
    walls: np.ndarray,
    planar: np.ndarray,
    floats: np.ndarray,
    columns: np.ndarray,
    span: int,
    energies: np.ndarray,
    taken: np.ndarray,
) -> None:
    """Every tile computes `span` runs, so the zeros at the ends of the ring's rows stay."""
    (down, across, _), (depth, planes, pitch) = energies.shape, ring.cells.shape
    radius, reach, runs = rule.radius, rule.radius * rule.iterations, (pixels.width + RUN - 1) // RUN
    while True:
        job = claim(taken, 1)
        if job >= down * across:
            return
        row, column = job // across, job % across
        left, right = column * runs // across, (column + 1) * runs // across
        first = min(max(left - 1, 0), runs - span)
        top, bottom = row * pixels.height // down, (row + 1) * pixels.height // down
        tile = Tile(top, bottom, left - first, right - first, first, span)
        for entering in range(max(top - reach, -radius), bottom + reach):
            place = (entering + depth) % depth
            here = place * planes * pitch
            for iteration in range(rule.iterations + 1):
                ring.stirred[place, iteration] = 0 if iteration else -1
            if 0 <= entering < pixels.height:
                ring.awake[place], walls[place] = halves.enter_row(
                    ring, rule, wiring, pixels, gaussians, old, tile, entering, here, planar, floats
                )
                if family is not None:
                    fresh, votes = (
                        entering == max(top - reach, 0),
                        ring.cells[place][PLANES + 2 * rule.classes :],
                    )
                    put_votes(family, columns, entering, fresh, first * RUN, (first + span) * RUN, votes)
            elif entering < pixels.height + radius:
                for x in range(PLANES * pitch, (PLANES + 2 * rule.classes) * pitch, RUN):
                    store(ring.cells, here + x, splat_bytes(0))

            for iteration in range(1, rule.iterations + 1):
                y = entering - iteration * radius
                place = place - radius + (depth if place < radius else 0)
                if y < max(top - reach + iteration * radius, 0) or y >= pixels.height:
                    continue
                near, due, walled = place - radius + (depth if place < radius else 0), 0, 0
                for index in range(2 * radius + 1):
                    rows[index] = near * planes * pitch
                    due, walled = due | ring.stirred[near, iteration - 1], walled | walls[near]
                    near = near + 1 if near + 1 < depth else 0
                due = ring.awake[place] & (due if rule.skip_settled else -1)
                source = (PLANES + (~iteration & 1) * rule.classes) * pitch
                target = (PLANES + (iteration & 1) * rule.classes) * pitch
                stirred, energy = halves.iterate(ring, rule, wiring, tile, rows, source, target, due, walled)
                ring.stirred[place, iteration] = stirred
                if top <= y < bottom:
                    energies[row, column, iteration - 1] += energy

            if entering - reach >= top:
                halves.leave_row(ring, pixels.width, new, tile, entering - reach, place * planes * pitch)


def sweep_halves(
    rule: Rule,
    wiring: Wiring | None,
    family: Relatives | None,
    pixels: Pixels,
    gaussians: Gaussians,
    old: Halves,
) -> tuple[Halves, list[float]]:
    """The state after `rule.iterations`, and their energies."""
    if 2 * pixels.width < RUN < pixels.height:
        return _sweep_sideways(rule, wiring, family, pixels, gaussians, old)
    runs = -(-pixels.width // RUN)
    depth = (rule.iterations + 1) * rule.radius + 1
    planes = PLANES + rule.classes * (4 if rule.cost_scale else 3 if family else 2)
    widest = min(max(_RING_BYTES // (depth * planes * RUN), 15), _MAX_RUNS)
    tallest = min(max(-(-pixels.height // (2 * thread_count())), _TILE_ROWS[0]), _TILE_ROWS[1])
    down, across = -(-pixels.height // tallest), -(-runs // widest)
    span = min(-(-runs // across) + min(across - 1, 2), runs)
    # An odd count of cache lines keeps the planes out of each other's cache sets.
    pitch = (span + 2 | 1) * RUN

    new = Halves(*(np.empty((pixels.height, pixels.width), np.uint8) for _ in Halves._fields))
    old = Halves(*(frozen(plane, np.uint8) for plane in old))
    energies, taken = np.zeros((down, across, 16), np.intp), np.zeros(1, np.intp)

    def work() -> None:
        cells, floats = aligned_zeros(depth + 1, planes, pitch, dtype=np.int8), rule.classes * RUN
        stirred = np.zeros((depth, rule.iterations + 1), np.intp)
        ring = Ring(cells[:depth], cells[depth].reshape(-1), stirred, np.zeros(depth, np.intp), pitch)
        rows, room = np.zeros(2 * rule.radius + 1, np.intp), aligned_zeros(floats + 2 * pixels.channels * RUN)
        columns = column_room(rule.classes if family else 0, pixels.width)
        spares = rows, np.zeros(depth, np.intp), room[floats:], room, columns
        _sweep_tiles(ring, rule, wiring, family, pixels, gaussians, old, new, *spares, span, energies, taken)

    share(work, down * across)
    return new, (energies.sum(axis=(0, 1))[: rule.iterations] / 4).tolist()


def _sweep_sideways(
    rule: Rule,
    wiring: Wiring | None,
    family: Relatives | None,
    pixels: Pixels,
    gaussians: Gaussians,
    old: Halves,
) -> tuple[Halves, list[float]]:
    """A thin image would leave most lanes idle, and the rule is the same down as across."""
    height, width = pixels.height, pixels.width

    def turned(planes: np.ndarray, channels: int = 1) -> np.ndarray:
        return frozen(planes.reshape(-1, height, width, channels or 1).swapaxes(1, 2), planes.dtype.type)

    def turned_level(level: Halves, size: np.ndarray) -> Halves:
        return Halves(*(plane.reshape(size).T for plane in level))

    levels = turned(pixels.narrow, pixels.channels), turned(pixels.wide, pixels.channels)
    new, energies = sweep_halves(
        rule,
        wiring and Wiring(*map(turned, wiring)),
        family and Relatives.of(*map(turned_level, family[:2], family.sizes)),
        Pixels(*levels, width, height, pixels.channels),
        gaussians._replace(given=turned(gaussians.given)),
        Halves(*map(turned, old)),
    )
    return Halves(*(np.ascontiguousarray(plane.T) for plane in new)), energies
