"""What the samples of a TIFF page mean: grey, colours, inks, indices, alpha or no data."""

import dataclasses
from typing import Any

import numpy as np

from latticeseg.picture.declared import declaring
from latticeseg.picture.page import Page, with_alpha

NO_DATA_TAG = 42113
"""GDAL's."""
_MULTI_INK = 2


def _name(value: Any) -> str:
    return getattr(value, "name", "")


def is_understood(key: Any) -> bool:
    """Other colour spaces are left to Pillow. tifffile gives a JPEG's YCbCr as RGB."""
    coding, compression = _name(key.photometric), _name(key.compression)
    return compression != "OJPEG" and coding != "CIELAB" and (coding != "YCBCR" or compression == "JPEG")


def page_of(values: np.ndarray, key: Any, as_samples: bool, features: bool, mask: np.ndarray | None) -> Page:
    """The upright page of `(H, W, n)` values under the tags of `key`. Unless `as_samples`, all are grey."""
    bits, extras = int(np.max(key.bitspersample)), list(map(_name, key.extrasamples))
    alpha = next((at - len(extras) for at, name in enumerate(extras) if name.endswith("ALPHA")), None)
    if as_samples:
        page = _of_samples(values, key, bits, extras, alpha)
    else:
        page = with_alpha(values, None)
        # tifffile calls any fourth channel alpha unless it is told not to, so only its looks can decide.
        features = features and alpha is None
    page = dataclasses.replace(
        page,
        values=declaring(page.values, features=features, bits=bits if page.palette is None else None),
        alpha=page.alpha if mask is None else mask,
        no_data=_no_data(key),
    )
    return page.oriented(key.tags.valueof("Orientation"))


def _of_samples(values: np.ndarray, key: Any, bits: int, extras: list[str], alpha: int | None) -> Page:
    coding, kind = _name(key.photometric), values.dtype.kind
    white = 1 if kind == "f" else 2 ** (bits - (kind == "i")) - 1
    if coding == "PALETTE" and key.colormap is not None:
        indices = values[..., 0].astype(np.uint8 if bits <= 8 else values.dtype)
        return Page(indices, None if alpha is None else values[..., alpha], _palette(key.colormap.T, bits))
    if 1 < bits < 8 and kind == "u" and isinstance(key.bitspersample, int):
        values, white = np.rint(values * (255 / white)).astype(np.uint8), 255
    elif not isinstance(key.bitspersample, int):
        white = 255
    if coding == "RGB" and values.shape[2] == 4 and alpha is None and (values[..., 3] == white).all():
        return Page(values[..., :3])  # RGBX
    page = with_alpha(values, alpha, solid=white if "ASSOCALPHA" in extras else None)
    if coding == "MINISWHITE":
        return Page(
            white - page.values if kind in "uf" else ~page.values,
            page.alpha,
            negated=kind == "b" and key.is_shaped,
        )
    inks = values.shape[2] - len(extras)
    if coding == "SEPARATED" and inks == 4 and key.tags.valueof("InkSet") != _MULTI_INK:
        light = white - page.values[..., :4].astype(np.float32)
        rgb = light[..., :3] * (light[..., 3:] / white)
        rgb = (rgb if kind == "f" else np.rint(rgb)).astype(values.dtype)
        return Page(np.dstack([rgb, page.values[..., 4:]]), page.alpha)
    return page


def _palette(colours: np.ndarray, bits: int) -> np.ndarray:
    """A colour map has 16 bits, but some programs fill only the low byte."""
    if colours.max() < 256:
        return colours.astype(np.uint8)
    is_deep = bits > 8 and (colours % 257).any() and (colours % 256).any()
    return colours if is_deep else (colours >> 8).astype(np.uint8)


def _no_data(key: Any) -> float | None:
    """The tag is text, in the writer's own locale."""
    text = str(key.tags.valueof(NO_DATA_TAG, "")).strip().replace(",", ".")
    return (
        None
        if not text
        else int(text)
        if text.lstrip("-").isdecimal()
        else float("nan" if "#" in text else text)
    )
