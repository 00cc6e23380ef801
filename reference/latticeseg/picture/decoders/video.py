"""The frames of a video, through PyAV."""

import functools
from typing import Any, BinaryIO

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg.picture.page import Page, Pages
from latticeseg.picture.picture import check_size


def pages(file: BinaryIO) -> Pages:
    """The first video stream, a frame at a time."""
    av = require("av", "video")
    # A playlist may name other files and URLs, which must not be opened.
    with av.open(file, "r", container_options={"protocol_whitelist": "none"}) as container:
        if not container.streams.video:
            raise LatticesegError("it has no video stream; choose a file with pictures")
        stream = container.streams.video[0]
        for packet in container.demux(stream):
            if packet.is_corrupt:
                raise EOFError("a frame is cut short")
            for frame in packet.decode():
                yield functools.partial(_page, frame)


def _page(frame: Any) -> Page:
    check_size(frame.height, frame.width)
    components = frame.format.components
    grey = len(components) == 1 and not frame.format.has_palette
    layouts = ("gray", "gray16le") if grey else ("rgb24", "rgb48le")
    values = frame.to_ndarray(format=layouts[components[0].bits > 8])
    return Page(values, lossy=True).oriented(_orientation(frame))


def _orientation(frame: Any) -> int:
    """The EXIF orientation nearest to the display matrix, which takes (x, y) to (ax + cy, bx + dy)."""
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return 1
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(a) + abs(d) >= abs(b) + abs(c):
        return ((1, 2), (4, 3))[d < 0][a < 0]
    return ((5, 6), (8, 7))[b < 0][c < 0]
