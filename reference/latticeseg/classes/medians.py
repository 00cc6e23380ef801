"""Classes by their medians, which neither a few very bright objects nor impulses can move."""

import dataclasses
import functools

import numpy as np

from latticeseg.classes.samples import spread_positions
from latticeseg.floating.boxes import sample_boxes
from latticeseg.floating.nearest import in_runs, nearest_centre
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import (
    RUN,
    bits,
    count_lanes,
    first_of_run,
    load,
    load_run,
    lowest_bit,
    splat_run,
    store,
    to_bytes,
    total,
    where,
)
from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.picture.picture import Picture

_SPAN = (0.16, 0.4, 0.6, 0.84)
"""The quantiles of -σ, of the ends of the middle that stands for the median, and of +σ."""
_PLATEAU = 0.7


@dataclasses.dataclass(frozen=True, eq=False)
class LevelSeries:
    """`(channels, count)` float32 levels, and their order, which several medians share."""

    levels: np.ndarray

    @functools.cached_property
    def order(self) -> np.ndarray:
        """Each channel's samples by rising level, to within a quarter of a level at 16 bits."""
        # Sorting 32-bit words that hold both is many times faster than `argsort`.
        count = self.levels.shape[1]
        place = np.uint32(1 << (count - 1).bit_length())
        keys = (self.levels * np.float32(2**32 / int(place) / (self.levels.max() * 1.001 + 1))).astype(
            np.uint32
        )
        keys *= place
        keys += np.arange(count, dtype=np.uint32)
        keys.sort(axis=1)
        return keys & place - 1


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
def _mean(values: np.ndarray, first: int, stop: int) -> float:
    """`values` has a run to spare."""
    summed = splat_run(0)
    for at in range(first, stop, RUN):
        summed += where(first_of_run(stop - at), load_run(values, at) - values[first], 0)
    return values[first] + total(summed) / (stop - first)


@inlined
def _densest(ordered: np.ndarray, count: int) -> float:
    """The mean of the narrowest stretch that holds most of the values."""
    length, best, narrowest = int(_PLATEAU * count), 0, np.float32(np.inf)
    for first in range(count - length):
        width = ordered[np.uint64(first + length)] - ordered[np.uint64(first)]
        if width < narrowest:
            best, narrowest = first, width
    return _mean(ordered, best, best + length + 1)


@inlined
def _collect(
    ranked: np.ndarray, k: int, values: np.ndarray, order: np.ndarray, first: int, stop: int, own: np.ndarray
) -> None:
    """Fill `own`, at least from `first` to before `stop`, with the `values` that `ranked` gives to `k`."""
    passed = 0
    for x in range(0, len(ranked), RUN):
        members = load(ranked, x) == k
        at, passed = passed, passed + count_lanes(members)
        left = bits(members) if passed > first and at < stop else 0
        while left:
            own[np.uint64(at)] = values[order[np.uint64(x + lowest_bit(left))]]
            at, left = at + 1, left & left - 1


@kernel
def _settle(
    guides: np.ndarray,
    values: np.ndarray,
    order: np.ndarray,
    rounds: int,
    owners: np.ndarray,
    ranked: np.ndarray,
    own: np.ndarray,
    counts: np.ndarray,
    found: np.ndarray,
) -> None:
    """`found` has the classes' medians, which it starts from, their plateaus and their σ."""
    means, (channels, count) = found[0], order.shape
    for left in range(rounds - 1, -1, -1):
        for x in range(0, guides.shape[1], RUN):
            store(owners, x, to_bytes(nearest_centre(guides, x, means)[1]))
        for channel in range(channels):
            of_channel = order[channel]
            for at in range(np.uint64(count)):
                ranked[at] = owners[of_channel[at]]
            for k in range(len(means)):
                size = 0
                for x in range(0, len(ranked), RUN):
                    size += count_lanes(load(ranked, x) == k)
                counts[k] = size
                if size < MIN_CLASS_PIXELS:
                    found[1, k, channel] = means[k, channel]
                    continue
                first, stop = int(_SPAN[1] * size), int(_SPAN[2] * size) + 1
                _collect(
                    ranked, k, values[channel], of_channel, first if left else 0, stop if left else size, own
                )
                means[k, channel] = _mean(own, first, stop)
                if not left:
                    found[1, k, channel] = _densest(own, size)
                    found[2, k, channel] = (own[int(_SPAN[3] * size)] - own[int(_SPAN[0] * size)]) / 2


def median_model(
    model: ClassModel, guides: LevelSeries, values: LevelSeries, rounds: int, floor: float
) -> tuple[ClassModel, np.ndarray]:
    """Each class's median and spread among the `values` whose `guides` are nearest to it, and their counts.

    A class with too few of them stays as it is in `model`.
    """
    points, counts = in_runs(guides.levels), np.zeros(model.classes, np.intp)
    found, pitch = np.array([model.means, model.means, np.sqrt(model.variances)], np.float32), points.shape[1]
    room = np.empty(pitch, np.int8), np.full(pitch, -1, np.int8), np.zeros(pitch + RUN, np.float32)
    _settle(points, values.levels, values.order, rounds, *room, counts, found)
    means, plateaus, sigmas = found.astype(float)
    # The skirts of small blurred objects drag the median off their plateau, toward the other classes.
    middle = means.sum(axis=0) / model.classes
    np.copyto(means, plateaus, where=abs(plateaus - middle) > abs(means - middle))
    return ClassModel(means, np.maximum(sigmas**2, floor)), counts
