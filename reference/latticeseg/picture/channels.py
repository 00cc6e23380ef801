"""Which of an array's channels are colour, and which is alpha."""

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.declared import has_features

_LUMA = (0.299, 0.587, 0.114)


def split_alpha(values: np.ndarray, channels: int | None) -> tuple[np.ndarray, np.ndarray | None]:
    """The colour channels, and the `(H, W)` mask of visible pixels if the last channel is alpha.

    The last of 2 or 4 channels is a feature like the others, unless `channels` leaves no room for it
    or it looks like alpha. A file's own word settles the looks.
    """
    count = values.shape[2]
    if count not in (2, 4) or channels == count:
        return values, None
    if not channels and (has_features(values.dtype) or not _looks_like_alpha(values)):
        return values, None
    return values[..., :-1], values[..., -1] > 0


def _looks_like_alpha(values: np.ndarray) -> bool:
    """It is constant, or else it peaks at full scale and is mostly clear or solid."""
    last = values[..., -1]
    low, solid = last.min(), float(last.max())
    if low == solid:
        return True
    fulls = (1, 255, 65535) if values.dtype.kind == "f" else (255, 4095, 65280, 65535, 2**32 - 1)
    if solid not in fulls or low < 0 or np.nanmax(values) > solid:
        return False
    return 2 * int(np.count_nonzero((last == 0) | (last == solid))) >= last.size


def is_grey(values: np.ndarray) -> bool:
    """Whether these are three equal channels. A sample settles most colour pictures at once."""
    return values.shape[2] == 3 and all(
        (part[..., 0] == part[..., 1]).all() and (part[..., 0] == part[..., 2]).all()
        for part in (values[::16, ::16], values)
    )


def with_channels(levels: np.ndarray, channels: int) -> np.ndarray:
    """Grey as RGB, or RGB as its luma."""
    count = levels.shape[2]
    if count == channels:
        return levels
    if (count, channels) == (1, 3):
        return np.repeat(levels, 3, axis=2)
    if (count, channels) == (3, 1):
        luma = (levels @ np.array(_LUMA, np.float32))[..., None]
        return np.rint(luma).astype(np.uint8) if levels.dtype == np.uint8 else luma.clip(0, levels.max())
    raise LatticesegError(f"the image has {count} channels, not {channels}; leave channels on auto")
