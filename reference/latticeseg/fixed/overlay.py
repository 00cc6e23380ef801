"""The picture that a core with an overlay sends: its input, tinted by its labels."""

import numpy as np

OPAQUE = 4
"""An opacity is in quarters. More than this counts as this."""
HALF_OPAQUE = OPAQUE // 2
OPACITY_BITS = OPAQUE.bit_length()


def tinted(pixels: np.ndarray, pixel_bits: int, colours: np.ndarray, opacities: np.ndarray) -> np.ndarray:
    """`(H, W, 3)` uint8, from `(H, W, channels)` pixels, and the colour and opacity of each one's label."""
    picture, opacity = pixels >> pixel_bits - 8, np.minimum(opacities, OPAQUE).astype(np.uint16)[:, :, None]
    return ((opacity * colours + (OPAQUE - opacity) * picture) // OPAQUE).astype(np.uint8)
