"""The pages of a still-image file, from the library that keeps each format's full depth."""

import dataclasses
import functools
import logging
import os
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO

import numpy as np
from PIL import ExifTags, Image

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import check_size

_PILLOW_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_TIFF_MAGIC = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG_DEPTH_AT = 24
_MOST_FEATURES = 16
_SILENCE = logging.NullHandler()
"""Without a handler, a library's remarks on a damaged file would be printed beside our one line."""


@dataclasses.dataclass(frozen=True, eq=False)
class Page:
    """One upright picture. With a `palette` of RGB rows, `values` are indices into it."""

    values: np.ndarray
    alpha: np.ndarray | None = None
    palette: np.ndarray | None = None
    lossy: bool = False

    def oriented(self, orientation: object) -> "Page":
        """Turned as the EXIF and TIFF orientation tag says."""

        def turn(plane: np.ndarray) -> np.ndarray:
            plane = plane.swapaxes(0, 1) if orientation in (5, 6, 7, 8) else plane
            plane = plane[::-1] if orientation in (3, 4, 7, 8) else plane
            return np.ascontiguousarray(plane[:, ::-1] if orientation in (2, 3, 6, 7) else plane)

        alpha = None if self.alpha is None else turn(self.alpha)
        return dataclasses.replace(self, values=turn(self.values), alpha=alpha)


Pages = Iterator[Callable[[], Page]]
"""A decoder for each page, good until the next is taken: pages that are not needed cost little."""


def pages(file: BinaryIO) -> Pages:
    """The pages of a file, whose first bytes name its format."""
    head = file.read(_PNG_DEPTH_AT + 1)
    file.seek(0)
    if head.startswith(b"\x93NUMPY"):
        return iter([functools.partial(_npy, file)])
    if head.startswith(_TIFF_MAGIC):
        return _tiff_pages(file)
    if head.startswith((b"P2", b"P3", b"P5", b"P6")):
        return _netpbm_pages(file)
    if head.startswith(b"\x89PNG") and head[_PNG_DEPTH_AT:] == b"\x10":
        return iter([functools.partial(_deep_png, file)])
    return _pillow_pages(file)


def _npy(file: BinaryIO) -> Page:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape = read_header(file)[0]
    if len(shape) not in (2, 3):
        raise LatticesegError(f"an image has the shape (H, W) or (H, W, channels), not {shape}")
    check_size(*shape)
    file.seek(0)
    return Page(np.load(file))


