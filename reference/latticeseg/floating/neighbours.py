"""Neighbour sums (Eq. 2) and their weights (Eq. 4) for one block of the ring."""

import numpy as np

from latticeseg.floating.layout import HEARD, PLANES, Ring, Rule
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import LANES, Vector, load, maximum, splat, store


@inlined
def eight_sum(cells: np.ndarray, above: int, here: int, below: int) -> Vector:
    upper = load(cells, above - 1) + load(cells, above + 1) + load(cells, above)
    lower = load(cells, below - 1) + load(cells, below + 1) + load(cells, below)
    return upper + lower + (load(cells, here - 1) + load(cells, here + 1))


@inlined
def column_sums(ring: Ring, rule: Rule, rows: np.ndarray, source: int, x: int, out: int) -> None:
    """The first half of a square's sum: down the columns of the `rows`, into planes of `spare`."""
    for k in range(rule.classes):
        column = load(ring.cells, rows[0] + source + k * ring.pitch + x)
        for row in range(1, 2 * rule.radius + 1):
            column += load(ring.cells, rows[row] + source + k * ring.pitch + x)
        store(ring.spare, out + k * ring.pitch + x, column)


@inlined
def square_sum(ring: Ring, radius: int, columns: int, centre: int) -> Vector:
    """The second half: along the column sums, less the pixel itself."""
    square = load(ring.spare, columns) - load(ring.cells, centre)
    for dx in range(1, radius + 1):
        square += load(ring.spare, columns - dx) + load(ring.spare, columns + dx)
    return square


@inlined
def walled_sums(ring: Ring, rule: Rule, rows: np.ndarray, source: int, x: int) -> None:
    """Into `spare`: sums that leave out edge pixels, and diagonal links between two of them."""
    cells, radius, heard = ring.cells, rule.radius, HEARD * ring.pitch + x
    for k in range(rule.classes):
        store(ring.spare, k * LANES, splat(0))
    for dx in range(-radius, radius + 1):
        beside = load(cells, rows[radius] + heard + dx)
        for row in range(2 * radius + 1):
            if dx == 0 and row == radius:
                continue
            # Along a row or column, one of the two flanking pixels is the neighbour itself.
            flanks = maximum(beside, load(cells, rows[row] + heard))
            link = load(cells, rows[row] + heard + dx) * flanks
            for k in range(rule.classes):
                neighbour = load(cells, rows[row] + source + k * ring.pitch + x + dx)
                store(ring.spare, k * LANES, load(ring.spare, k * LANES) + neighbour * link)


@inlined
def weighted_sums(ring: Ring, classes: int, rows: np.ndarray, source: int, x: int) -> None:
    """Into `spare`: the 8 neighbours, each times its link's strength."""
    cells, pitch, above, here, below = ring.cells, ring.pitch, rows[0] + x, rows[1] + x, rows[2] + x
    right = (PLANES + 3 * classes) * pitch
    down_left, down, down_right = right + pitch, right + 2 * pitch, right + 3 * pitch
    east, west = load(cells, here + right), load(cells, here + right - 1)
    south_west, north_east = load(cells, here + down_left), load(cells, above + down_left + 1)
    south, north = load(cells, here + down), load(cells, above + down)
    south_east, north_west = load(cells, here + down_right), load(cells, above + down_right - 1)
    for k in range(classes):
        at = source + k * pitch
        upper = load(cells, above + at - 1) * north_west + load(cells, above + at + 1) * north_east
        lower = load(cells, below + at - 1) * south_west + load(cells, below + at + 1) * south_east
        upright = load(cells, above + at) * north + load(cells, below + at) * south
        level = load(cells, here + at - 1) * west + load(cells, here + at + 1) * east
        store(ring.spare, k * LANES, upper + lower + (upright + level))


@inlined
def weigh_by_distance(sums: np.ndarray, classes: int) -> None:
    """Eq. 4 in place, less what all classes share: a step up gains the classes above, loses the rest."""
    slope = splat(0)
    for k in range(classes):
        slope += load(sums, k * LANES)
    support = splat(0)
    for k in range(classes):
        slope -= 2 * load(sums, k * LANES)
        store(sums, k * LANES, support)
        support += slope
