"""Hot and dead pixels. In deep data, a single one can outweigh all the other pixels of its class."""

import numpy as np

_SAMPLE_PIXELS = 20_000
_OBJECT_PIXELS = 3
_TAIL = 0.005
_REACH = 2
"""A wild value lies this many times the bulk's span outside the bulk."""


def stray_pixels(levels: np.ndarray) -> np.ndarray | None:
    """The `(H, W)` mask of wild values in groups too small to be an object, or None if there are none."""
    pixels = levels.reshape(-1, levels.shape[2])
    # An odd stride does not keep to the same few columns of an even width.
    low, high = np.quantile(pixels[:: len(pixels) // _SAMPLE_PIXELS | 1], [_TAIL, 1 - _TAIL])
    floor, ceiling = low - _REACH * (high - low), high + _REACH * (high - low)
    if low == high or (floor <= levels.min() and levels.max() <= ceiling):
        return None

    from scipy import ndimage

    wild = ((levels < floor) | (levels > ceiling)).any(axis=2)
    groups = ndimage.label(wild, np.ones((3, 3)))[0]
    stray = wild & (np.bincount(groups.ravel()) < _OBJECT_PIXELS)[groups]
    return stray if stray.any() else None
