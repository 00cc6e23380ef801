"""The correction of uneven light, before the class costs. Shifts truncate unless a half is added."""

import dataclasses
import functools
from typing import Self

import numpy as np

from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import (
    GAIN_FRACTION,
    GROUND_FRACTION,
    LEAST_CELL,
    Shading,
    cell_of,
    grid_shape,
)

FINE_BITS = 2
"""The fraction bits that interpolation adds to a node's."""
ROW_SHARE_BITS = 5
"""How finely a row's place in its cell is known. Each bit costs the gateware four adders."""
PRODUCT_FRACTION = GROUND_FRACTION + GAIN_FRACTION + 2 * FINE_BITS
_STRIP_PIXELS = 1 << 15


@dataclasses.dataclass(frozen=True, eq=False)
class Grid:
    """A field as the hardware holds it, in whole numbers. Past its last node, that node holds."""

    grounds: np.ndarray
    gains: np.ndarray
    level: int
    cell_bits: int

    @classmethod
    def of(cls, shading: Shading | None) -> Self:
        """With no field, one node that changes nothing."""
        if shading is None:
            return cls(
                np.zeros((1, 1), int), np.full((1, 1), 2**GAIN_FRACTION), 0, LEAST_CELL.bit_length() - 1
            )
        grounds, gains = shading.grounds * 2**GROUND_FRACTION, shading.gains * 2**GAIN_FRACTION
        return cls(grounds.astype(int), gains.astype(int), shading.level, shading.cell.bit_length() - 1)


def between(before: np.ndarray, after: np.ndarray, share: np.ndarray, bits: int) -> np.ndarray:
    """`share / 2**bits` of the way from one node to the next, rounded down."""
    return before + ((after - before) * share >> bits)


def interpolate(nodes: np.ndarray, cell_bits: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Down the columns of nodes, and then along each row."""
    nodes = nodes.astype(np.int32) << FINE_BITS
    (i, down), (j, across) = (np.divmod(places, 1 << cell_bits) for places in (rows, columns))
    top, bottom = (nodes.take(row, axis=0, mode="clip") for row in (i, i + 1))
    line = between(top, bottom, down[:, None] << ROW_SHARE_BITS >> cell_bits, ROW_SHARE_BITS)
    left, right = (line.take(column, axis=1, mode="clip") for column in (j, j + 1))
    return between(left, right, across, cell_bits)


def even_out(pixels: np.ndarray, grid: Grid, pixel_bits: int, top_row: int = 0) -> np.ndarray:
    """`(H, W, channels)` codes under even light. They are the frame's rows from `top_row`."""
    rows, columns = (np.arange(size, dtype=np.int32) for size in pixels.shape[:2])
    ground, gain = (
        interpolate(nodes, grid.cell_bits, rows + top_row, columns)[..., None]
        for nodes in (grid.grounds, grid.gains)
    )
    contrast = (pixels.astype(np.int32) << GROUND_FRACTION + FINE_BITS) - ground
    scaled = (contrast * gain + (1 << PRODUCT_FRACTION - 1)) >> PRODUCT_FRACTION
    return (scaled + grid.level).clip(0, 2**pixel_bits - 1).astype(pixels.dtype)


def correct(picture: Picture, shading: Shading) -> Picture:
    """The picture under even light."""
    codes, rows, grid = picture.codes(), max(_STRIP_PIXELS // picture.shape[1], 1), Grid.of(shading)
    strips = [
        even_out(codes[top : top + rows], grid, picture.bits, top) for top in range(0, len(codes), rows)
    ]
    return dataclasses.replace(picture, levels=np.concatenate(strips, dtype=picture.levels.dtype))


def stretched(shading: Shading, shape: tuple[int, int], pixel_bits: int) -> Shading:
    """The field of the same view in a picture of another size."""
    if shape == shading.shape:
        return shading
    cell, grids = cell_of(shape), np.stack([shading.grounds, shading.gains])
    for axis, count, new, old in zip((1, 2), grid_shape(shape, cell), shape, shading.shape, strict=True):
        known, wanted = np.arange(grids.shape[axis]) * shading.cell / old, np.arange(count) * cell / new
        grids = np.apply_along_axis(functools.partial(np.interp, wanted, known), axis, grids)
    found = Shading.rounded(shape, grids[0], grids[1], shading.level, 2**pixel_bits - 1)
    return dataclasses.replace(found, scene=shading.scene)
