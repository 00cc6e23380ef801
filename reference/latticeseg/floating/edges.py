"""The detector of `fixed.edges`, compiled. Its sums are whole and small, so float32 holds them exactly."""

import numpy as np

from latticeseg.floating.costs import split_run
from latticeseg.floating.layout import Pixels, pixels_of
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.threads import share
from latticeseg.jit.vectors import (
    RUN,
    Vector,
    claim,
    load_run,
    maximum,
    splat_bytes,
    store,
    store_first,
    where,
)

_ROWS = 96
"""The rows of a job."""


def sobel_edges(codes: np.ndarray, threshold: int) -> np.ndarray:
    """Where |gx| + |gy| of the summed channels reaches `threshold`. The image's rim has no edges."""
    pixels, edges, taken = pixels_of(codes), np.zeros(codes.shape[:2], np.uint8), np.zeros(1, np.intp)

    def work() -> None:
        planar = np.empty(2 * pixels.channels * RUN, np.float32)
        _sobel(pixels, threshold, planar, np.zeros((3, pixels.width + 2 * RUN), np.float32), edges, taken)

    if min(edges.shape) > 2:
        share(work, edges.size >> 17)
    return edges.view(bool)


@inlined
def _slope(rows: np.ndarray, first: int, middle: int, last: int, across: int) -> Vector:
    """The size of the weighted difference between three values and those `across` from them."""
    centre = load_run(rows, middle + across) - load_run(rows, middle)
    slope = load_run(rows, first + across) - load_run(rows, first) + centre + centre
    slope += load_run(rows, last + across) - load_run(rows, last)
    return maximum(slope, 0 - slope)


@kernel
def _sobel(
    pixels: Pixels, threshold: int, planar: np.ndarray, rows: np.ndarray, edges: np.ndarray, taken: np.ndarray
) -> None:
    height, width, pitch = pixels.height, pixels.width, rows.shape[1]
    while True:
        top = claim(taken, _ROWS)
        if top >= height:
            return
        for y in range(top, min(top + _ROWS + 2, height)):
            above, here, below = (y + 1) % 3 * pitch, (y + 2) % 3 * pitch, y % 3 * pitch
            for x in range(0, width, RUN):
                split_run(pixels, y * width + x, planar)
                brightness = load_run(planar, 0)
                for channel in range(1, pixels.channels):
                    brightness += load_run(planar, channel * RUN)
                store(rows, below + x, brightness)
            for x in range(0, width - 2 if y >= top + 2 else 0, RUN):
                gradient = _slope(rows, above + x, here + x, below + x, 2)
                gradient += _slope(rows, above + x, above + x + 1, above + x + 2, below - above)
                found = where(gradient < threshold, splat_bytes(0), 1)
                store_first(edges, (y - 1) * width + x + 1, found, width - 2 - x)
