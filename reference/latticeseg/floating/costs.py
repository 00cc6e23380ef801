"""Class costs (Eq. 6), made for a row as it enters the ring and never stored for the image."""

import numpy as np

from latticeseg.fixed.formats import FAR_NATS, NEAR_NATS, far_nats
from latticeseg.floating.layout import Gaussians, Pixels
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import (
    LANES,
    RUN,
    Vector,
    deinterleave,
    load_bytes,
    load_padded,
    load_run,
    minimum,
    prefetch,
    splat_run,
    store,
    to_floats,
    where,
)
from latticeseg.params import Spec

_GRID = 8.0
"""Adding this and taking it off again rounds a cost so that a score, in float32, is exact."""


def limits_of(spec: Spec) -> tuple[float, float, float]:
    """As `Gaussians` has them."""
    near, far = (float(NEAR_NATS), float(FAR_NATS)) if spec.robust else (np.inf, np.inf)
    return float(far_nats(spec.channels)), near, far


@inlined
def load_levels(pixels: Pixels, index: int) -> Vector:
    return load_padded(pixels.narrow, index) if pixels.narrow.size else load_padded(pixels.wide, index)


@inlined
def split_channels(pixels: Pixels, first: int, planar: np.ndarray) -> None:
    """Write the 16 pixels from flat position `first` to `planar`, a vector for each channel."""
    channels = pixels.channels
    index = first * channels
    if channels == 3:
        red, green, blue = deinterleave(
            load_levels(pixels, index),
            load_levels(pixels, index + LANES),
            load_levels(pixels, index + 2 * LANES),
        )
        store(planar, 0, red)
        store(planar, LANES, green)
        store(planar, 2 * LANES, blue)
    elif channels == 1:
        store(planar, 0, load_levels(pixels, index))
    else:
        copy = channels * LANES
        for channel in range(channels):
            store(planar, copy + channel * LANES, load_levels(pixels, index + channel * LANES))
        for channel in range(channels):
            for lane in range(LANES):
                planar[channel * LANES + lane] = planar[copy + lane * channels + channel]


@inlined
def split_run(pixels: Pixels, first: int, planar: np.ndarray) -> None:
    """The same for a run of pixels. `planar` has room for twice that."""
    channels = pixels.channels
    index, copy = first * channels, channels * RUN if channels > 1 else 0
    if pixels.narrow.size and channels == 3:
        for x in range(0, 3 * RUN, RUN):
            prefetch(pixels.narrow, index + x + 2048)
        red, green, blue = deinterleave(
            load_bytes(pixels.narrow, index),
            load_bytes(pixels.narrow, index + RUN),
            load_bytes(pixels.narrow, index + 2 * RUN),
        )
        store(planar, 0, to_floats(red))
        store(planar, RUN, to_floats(green))
        store(planar, 2 * RUN, to_floats(blue))
        return
    if pixels.narrow.size:
        for x in range(0, channels * RUN, RUN):
            prefetch(pixels.narrow, index + x + 2048)
            store(planar, copy + x, to_floats(load_bytes(pixels.narrow, index + x)))
    else:
        for x in range(0, channels * RUN, LANES):
            store(planar, copy + x, load_padded(pixels.wide, index + x))
    if channels == 3:
        red, green, blue = deinterleave(
            load_run(planar, 3 * RUN), load_run(planar, 4 * RUN), load_run(planar, 5 * RUN)
        )
        store(planar, 0, red)
        store(planar, RUN, green)
        store(planar, 2 * RUN, blue)
    elif channels > 1:
        for channel in range(channels):
            for lane in range(RUN):
                planar[channel * RUN + lane] = planar[copy + lane * channels + channel]


@inlined
def price(
    pixels: Pixels,
    gaussians: Gaussians,
    classes: int,
    first: int,
    planar: np.ndarray,
    cells: np.ndarray,
    at: int,
    pitch: int,
) -> tuple[Vector, Vector, Vector]:
    """Write each class's cost for the run of pixels from flat position `first`.

    Returns the cheapest class (Eq. 8), its cost, and the most that another may cost above that.
    """
    lowest, cheapest, closest = splat_run(np.inf), splat_run(0), splat_run(np.inf)
    if not gaussians.given.size:
        split_run(pixels, first, planar)
    for k in range(classes):
        if gaussians.given.size:
            cost = to_floats(load_bytes(gaussians.given, k * pixels.height * pixels.width + first))
        else:
            cost = splat_run(gaussians.offsets[k])
            for channel in range(pixels.channels):
                distance = load_run(planar, channel * RUN) - gaussians.means[k, channel]
                cost += distance * distance * gaussians.precisions[k, channel]
            closest = minimum(cost - gaussians.floors[k], closest)
        store(cells, at + k * pitch, cost)
        cheapest, lowest = where(cost < lowest, k, cheapest), minimum(cost, lowest)
    return cheapest, lowest, where(closest > gaussians.limits[0], gaussians.limits[2], gaussians.limits[1])


@inlined
def in_neighbours(cost: Vector, lowest: Vector, limit: Vector, scale: float) -> Vector:
    """A cost above the cheapest, as the neighbours that it outweighs."""
    return minimum(cost - lowest, limit) * scale + _GRID - _GRID
