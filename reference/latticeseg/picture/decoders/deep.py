"""The formats that Pillow would cut to 8 bits."""

import dataclasses
import functools
import logging
import struct
from typing import BinaryIO

import numpy as np

from latticeseg.picture.declared import declaring
from latticeseg.picture.decoders import pillow
from latticeseg.picture.page import Page, Pages, with_alpha
from latticeseg.picture.picture import check_size

SILENCE = logging.NullHandler()
"""Without a handler, a library's remarks on a damaged file would be printed beside our one line."""


def _decoded(codec: str, content: bytes, **options: int) -> np.ndarray:
    import imagecodecs

    logging.getLogger("imagecodecs").addHandler(SILENCE)
    return np.atleast_3d(getattr(imagecodecs, f"{codec}_decode")(content, **options))


def _last_is_alpha(values: np.ndarray) -> Page:
    return with_alpha(values, -1 if values.shape[2] in (2, 4) else None)


def _of_depth(page: Page, bits: int, *, features: bool = False) -> Page:
    return dataclasses.replace(page, values=declaring(page.values, bits=bits, features=features))


def png_page(file: BinaryIO) -> Page:
    orientation = pillow.orientation(pillow.opened(file))
    file.seek(0)
    return _last_is_alpha(_decoded("png", file.read())).oriented(orientation)


def netpbm_pages(file: BinaryIO) -> Pages:
    import netpbmfile

    netpbm = netpbmfile.NetpbmFile(file)
    check_size(netpbm.height, netpbm.width, netpbm.depth)
    if netpbm.maxval <= 255:
        yield from pillow.pages(file)
        return
    for values in netpbm.asarray().reshape(-1, netpbm.height, netpbm.width, netpbm.depth):
        yield functools.partial(_of_depth, with_alpha(values, None), netpbm.maxval.bit_length())


def jpeg2000_page(file: BinaryIO) -> Page:
    """The SIZ segment gives the size and depth, and the `cdef` box says which channel is alpha."""
    content = file.read()
    stream = content.index(b"\xff\x4f\xff\x51", max(content.find(b"jp2c"), 0) if content[0] == 0 else 0)
    right, bottom, left, top, count, precision = struct.unpack_from(">4I16xHB", content, stream + 8)
    check_size(bottom - top, right - left, count)
    bits, boxes = (precision & 0x7F) + 1, content[:stream]
    if bits <= 8 and (count in (1, 3) or b"colr\1\0\0\0\0\0\x0c" in boxes):  # The latter is CMYK.
        return pillow.page(pillow.opened(file), 0)
    values, kinds = _decoded("jpeg2k", content), []
    if (box := boxes.find(b"cdef")) >= 0:
        entries = int.from_bytes(boxes[box + 4 : box + 6])
        kinds = [kind for _, kind, _ in sorted(struct.iter_unpack(">3H", boxes[box + 6 :][: 6 * entries]))]
    alpha = next((channel for channel, kind in enumerate(kinds) if kind in (1, 2)), None)
    page = with_alpha(values, alpha, solid=2**bits - 1 if 2 in kinds else None)
    return _of_depth(page, bits, features=bool(kinds) or count > 4)


def avif_pages(file: BinaryIO) -> Pages:
    """The `av1C` box gives the depth."""
    content, image = file.read(), pillow.opened(file)
    flags = content[content.index(b"av1C") + 6]
    if not flags & 0x40:
        yield from pillow.pages(file)
        return

    def page(index: int) -> Page:
        found = _last_is_alpha(_decoded("avif", content, index=index)).oriented(pillow.orientation(image))
        return _of_depth(found, 12 if flags & 0x20 else 10)

    for index in range(getattr(image, "n_frames", 1)):
        yield functools.partial(page, index)
