"""Pixels that are no part of the picture: transparent, masked, or without data."""

import dataclasses
import functools
import numbers
from typing import Any, Self

import numpy as np

from latticeseg._support.errors import LatticesegError

NO_LABEL = (255, 65_535, 2**31 - 1)
"""A pixel with no data holds the first of these that is above every label."""

_REMEMBERED_PIXELS = 2**23


@dataclasses.dataclass(frozen=True, eq=False)
class Masking:
    """What the user says has no data: the zeros of an `(H, W)` `mask`, and the value `no_data`."""

    mask: np.ndarray | None = None
    no_data: float | None = None

    def __post_init__(self) -> None:
        if self.no_data is not None and not isinstance(self.no_data, numbers.Real):
            raise LatticesegError(f"no_data must be one number, not {self.no_data!r:.40}")

    def and_without(self, hidden: np.ndarray) -> Self:
        return dataclasses.replace(self, mask=~hidden & self._kept(hidden.shape))

    def void(self, values: np.ndarray) -> np.ndarray | None:
        """The `(H, W)` mask of the pixels of `(H, W, channels)` values that this leaves out."""
        gaps = None if self.no_data is None else in_any_channel(no_data_in(values, self.no_data))
        return either(gaps, None if self.mask is None else ~self._kept(values.shape[:2]))

    def _kept(self, shape: tuple[int, ...]) -> np.ndarray:
        if self.mask is None:
            return np.ones(shape, bool)
        mask = np.ma.filled(self.mask, 0) if is_masked(self.mask) else np.asarray(self.mask)
        if mask.dtype.kind not in "buif" or mask.shape != shape:
            raise LatticesegError(
                f"mask is {mask.dtype.name} of shape {mask.shape}; give numbers of the image's shape,"
                f" {shape}, with zero where it has no data"
            )
        return (mask > 0) | (mask < 0)


UNMASKED = Masking()


def is_masked(array: Any) -> bool:
    return type(array) is not np.ndarray and np.ma.is_masked(array)  # numpy.ma is slow to import.


def either(first: np.ndarray | None, second: np.ndarray | None) -> np.ndarray | None:
    """The union of two masks, or None if it is empty."""
    union = first if second is None else second if first is None else first | second
    return union if union is not None and union.any() else None


def in_any_channel(marks: np.ndarray) -> np.ndarray:
    """`(H, W)` from `(H, W, channels)`. NumPy's own `any` is slow along a short axis."""
    return functools.reduce(np.logical_or, np.moveaxis(marks, 2, 0))


def no_data_in(values: np.ndarray, no_data: float) -> np.ndarray:
    """Which of `(H, W, channels)` values stand for no data. Where any value does, so do NaN and infinity."""
    if values.dtype.kind != "f":
        gaps = values == (int(no_data) if float(no_data).is_integer() else no_data)
    elif 0.999 < abs(float(no_data)) / float(np.finfo(values.dtype).max) < 1.001:
        # A type's limit is seldom written with all of its digits.
        gaps = values * values.dtype.type(np.sign(no_data)) >= 0.999 * np.finfo(values.dtype).max
    else:
        with np.errstate(over="ignore"):
            gaps = values == values.dtype.type(no_data)
    if no_data == 0 or values.dtype == np.uint8:
        # These are ordinary values in one channel of a colour.
        gaps &= ~in_any_channel(~gaps)[..., None]
    return gaps | ~np.isfinite(values) if values.dtype.kind == "f" else gaps


def own_masks(image: Any) -> tuple[np.ndarray | None, np.ndarray | None]:
    """A masked array's hidden pixels, and those of them that hold its `fill_value` and so have no data."""
    if not is_masked(image):
        return None, None
    values, mask, fill = np.atleast_3d(image.data), np.atleast_3d(image.mask), image.fill_value
    void = mask & (np.isnan(values) if np.isnan(fill) else values == fill)
    return in_any_channel(mask), either(in_any_channel(void), None)


def fill_hidden(values: np.ndarray, hidden: np.ndarray) -> np.ndarray:
    """Each hidden pixel takes its nearest visible one's value, so that what it held can shape nothing."""
    if hidden.all():
        return np.zeros_like(values)
    search = _remembered_nearest if hidden.size <= _REMEMBERED_PIXELS else _nearest
    targets, sources = search(np.packbits(hidden).tobytes(), hidden.shape)
    filled = np.array(values, order="C")
    pixels = filled.reshape(hidden.size, -1).view(np.dtype((np.void, filled.nbytes // hidden.size))).ravel()
    pixels[targets] = pixels[sources]
    return filled


def _nearest(packed: bytes, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The flat index of each hidden pixel, and that of its nearest visible one."""
    from scipy.ndimage import distance_transform_edt

    hidden = np.unpackbits(np.frombuffer(packed, np.uint8), count=shape[0] * shape[1]).view(bool)
    nearest = distance_transform_edt(hidden.reshape(shape), return_distances=False, return_indices=True)
    rows, columns = (along.ravel()[hidden] for along in nearest)
    return np.flatnonzero(hidden), rows * shape[1] + columns


_remembered_nearest = functools.lru_cache(1)(_nearest)
"""The search takes far longer than segmenting, and a camera's mask is the same in every frame."""


def masked_labels(
    labels: np.ndarray, hidden: np.ndarray, void: np.ndarray | None, top: int = 0
) -> np.ndarray:
    """`labels` as a masked array, whose `void` pixels hold a number above every label and above `top`."""
    highest = max(int((labels if void is None else labels * ~void).max()), top)
    blank = next((number for number in NO_LABEL if number > highest), highest + 1)
    labels = labels.astype(np.promote_types(labels.dtype, np.min_scalar_type(blank)))
    if void is not None:
        np.putmask(labels, void, blank)
    return np.ma.masked_array(labels, hidden, fill_value=blank)
