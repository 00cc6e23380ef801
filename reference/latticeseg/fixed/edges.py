"""The on-chip edge detector."""

import numpy as np

from latticeseg.fixed.words import word_for


def sobel_edges(pixels: np.ndarray, threshold: int) -> np.ndarray:
    """Where |gx| + |gy| of the summed channels reaches `threshold`. The image's rim has no edges."""
    brightness = np.zeros(pixels.shape[:2], word_for(8 * pixels.shape[2] * int(pixels.max())))
    for channel in np.moveaxis(pixels, 2, 0):
        brightness += channel.astype(brightness.dtype)
    down = brightness[:-2] + 2 * brightness[1:-1] + brightness[2:]
    across = brightness[:, :-2] + 2 * brightness[:, 1:-1] + brightness[:, 2:]
    edges = np.zeros(brightness.shape, bool)
    edges[1:-1, 1:-1] = np.abs(down[:, 2:] - down[:, :-2]) + np.abs(across[2:] - across[:-2]) >= threshold
    return edges
