"""An image in the one form that the engines take."""

import dataclasses
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.channels import fill_hidden, is_grey, split_alpha, with_channels
from latticeseg.picture.outliers import stray_pixels
from latticeseg.picture.scale import Scale, choose_scale

MAX_PIXELS = 2**28
MAX_CHANNELS = 256
MAX_VALUES = 2**31


@dataclasses.dataclass(frozen=True, eq=False)
class Picture:
    """`levels` is `(H, W, channels)`, C-ordered, from 0 to `2**bits - 1`: uint8, or else float32."""

    levels: np.ndarray
    bits: int = 8
    variance_floor: float = 1.0
    """The least variance of a class, in levels squared."""
    opaque: np.ndarray | None = None
    """`(H, W)` mask of the pixels that may shape the classes, or None for all."""
    scale: Scale = dataclasses.field(default_factory=Scale)
    """How the image's values became levels."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.levels.shape[0], self.levels.shape[1]

    @property
    def channels(self) -> int:
        return self.levels.shape[2]

    def codes(self) -> np.ndarray:
        """The whole numbers that the fixed engine and the hardware take."""
        return self.levels if self.levels.dtype == np.uint8 else np.rint(self.levels).astype(np.uint16)

    def rgb(self) -> np.ndarray:
        """`(H, W, 3)` uint8, for display. Deep data is stretched; features show their first channels."""
        shown = self.levels[..., :3] if self.channels >= 3 else self.levels[..., :1]
        if shown.dtype != np.uint8:
            shown = Scale().stretched(float(shown.min()), float(shown.max()), 8).levels(shown)
        return np.ascontiguousarray(with_channels(shown, 3))


def check_size(height: int, width: int, channels: int = 1) -> None:
    """Refuse an image past the limits, which a file's header gives before anything is decoded."""
    if height * width > MAX_PIXELS or height * width * channels > MAX_VALUES:
        raise LatticesegError(
            f"{width}×{height} pixels of {channels} channel(s) is past the limit of {MAX_PIXELS:,} pixels"
            f" and {MAX_VALUES:,} values; crop or shrink the image"
        )


def prepare(
    image: Any,
    bits: int | None = None,
    channels: int | None = None,
    model_channels: int | None = None,
    model_scale: Scale | None = None,
) -> Picture:
    """The picture of an `(H, W)` or `(H, W, channels)` array, which is never changed.

    `bits` and `channels` are None to follow a class model, or else the data. Alpha, or the mask of a masked
    array, hides pixels from the class fit; so does being one of the hot and dead pixels of deep data.
    """
    wanted = channels or model_channels
    values, opaque = visible_values(image, wanted)
    if wanted != 3 and is_grey(values):
        values = values[..., :1]
    if model_channels and not channels and values.shape[2] != wanted and (values.shape[2], wanted) != (1, 3):
        raise LatticesegError(
            f"the class model has {wanted} channel(s) and the image has {values.shape[2]};"
            " fit a model to images like this one, or set channels to the model's"
        )
    scale = choose_scale(values, bits, model_scale)
    levels = with_channels(scale.levels(values), wanted or values.shape[2])
    if scale.bits > 8 and (stray := stray_pixels(levels)) is not None:
        counted = ~stray if opaque is None else opaque & ~stray
        opaque = counted if counted.any() else opaque
    return Picture(levels, scale.bits, scale.resolution**2, opaque, scale)


def visible_values(image: Any, channels: int | None) -> tuple[np.ndarray, np.ndarray | None]:
    """An image's `(H, W, channels)` values less any alpha, and its mask of visible pixels if some are not."""
    values, visible = split_alpha(_checked(image, channels), channels)
    if type(image) is not np.ndarray and np.ma.is_masked(image):  # numpy.ma is slow to import.
        unmasked = np.asarray(~np.atleast_3d(image.mask).any(axis=2))
        visible = unmasked if visible is None else visible & unmasked
    if visible is None or visible.all() or not visible.any():
        return values, None
    return fill_hidden(values, visible), visible


def _checked(image: Any, channels: int | None) -> np.ndarray:
    """`image` as `(H, W, channels)` real numbers in native byte order."""
    try:
        values = np.asarray(image)
    except ValueError:
        raise LatticesegError("the image's rows differ in length; pass a rectangular array") from None
    if values.dtype.kind not in "buif":
        raise LatticesegError(f"an image holds real numbers, not {values.dtype.name}; pass a numeric array")
    if values.ndim not in (2, 3) or values.size == 0:
        raise LatticesegError(f"an image has the shape (H, W) or (H, W, channels), not {values.shape}")
    values = np.atleast_3d(values)
    height, width, count = values.shape
    if count > MAX_CHANNELS or (height <= 4 and min(width, count) > 16 and channels != count):
        raise LatticesegError(
            f"shape {values.shape} would be {count} channels; put the channels (at most {MAX_CHANNELS}) last"
        )
    check_size(height, width, count)
    if values.dtype == bool:
        return np.where(values, np.uint8(255), np.uint8(0))
    return values.astype(values.dtype.newbyteorder("="), copy=False)
