"""The formats that Pillow reads at their full depth."""

import functools
from typing import BinaryIO

from PIL import ExifTags, Image

from latticeseg.picture.decoders import unread
from latticeseg.picture.page import Page, Pages, pillow_page
from latticeseg.picture.picture import check_size

_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_SIGNATURES = (b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"II*\0", b"MM\0*", b"\0\0\0\x0cjP")


def opened(file: BinaryIO) -> Image.Image:
    """The image, of which only the header has been read."""
    file.seek(0)
    head = file.read(4096)
    file.seek(0)
    if unread.format_of(head) == "DICOM":  # Its preamble may pass for a TIFF.
        raise unread.refusal(head)
    # Pillow's own limit is lower than ours.
    limit, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
    try:
        image = Image.open(file, formats=_FORMATS)
    except Image.UnidentifiedImageError:
        raise (
            EOFError("its header is broken") if head.startswith(_SIGNATURES) else unread.refusal(head)
        ) from None
    finally:
        Image.MAX_IMAGE_PIXELS = limit
    check_size(image.height, image.width)
    return image


def orientation(image: Image.Image) -> object:
    return image.getexif().get(ExifTags.Base.Orientation)


def pages(file: BinaryIO) -> Pages:
    image = opened(file)
    # The further pictures in a camera's JPEG are previews and depth maps.
    for index in range(1 if image.format == "MPO" else getattr(image, "n_frames", 1)):
        yield functools.partial(page, image, index)


def page(image: Image.Image, index: int) -> Page:
    image.seek(index)
    image.load()
    return pillow_page(image).oriented(orientation(image))
