"""The picture that a core with an overlay sends: its input, tinted by its labels."""

from collections.abc import Sequence

import numpy as np

from latticeseg.palette import PALETTE

OPAQUE = 4
"""A tint's opacity is in quarters."""


def default_tints(numbers: Sequence[int]) -> np.ndarray:
    """A row of red, green, blue and opacity for each label: the palette's colour, half seen through."""
    return np.column_stack([PALETTE[list(numbers)].astype(int), np.full(len(numbers), OPAQUE // 2)])


def tinted(pixels: np.ndarray, labels: np.ndarray, tints: np.ndarray, pixel_bits: int) -> np.ndarray:
    """`(H, W, 3)` uint8, from `(H, W, channels)` pixels and the row of `tints` that each label picks."""
    picture, tint = pixels >> pixel_bits - 8, tints.astype(np.uint16)[labels]
    colour, opacity = tint[:, :, :3], np.minimum(tint[:, :, 3:], OPAQUE)
    return ((opacity * colour + (OPAQUE - opacity) * picture) // OPAQUE).astype(np.uint8)
