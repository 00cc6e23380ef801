"""The correction of uneven light, before the class costs. Shifts truncate unless a half is added."""

import dataclasses

import numpy as np

from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import GAIN_FRACTION, GROUND_FRACTION, Shading

FINE_BITS = 2
"""The fraction bits that interpolation adds to a node's."""
_STRIP_PIXELS = 1 << 15
PRODUCT_FRACTION = GROUND_FRACTION + GAIN_FRACTION + 2 * FINE_BITS


def nodes(shading: Shading) -> tuple[np.ndarray, np.ndarray]:
    """The grounds and the gains, as whole numbers."""
    grounds, gains = shading.grounds * 2**GROUND_FRACTION, shading.gains * 2**GAIN_FRACTION
    return grounds.astype(np.int32), gains.astype(np.int32)


def between(before: np.ndarray, after: np.ndarray, offset: np.ndarray, cell: int) -> np.ndarray:
    """From one node toward the next, rounded down."""
    return before + ((after - before) * offset >> cell.bit_length() - 1)


def interpolate(grid: np.ndarray, cell: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Down the columns of nodes, and then along each row."""
    grid, i, j = grid << FINE_BITS, rows // cell, columns // cell
    line = between(grid[i], grid[i + 1], rows[:, None] % cell, cell)
    return between(line[:, j], line[:, j + 1], columns % cell, cell)


def even_out(pixels: np.ndarray, shading: Shading, pixel_bits: int, top_row: int = 0) -> np.ndarray:
    """`(H, W, channels)` codes under even light. They are the frame's rows from `top_row`."""
    rows, columns = (np.arange(size, dtype=np.int32) for size in pixels.shape[:2])
    ground, gain = (
        interpolate(grid, shading.cell, rows + top_row, columns)[..., None] for grid in nodes(shading)
    )
    contrast = (pixels.astype(np.int32) << GROUND_FRACTION + FINE_BITS) - ground
    scaled = (contrast * gain + (1 << PRODUCT_FRACTION - 1)) >> PRODUCT_FRACTION
    return (scaled + shading.level).clip(0, 2**pixel_bits - 1).astype(pixels.dtype)


def correct(picture: Picture, shading: Shading) -> Picture:
    """The picture under even light."""
    codes, rows = picture.codes(), max(_STRIP_PIXELS // picture.shape[1], 1)
    strips = [
        even_out(codes[top : top + rows], shading, picture.bits, top) for top in range(0, len(codes), rows)
    ]
    return dataclasses.replace(picture, levels=np.concatenate(strips, dtype=picture.levels.dtype))