def _open_with_pillow(file: BinaryIO) -> Image.Image:
    file.seek(0)
    # Pillow's own limit is lower than ours.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        image = Image.open(file, formats=_PILLOW_FORMATS)
    except Image.UnidentifiedImageError:
        raise LatticesegError(
            "it is not an image, or is damaged; use PNG, JPEG, TIFF, BMP, GIF, WebP, PNM or .npy"
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit
    check_size(image.height, image.width)
    return image


def _pillow_pages(file: BinaryIO) -> Pages:
    image = _open_with_pillow(file)
    # The further pictures in a camera's JPEG are previews and depth maps.
    for index in range(1 if image.format == "MPO" else getattr(image, "n_frames", 1)):
        yield functools.partial(_pillow_page, image, index)


def _pillow_page(image: Image.Image, index: int) -> Page:
    image.seek(index)
    image.load()
    alpha = np.asarray(image.convert("RGBA").getchannel("A")) if image.has_transparency_data else None
    if image.mode == "P":
        colours = np.zeros(3 * 256, np.uint8)
        listed = image.getpalette() or []
        colours[: len(listed)] = listed
        page = Page(np.asarray(image), alpha, colours.reshape(256, 3))
    else:
        mode = "L" if image.mode == "LA" else image.mode if len(image.getbands()) == 1 else "RGB"
        values = np.asarray(image if image.mode == mode else image.convert(mode))
        # Pillow's true is the byte 255, which NumPy's sorting does not expect.
        values = values.view(np.uint8) != 0 if mode == "1" else values
        page = Page(values, alpha, lossy=image.format in ("JPEG", "MPO"))
    return page.oriented(image.getexif().get(ExifTags.Base.Orientation))


def _deep_png(file: BinaryIO) -> Page:
    import imagecodecs

    orientation = _open_with_pillow(file).getexif().get(ExifTags.Base.Orientation)
    file.seek(0)
    logging.getLogger("imagecodecs").addHandler(_SILENCE)
    values = np.atleast_3d(imagecodecs.png_decode(file.read()))
    return _with_alpha(values, -1 if values.shape[2] in (2, 4) else None).oriented(orientation)


def _with_alpha(values: np.ndarray, channel: int | None) -> Page:
    alpha = None if channel is None else values[..., channel]
    colour = values if channel is None else np.delete(values, channel, axis=2)
    return Page(colour[..., 0] if colour.shape[2] == 1 else colour, alpha)


def _netpbm_pages(file: BinaryIO) -> Pages:
    import netpbmfile

    netpbm = netpbmfile.NetpbmFile(file)
    check_size(netpbm.height, netpbm.width, netpbm.depth)
    if netpbm.maxval <= 255:
        yield from _pillow_pages(file)
        return
    for values in netpbm.asarray().reshape(-1, netpbm.height, netpbm.width, netpbm.depth):
        yield functools.partial(_with_alpha, values, None)


def _tiff_pages(file: BinaryIO) -> Pages:
    import tifffile

    logging.getLogger("tifffile").addHandler(_SILENCE)
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    tiff = tifffile.TiffFile(file, name="image.tif")
    shape = tiff.series[0].shape if tiff.is_shaped else ()
    if len(shape) == 3 and shape[2] <= _MOST_FEATURES < min(shape[:2]) and tiff.pages.first.ndim == 2:
        # tifffile saves an (H, W, features) array as H narrow pages.
        check_size(*shape)
        yield lambda: Page(tiff.asarray())
        return
    for index in range(len(tiff.pages)):
        page: Any = tiff.pages.get(index, aspage=True)
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > size:
            raise EOFError(f"page {index + 1} is cut short")
        if index == 0 or not (page.is_reduced or page.is_mask):
            yield functools.partial(_tiff_page, page, file, index)
    # tifffile only logs a chain of pages that leads past the end of the file.
    file.seek(tiff.pages.next_page_offset or size)
    link = file.read(tiff.tiff.offsetsize)
    if int.from_bytes(link, "little" if tiff.byteorder == "<" else "big") >= size - 2:
        raise EOFError("its last pages are missing")


def _tiff_page(page: Any, file: BinaryIO, index: int) -> Page:
    check_size(page.imagelength, page.imagewidth, page.samplesperpixel * page.imagedepth)
    coding = getattr(page.photometric, "name", None)
    deep = ("MINISWHITE", "SEPARATED") if np.max(page.bitspersample) > 8 else ()
    if coding not in ("MINISBLACK", "RGB", *deep) or page.bitspersample in (1, 2, 4):
        return _pillow_page(_open_with_pillow(file), index)
    planes = page.asarray(squeeze=False)[:, 0]
    values = np.moveaxis(planes, 0, -1).reshape(page.imagelength, page.imagewidth, -1)
    extras = [getattr(extra, "name", "") for extra in page.extrasamples]
    alpha = next((at - len(extras) for at, name in enumerate(extras) if name.endswith("ALPHA")), None)
    found = _with_alpha(values, alpha)
    if coding in deep:
        white = 2**page.bitspersample - 1 if values.dtype.kind == "u" else 0
        light = white - found.values
        if coding == "SEPARATED":
            light = np.rint(light[..., :3] * (light[..., 3:4] / white)).astype(light.dtype)
        found = Page(light, found.alpha)
    return found.oriented(page.tags.valueof("Orientation"))
