"""Samples of a picture with a third of its noise: the means of 3×3 pixels."""

import numpy as np

from latticeseg.floating.costs import load_levels
from latticeseg.floating.layout import Pixels, pixels_of
from latticeseg.jit.compiler import kernel
from latticeseg.jit.vectors import LANES, prefetch, splat, store
from latticeseg.picture.picture import Picture

_LOOKAHEAD = 12


@kernel
def _sample(pixels: Pixels, rows: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Fill `(2, samples, channels)`. Channels take the lanes; the next sample overwrites spare ones."""
    channels, line = pixels.channels, pixels.width * pixels.channels
    for sample in range(len(rows)):
        coming = min(sample + _LOOKAHEAD, len(rows) - 1)
        for dy in range(-1, 2):
            prefetch(pixels.narrow, (rows[coming] + dy) * line + columns[coming] * channels)
        y, x = rows[sample], columns[sample]
        left, right = max(x - 1, 0) * channels, min(x + 1, pixels.width - 1) * channels
        for channel in range(0, channels, LANES):
            box = splat(0)
            for dy in range(-1, 2):
                at = min(max(y + dy, 0), pixels.height - 1) * line + channel
                box += load_levels(pixels, at + left) + load_levels(pixels, at + right)
                box += load_levels(pixels, at + x * channels)
            store(out, sample * channels + channel, box / 9)
            centre = load_levels(pixels, y * line + x * channels + channel)
            store(out, out.size // 2 + sample * channels + channel, centre)


def sample_boxes(picture: Picture, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The means around these pixels, and the pixels themselves: both `(channels, samples)` float32."""
    out = np.empty((2, len(rows) + LANES, picture.channels), np.float32)
    _sample(pixels_of(picture.levels), rows, columns, out)
    boxes, centres = out[:, :-LANES].swapaxes(1, 2).copy()
    return boxes, centres
