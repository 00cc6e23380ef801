"""An image in the one form that the engines take."""

import dataclasses
import math
import sys
from typing import Any, Self

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.channels import is_grey, split_alpha, with_channels
from latticeseg.picture.declared import declared_bits, has_features
from latticeseg.picture.masks import UNMASKED, Masking, either, fill_hidden, own_masks
from latticeseg.picture.outliers import stray_pixels
from latticeseg.picture.page import pillow_page
from latticeseg.picture.pixel_formats import decode, encode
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
    values: np.ndarray | None = None
    """The image's own `(H, W, channels)` values. A hidden pixel has those of the nearest visible one."""
    hidden: np.ndarray | None = None
    """`(H, W)` mask of the pixels that are transparent, masked or `void`, or None if there are none."""
    void: np.ndarray | None = None
    """`(H, W)` mask of the hidden pixels that have no data, and so get no label."""
    pixel_format: str = "native"
    """What the levels have passed through."""

    @property
    def shape(self) -> tuple[int, int]:
        return self.levels.shape[0], self.levels.shape[1]

    @property
    def channels(self) -> int:
        return self.levels.shape[2]

    def in_scale(self, scale: Scale) -> Self:
        """The same values in other levels."""
        assert self.values is not None
        levels = with_channels(scale.levels(self.values), self.channels)
        return dataclasses.replace(
            self, levels=levels, bits=scale.bits, variance_floor=scale.resolution**2, scale=scale
        ).through(self.pixel_format)

    def through(self, pixel_format: str) -> Self:
        """What a core makes of this 8-bit picture when it comes in that format."""
        if pixel_format == "native":
            return self
        levels = decode(encode(self.codes().astype(np.uint8), pixel_format), pixel_format, self.channels)
        return dataclasses.replace(self, levels=levels, pixel_format=pixel_format)

    def sent(self) -> np.ndarray:
        """The codes to send to a core: those from before the pixel format, which packs them again."""
        if self.pixel_format == "native":
            return self.codes()
        return dataclasses.replace(self, pixel_format="native").in_scale(self.scale).codes()

    def tame_values(self) -> np.ndarray:
        """What the levels stand for: the image's own values where they saturate, unless those are wild."""
        if self.values is None or self.values.shape != self.levels.shape:
            return self.scale.values(self.levels)
        if self.opaque is None or self.values.dtype == np.uint8:
            return self.values
        return np.where(self.opaque[..., None], self.values, self.scale.values(self.levels))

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
    if channels > MAX_CHANNELS:
        raise LatticesegError(
            f"shape {height, width, channels} would be {channels} channels; put the channels (at most"
            f" {MAX_CHANNELS}) last, or save a volume as a TIFF stack"
        )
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
    masking: Masking = UNMASKED,
) -> Picture:
    """The picture of an `(H, W)` or `(H, W, channels)` array or a Pillow image, which is never changed.

    `bits` and `channels` are None to follow a class model, or else the data. Hidden pixels do not shape the
    classes, nor do the hot and dead pixels of deep data.
    """
    wanted = channels or model_channels
    values, hidden, void = visible_values(image, channels, masking, model_channels)
    if wanted != 3 and is_grey(values):
        values = values[..., :1]
    if model_channels and not channels and values.shape[2] != wanted and (values.shape[2], wanted) != (1, 3):
        raise LatticesegError(
            f"the class model has {wanted} channel(s) and the image has {values.shape[2]};"
            " fit a model to images like this one, or set channels to the model's"
        )
    stray = None if values.dtype == np.uint8 else stray_pixels(values, *finite_range(values))
    if model_scale is None:
        scale = choose_scale(values, bits, stray)
    else:
        scale = _in_units(model_scale.at_depth(bits), values, bits)
        if not (hidden is not None and hidden.all()):
            _check_units(values, scale, model_scale)
    if stray is not None and scale.bits == 8:
        # An 8-bit picture is the same however it was stored.
        stray &= ((values < np.float64(scale.offset - scale.step)) | (values > scale.end + scale.step)).any(2)
    idle = either(hidden, stray)
    opaque = None if idle is None or idle.all() else ~idle
    levels = with_channels(scale.levels(values), wanted or values.shape[2])
    return Picture(levels, scale.bits, scale.resolution**2, opaque, scale, values, hidden, void)


