"""Class costs (Eq. 6), made for a row as it enters the ring and never stored for the image."""

import numpy as np

from latticeseg.fixed.formats import FAR_NATS, NEAR_NATS, far_nats
from latticeseg.floating.layout import Gaussians, Pixels
from latticeseg.jit.compiler import inlined
from latticeseg.jit.vectors import (
    LANES,
    Vector,
    deinterleave,
    load,
    load_padded,
    minimum,
    splat,
    store,
    where,
)
from latticeseg.params import Spec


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
def price(
    planar: np.ndarray, gaussians: Gaussians, scale: float, cells: np.ndarray, at: int, pitch: int
) -> Vector:
    """Write each class's cost above the cheapest, times `scale`, and return the cheapest (Eq. 8)."""
    classes, channels = gaussians.means.shape
    lowest, cheapest, closest = splat(np.inf), splat(0), splat(np.inf)
    for k in range(classes):
        cost = splat(gaussians.offsets[k])
        for channel in range(channels):
            distance = load(planar, channel * LANES) - gaussians.means[k, channel]
            cost += distance * distance * gaussians.precisions[k, channel]
        store(cells, at + k * pitch, cost)
        cheapest = where(cost < lowest, k, cheapest)
        lowest, closest = minimum(cost, lowest), minimum(cost - gaussians.floors[k], closest)
    limit = where(closest > gaussians.limits[0], gaussians.limits[2], gaussians.limits[1])
    for k in range(classes):
        store(cells, at + k * pitch, minimum(load(cells, at + k * pitch) - lowest, limit) * scale)
    return cheapest


@inlined
def read_given(
    given: np.ndarray,
    classes: int,
    first: int,
    count: int,
    scale: float,
    cells: np.ndarray,
    at: int,
    pitch: int,
) -> Vector:
    """As `price`, from planes of `count` given costs."""
    lowest, cheapest = splat(np.inf), splat(0)
    for k in range(classes):
        cost = load_padded(given, k * count + first)
        store(cells, at + k * pitch, cost * scale)
        cheapest, lowest = where(cost < lowest, k, cheapest), minimum(cost, lowest)
    return cheapest
