"""Wild values. In deep data, a single one can outweigh the rest of its class and take up all the levels."""

import numpy as np

from latticeseg.picture.masks import in_any_channel

_SAMPLE_PIXELS = 20_000
_OBJECT_PIXELS = 3
_FENCES = ((0.005, 2), (0.05, 256))
"""A wild value lies outside the bulk, which is all but a share at each end, by so many times its span."""
_LONE_REACH = 16


def stray_pixels(values: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """The `(H, W)` mask of hot and dead pixels and of fill values, or None if there are none.

    `low` and `high` are the least and the greatest of the `(H, W, channels)` values.
    """
    filled = _fill_values(values, low, high)
    pixels = values.reshape(-1, values.shape[2]) if filled is None else values[~filled]
    # An odd stride does not keep to the same few columns of an even width.
    sample = np.sort(pixels[:: len(pixels) // _SAMPLE_PIXELS | 1], axis=None)
    floor, ceiling = low, high
    for tail, reach in _FENCES:
        skipped = min(max(int(tail * len(sample)), (_OBJECT_PIXELS - 1) * values.shape[2]), len(sample) // 2)
        first, last = float(sample[skipped]), float(sample[-1 - skipped])
        if first < last:
            floor = max(floor, first - reach * (last - first))
            ceiling = min(ceiling, last + reach * (last - first))
    if (floor, ceiling) == (low, high):
        return filled

    from scipy import ndimage

    wild = in_any_channel((values < np.float64(floor)) | (values > np.float64(ceiling)))
    groups = ndimage.label(wild, np.ones((3, 3)))[0]
    stray = wild & (np.bincount(groups.ravel()) < _OBJECT_PIXELS)[groups]
    stray = stray if filled is None else stray | filled
    return stray if stray.any() and not stray.all() else None


def _fill_values(values: np.ndarray, low: float, high: float) -> np.ndarray | None:
    """Programs mark gaps with 1e20 or a type's limit. Beside ordinary values, no patch of them is a thing."""
    limit = np.float64(1e19 if values.dtype.kind == "f" else 2**31 - 2)
    if -limit < low and high < limit:
        return None
    filled = in_any_channel((values <= -limit) | (values >= limit))
    if filled.all():
        return None
    rest = values[~filled]
    low, high = float(rest.min()), float(rest.max())
    return filled if low < high and max(-low, high) < limit / 1000 else None


def useful_range(ordered: np.ndarray) -> tuple[float, float]:
    """The range of sorted values, with a lone value at either end, such as -9999, drawn in.

    It then still lies far from the rest, but leaves them enough levels.
    """
    low, high = float(ordered[0]), float(ordered[-1])
    above, below = np.searchsorted(ordered, ordered[0], "right"), np.searchsorted(ordered, ordered[-1])
    for rest in (ordered[above:below], ordered[above:], ordered[:below]):
        if len(rest) > len(ordered) // 10 and rest[0] < rest[-1]:
            first, last = float(rest[0]), float(rest[-1])
            reach = _LONE_REACH * (last - first)
            return max(low, first - reach), min(high, last + reach)
    return low, high