def prepare_flat(flat: Any, picture: Picture, masking: Masking = UNMASKED) -> tuple[Picture, Picture]:
    """`flat` and `picture` in one scale, since the empty scene may be brighter or darker than the image."""
    empty, scale = prepare(flat, None, picture.channels, masking=masking), picture.scale
    assert empty.values is not None
    own = _in_units(scale, empty.values, scale.bits)
    # The mean of several frames is a float in their units.
    ratio = 1 if _misfit(empty.values, own, scale) else scale.step / own.step
    empty = dataclasses.replace(
        empty, values=empty.values if ratio == 1 else empty.values * np.float64(ratio)
    )
    if scale.kind != "byte":
        assert empty.values is not None
        scale = scale.holding(*finite_range(empty.values[... if empty.opaque is None else empty.opaque]))
    return empty.in_scale(scale), picture if scale == picture.scale else picture.in_scale(scale)


def _in_units(scale: Scale, values: np.ndarray, bits: int | None) -> Scale:
    """A model's scale for the type of `values`. A core deeper than a byte says how deep its sensor is."""
    depth = bits or (scale.bits if scale.kind == "byte" else 8)
    return scale.for_type(values.dtype, declared_bits(values.dtype) or (depth if depth > 8 else None))


def _misfit(values: np.ndarray, scale: Scale, model_scale: Scale) -> str | None:
    """What shows that values of another type than a model's are not in the units that `scale` assumes."""
    if scale.kind in (model_scale.kind, "byte"):
        return None
    sample = values[:: len(values) // 64 + 1]
    high = float(np.quantile(sample, 0.99, method="lower"))
    if model_scale.is_relative and high > 2 * scale.white:
        return f"values of up to {scale.white:g} in {values.dtype.name}, and the image's reach {high:g}"
    if scale.kind == "float" and not model_scale.is_relative and 0 < high <= 1 and (sample % 1).any():
        return f"values of up to {scale.end:g}, and the image's are fractions of 1"
    return None


def _check_units(values: np.ndarray, scale: Scale, model_scale: Scale) -> None:
    if misfit := _misfit(values, scale, model_scale):
        fitted = {"byte": "uint8", "integer": "whole numbers", "float": "floats"}[model_scale.kind]
        raise LatticesegError(
            f"the class model is for {fitted}, so it takes {misfit}; convert the image to the model's type"
        )


def finite_range(values: np.ndarray) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if not (math.isfinite(low) and math.isfinite(high)):
        raise LatticesegError(
            "the image holds NaN or infinite values; replace them, or leave them out with no_data nan"
        )
    return low, high


def visible_values(
    image: Any, channels: int | None, masking: Masking = UNMASKED, model_channels: int | None = None
) -> tuple[np.ndarray, np.ndarray | None, np.ndarray | None]:
    """An image's `(H, W, channels)` values less any alpha, and its `Picture.hidden` and `Picture.void`."""
    if (pillow := sys.modules.get("PIL.Image")) and isinstance(image, pillow.Image):
        check_size(image.height, image.width)
        image = pillow_page(image).colours()
    values = _checked(image, channels or model_channels)
    values, solid = split_alpha(values, channels or (None if has_features(values.dtype) else model_channels))
    hidden, void = own_masks(image)
    void = either(void, masking.void(values))
    hidden = either(either(hidden, void), ~solid if solid is not None and solid.any() else None)
    if values.dtype == bool:
        values = np.where(values, np.uint8(255), np.uint8(0))
    return values if hidden is None else fill_hidden(values, hidden), hidden, void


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
    check_size(height, width, count)
    if channels != count and not has_features(values.dtype) and _is_volume(height, width, count):
        raise LatticesegError(
            f"shape {values.shape} looks like a volume, or like channels that come first; segment each slice,"
            f" put the channels last, or set channels to {count} if that is what they are"
        )
    return values if values.dtype.isnative else values.astype(values.dtype.newbyteorder("="))


def _is_volume(height: int, width: int, count: int) -> bool:
    """Whether the last two sides make a likelier picture than the first two."""

    def oblong(first: int, second: int) -> float:
        return max(first, second) / min(first, second)

    return min(width, count) > 16 and (
        width == count or oblong(height, width) > 1.1 * oblong(width, count) or height <= 4
    )
