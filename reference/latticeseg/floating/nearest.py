"""The centre that each of some points is nearest to. Points are `(channels, count)` float32."""

import numpy as np

from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import RUN, Vector, load_run, minimum, splat_run, store, where


def in_runs(points: np.ndarray) -> np.ndarray:
    """As kernels need them: with zeros after each channel, up to a whole run."""
    channels, count = points.shape
    if not count % RUN:
        return np.ascontiguousarray(points, np.float32)
    padded = np.zeros((channels, count + -count % RUN), np.float32)
    padded[:, :count] = points
    return padded


@inlined
def squared_distance(points: np.ndarray, x: int, centres: np.ndarray, k: int) -> Vector:
    """Of the run of points from `x`, to centre `k`."""
    channels, pitch = points.shape
    squared = splat_run(0)
    for channel in range(channels):
        step = load_run(points, channel * pitch + x) - centres[k, channel]
        squared += step * step
    return squared


@inlined
def nearest_centre(points: np.ndarray, x: int, centres: np.ndarray) -> tuple[Vector, Vector]:
    """For the run of points from `x`: its squared distance, and its number."""
    least, owner = splat_run(np.inf), splat_run(0)
    for k in range(len(centres)):
        squared = squared_distance(points, x, centres, k)
        owner, least = where(squared < least, k, owner), minimum(squared, least)
    return least, owner


@kernel
def _measure(points: np.ndarray, centres: np.ndarray, out: np.ndarray) -> None:
    for x in range(0, points.shape[1], RUN):
        least, owner = nearest_centre(points, x, centres)
        store(out, x, least)
        store(out, points.shape[1] + x, owner)


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """`nearest_centre` for all the points: `(2, count)` float32."""
    padded = in_runs(points)
    out = np.empty((2, padded.shape[1]), np.float32)
    _measure(padded, np.array(centres, np.float32, order="C"), out)
    return out[:, : points.shape[1]]
