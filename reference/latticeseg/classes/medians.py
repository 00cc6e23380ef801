"""Classes by their medians, which neither a few very bright objects nor impulses can move."""

import dataclasses
import functools

import numpy as np

from latticeseg.classes.samples import spread_positions
from latticeseg.floating.boxes import sample_boxes
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import (
    LANES,
    RUN,
    bits,
    count_lanes,
    load,
    lowest_bit,
    minimum,
    splat,
    store,
    where,
)
from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.picture.picture import Picture

_SPAN = (0.16, 0.4, 0.6, 0.84)
"""The quantiles of -σ, of the ends of the middle that stands for the median, and of +σ."""
_PLATEAU = 0.7


@dataclasses.dataclass(frozen=True, eq=False)
class LevelSeries:
    """`(channels, count)` float32 levels, and the forms of them that several medians share."""

    levels: np.ndarray

    @functools.cached_property
    def padded(self) -> np.ndarray:
        channels, count = self.levels.shape
        padded = np.zeros((channels, count + -count % RUN), np.float32)
        padded[:, :count] = self.levels
        return padded

    @functools.cached_property
    def ranking(self) -> tuple[np.ndarray, np.ndarray]:
        """Each channel in rising order, and the sample that each value came from."""
        # Levels are not negative, so their bits sort as they do. This is several times faster than `argsort`.
        keys = self.levels.view(np.int32).astype(np.int64) << 32 | np.arange(self.levels.shape[1])
        keys.sort(axis=1)
        return (keys >> 32).astype(np.int32).view(np.float32), keys.astype(np.uint32)


@dataclasses.dataclass(frozen=True, eq=False)
class Specimens:
    """Pixels spread over a picture, and the means of the 3×3 around them."""

    boxes: LevelSeries
    centres: LevelSeries

    @classmethod
    def of(cls, picture: Picture, count: int, random: np.random.Generator) -> "Specimens":
        places = np.divmod(spread_positions(picture, count, random), picture.shape[1])
        return cls(*map(LevelSeries, sample_boxes(picture, *places)))


@inlined
def _assign(points: np.ndarray, means: np.ndarray, owners: np.ndarray) -> None:
    channels, pitch = points.shape
    for x in range(0, pitch, LANES):
        nearest, owner = splat(np.inf), splat(0)
        for k in range(len(means)):
            squared = splat(0)
            for channel in range(channels):
                step = load(points, channel * pitch + x) - means[k, channel]
                squared += step * step
            owner, nearest = where(squared < nearest, k, owner), minimum(squared, nearest)
        store(owners, x, owner)


@inlined
def _mean(values: np.ndarray, first: int, stop: int) -> float:
    summed = 0.0
    for at in range(np.uint64(first), np.uint64(stop)):
        summed += values[at]
    return summed / (stop - first)


@inlined
def _densest(ordered: np.ndarray, count: int) -> float:
    """The mean of the narrowest stretch that holds most of the values."""
    length, best, narrowest = int(_PLATEAU * count), 0, np.inf
    for first in range(count - length):
        if ordered[first + length] - ordered[first] < narrowest:
            best, narrowest = first, ordered[first + length] - ordered[first]
    return _mean(ordered, best, best + length + 1)


@inlined
def _collect(ranked: np.ndarray, k: int, values: np.ndarray, first: int, stop: int, own: np.ndarray) -> None:
    """Fill `own`, at least from `first` to before `stop`, with the `values` that `ranked` gives to `k`."""
    passed = 0
    for x in range(0, len(ranked), RUN):
        members = load(ranked, x) == k
        at, passed = passed, passed + count_lanes(members)
        left = bits(members) if passed > first and at < stop else 0
        while left:
            own[np.uint64(at)] = values[np.uint64(x + lowest_bit(left))]
            at, left = at + 1, left & left - 1


@kernel
def _settle(
    guides: np.ndarray,
    ordered: np.ndarray,
    order: np.ndarray,
    rounds: int,
    owners: np.ndarray,
    ranked: np.ndarray,
    own: np.ndarray,
    counts: np.ndarray,
    means: np.ndarray,
    plateaus: np.ndarray,
    sigmas: np.ndarray,
) -> None:
    """`ordered` has each channel's values in rising order, and `order` the sample that each came from."""
    classes, (channels, count) = len(means), order.shape
    for left in range(rounds - 1, -1, -1):
        _assign(guides, means, owners)
        for channel in range(channels):
            for at in range(np.uint64(count)):
                ranked[at] = owners[order[channel, at]]
            for k in range(classes):
                size = 0
                for x in range(0, len(ranked), RUN):
                    size += count_lanes(load(ranked, x) == k)
                counts[k] = size
                if size < MIN_CLASS_PIXELS:
                    continue
                first, stop = int(_SPAN[1] * size), int(_SPAN[2] * size) + 1
                _collect(ranked, k, ordered[channel], first if left else 0, stop if left else size, own)
                means[k, channel] = _mean(own, first, stop)
                if not left:
                    plateaus[k, channel] = _densest(own, size)
                    sigmas[k, channel] = (own[int(_SPAN[3] * size)] - own[int(_SPAN[0] * size)]) / 2


def median_model(
    model: ClassModel, guides: LevelSeries, values: LevelSeries, rounds: int, floor: float
) -> tuple[ClassModel, np.ndarray]:
    """Each class's median and spread among the `values` whose `guides` are nearest to it, and their counts.

    A class with too few of them stays as it is in `model`.
    """
    pitch, means, sigmas = guides.padded.shape[1], np.array(model.means, float), np.sqrt(model.variances)
    room = np.empty(pitch, np.uint8), np.full(pitch, -1, np.int8), np.empty(pitch, np.float32)
    counts, plateaus = np.zeros(model.classes, np.intp), means.copy()
    _settle(guides.padded, *values.ranking, rounds, *room, counts, means, plateaus, sigmas)
    # The skirts of small blurred objects drag the median off their plateau, toward the other classes.
    middle = means.mean(axis=0)
    means = np.where(
        (abs(plateaus - middle) > abs(means - middle)) & (counts >= MIN_CLASS_PIXELS)[:, None],
        plateaus,
        means,
    )
    return ClassModel(means, np.maximum(sigmas**2, floor)), counts
