"""The pages of a still-image file, from the library that keeps each format's full depth."""

import functools
from typing import BinaryIO

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.params import MAX_GIVEN_CLASSES
from latticeseg.picture.decoders import deep, pillow, tiff, unread
from latticeseg.picture.page import Page, Pages
from latticeseg.picture.picture import check_size

_HEAD_BYTES = 1024
_PNG_DEPTH_AT = 24


def pages(file: BinaryIO, *, classes_first: bool = False) -> Pages:
    """The pages of a file, whose first bytes name its format. Probabilities may be `classes_first`."""
    head = file.read(_HEAD_BYTES)
    file.seek(0)
    if head.startswith(b"\x93NUMPY"):
        return iter([functools.partial(_npy, file, classes_first)])
    if head.startswith((b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")) and unread.format_of(head) != "DICOM":
        return tiff.pages(file)
    if head.startswith((b"P2", b"P3", b"P5", b"P6")):
        return deep.netpbm_pages(file)
    if head.startswith(b"\x89PNG") and head[_PNG_DEPTH_AT:].startswith(b"\x10"):
        return iter([functools.partial(deep.png_page, file)])
    if head.startswith((b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  ")):
        return iter([functools.partial(deep.jpeg2000_page, file)])
    if head[4:8] == b"ftyp" and any(brand in head[8:48] for brand in (b"avif", b"avis")):
        return deep.avif_pages(file)
    return pillow.pages(file)


def _npy(file: BinaryIO, classes_first: bool) -> Page:
    npy = np.lib.format
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape = read_header(file)[0]
    if batched := classes_first and len(shape) == 4 and shape[0] == 1:
        shape = shape[1:]
    if len(shape) not in (2, 3):
        raise LatticesegError(f"an image has the shape (H, W) or (H, W, channels), not {shape}")
    turned = classes_first and len(shape) == 3 and shape[0] <= MAX_GIVEN_CLASSES < shape[2]
    check_size(*((*shape[1:], shape[0]) if turned else shape))
    file.seek(0)
    return Page(np.load(file)[0] if batched else np.load(file))
