"""A picture as a file or Pillow holds it, and the array that it stands for."""

import dataclasses
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from latticeseg.picture.masks import no_data_in


@dataclasses.dataclass(frozen=True, eq=False)
class Page:
    """One picture. With a `palette` of RGB rows, `values` are indices into it."""

    values: np.ndarray
    alpha: np.ndarray | None = None
    palette: np.ndarray | None = None
    no_data: float | None = None
    lossy: bool = False
    negated: bool = False
    """Whether this shows a boolean array that was saved with true as black."""

    def oriented(self, orientation: object) -> "Page":
        """Turned as the EXIF and TIFF orientation tag says."""

        def turn(plane: np.ndarray) -> np.ndarray:
            plane = plane.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else plane
            plane = plane[::-1] if orientation in (3, 4, 7, 8) else plane
            return np.ascontiguousarray(plane[:, ::-1] if orientation in (2, 3, 6, 7) else plane)

        alpha = None if self.alpha is None else turn(self.alpha)
        return dataclasses.replace(self, values=turn(self.values), alpha=alpha)

    def gaps(self) -> np.ndarray:
        """`(H, W, channels)`: which values stand for no data."""
        values = np.atleast_3d(self.values)
        return np.zeros(values.shape, bool) if self.no_data is None else no_data_in(values, self.no_data)

    def colours(self) -> np.ndarray:
        """A masked array if any pixel is transparent or has no data. The latter hold its `fill_value`."""
        values = self.values if self.palette is None else self.palette[self.values]
        # Alpha that is zero everywhere is padding.
        clear = self.alpha == 0 if self.alpha is not None and self.alpha.any() else None
        gaps = None if self.no_data is None else self.gaps()
        if not any(mask is not None and mask.any() for mask in (clear, gaps)):
            return values
        values, mask, fill = np.array(values), np.zeros(values.shape, bool), None
        if gaps is not None and gaps.any():
            np.atleast_3d(mask)[:] = gaps
            fill = values[mask] = values.flat[mask.argmax()]
        if clear is not None:
            mask[clear] = True
        return np.ma.masked_array(values, mask, fill_value=fill)


Pages = Iterator[Callable[[], Page]]
"""A decoder for each page, good until the next is taken: pages that are not needed cost little."""


def with_alpha(values: np.ndarray, channel: int | None, *, solid: float | None = None) -> Page:
    """The page of `(H, W, samples)` values, one of which may be alpha.

    `solid` is alpha's full scale, if the colours have been multiplied by it.
    """
    alpha = None if channel is None else values[..., channel]
    colour = values if channel is None else np.delete(values, channel, axis=2)
    if solid and alpha is not None and alpha.min() < solid:
        shares = np.where(alpha > 0, alpha / np.float32(solid), 1)[..., None]
        plain = colour / shares
        whole = colour.dtype.kind != "f"
        colour = (np.rint(plain).clip(0, np.iinfo(colour.dtype).max) if whole else plain).astype(colour.dtype)
    return Page(colour[..., 0] if colour.shape[2] == 1 else colour, alpha)


def pillow_page(image: Any) -> Page:
    """A Pillow image of any mode, as grey, RGB or indices."""
    if image.mode in ("La", "RGBa"):
        image = image.convert(image.mode.upper())
    alpha, key = None, image.info.get("transparency")
    if image.mode.startswith(("I", "F")):
        alpha = None if key is None else np.asarray(image) != key
    elif "A" in image.mode[1:] and image.mode != "LAB":
        alpha = np.asarray(image.getchannel("A"))
    elif image.has_transparency_data:
        alpha = np.asarray(image.convert("RGBA").getchannel("A"))
    if image.mode in ("P", "PA"):
        colours = np.zeros(3 * 256, np.uint8)
        listed = image.getpalette() or []
        colours[: len(listed)] = listed
        indices = np.asarray(image)
        return Page(indices if indices.ndim == 2 else indices[..., 0], alpha, colours.reshape(256, 3))
    mode = "L" if image.mode == "LA" else image.mode if len(image.getbands()) == 1 else "RGB"
    values = np.asarray(image if image.mode == mode else image.convert(mode))
    # Pillow's true is the byte 255, which NumPy's sorting does not expect.
    values = values.view(np.uint8) != 0 if mode == "1" else values
    return Page(values, alpha, lossy=image.format in ("JPEG", "MPO"))
