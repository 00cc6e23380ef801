"""Classes by their medians, which neither a few very bright objects nor impulses can move."""

import dataclasses

import numpy as np

from latticeseg.classes.samples import spread_positions
from latticeseg.floating.boxes import sample_boxes
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import LANES, load, minimum, splat, store, where
from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.picture.picture import Picture

_SPAN = (0.16, 0.4, 0.6, 0.84)
"""The quantiles of -σ, of the ends of the middle that stands for the median, and of +σ."""
_PLATEAU = 0.7


@dataclasses.dataclass(frozen=True, eq=False)
class Specimens:
    """Pixels spread over a picture, and the means of the 3×3 around them: `(channels, count)`."""

    boxes: np.ndarray
    centres: np.ndarray

    @classmethod
    def of(cls, picture: Picture, count: int, random: np.random.Generator) -> "Specimens":
        return cls(
            *sample_boxes(picture, *np.divmod(spread_positions(picture, count, random), picture.shape[1]))
        )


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
    for at in range(first, stop):
        summed += values[at]
    return summed / (stop - first)


@inlined
def _densest(ordered: np.ndarray, count: int) -> float:
    """The mean of the narrowest stretch that holds most of the values."""
    length, best = int(_PLATEAU * count), 0
    for first in range(count - length):
        if ordered[first + length] - ordered[first] < ordered[best + length] - ordered[best]:
            best = first
    return _mean(ordered, best, best + length + 1)


@kernel
def _settle(
    guides: np.ndarray,
    ordered: np.ndarray,
    order: np.ndarray,
    rounds: int,
    owners: np.ndarray,
    grouped: np.ndarray,
    ends: np.ndarray,
    means: np.ndarray,
    plateaus: np.ndarray,
    sigmas: np.ndarray,
) -> None:
    """`ordered` has each channel's values in rising order, and `order` the sample that each came from."""
    classes, (channels, count) = len(means), order.shape
    for left in range(rounds - 1, -1, -1):
        _assign(guides, means, owners)
        for channel in range(channels):
            for k in range(classes):
                ends[k] = 0
            for at in range(count):
                k = owners[order[channel, at]]
                grouped[k, ends[k]] = ordered[channel, at]
                ends[k] += 1
            for k in range(classes):
                if ends[k] >= MIN_CLASS_PIXELS:
                    means[k, channel] = _mean(
                        grouped[k], int(_SPAN[1] * ends[k]), int(_SPAN[2] * ends[k]) + 1
                    )
                    plateaus[k, channel] = 0 if left else _densest(grouped[k], ends[k])
                    low, high = grouped[k, int(_SPAN[0] * ends[k])], grouped[k, int(_SPAN[3] * ends[k])]
                    sigmas[k, channel] = (high - low) / 2


def median_model(
    model: ClassModel, guides: np.ndarray, values: np.ndarray, rounds: int, floor: float
) -> tuple[ClassModel, np.ndarray]:
    """Each class's median and spread among the `values` whose `guides` are nearest to it, and their counts.

    A class with too few of them stays as it is in `model`.
    """
    count, means, sigmas = values.shape[1], np.array(model.means, float), np.sqrt(model.variances)
    padded = np.zeros((len(guides), count + -count % LANES), np.float32)
    padded[:, :count], order = guides, values.argsort(axis=1)
    room = np.empty(padded.shape[1], np.uint8), np.empty((model.classes, count), np.float32)
    counts, plateaus = np.zeros(model.classes, np.intp), means.copy()
    _settle(padded, np.sort(values, axis=1), order, rounds, *room, counts, means, plateaus, sigmas)
    # The skirts of small blurred objects drag the median off their plateau, toward the other classes.
    middle = means.mean(axis=0)
    means = np.where(
        (abs(plateaus - middle) > abs(means - middle)) & (counts >= MIN_CLASS_PIXELS)[:, None],
        plateaus,
        means,
    )
    return ClassModel(means, np.maximum(sigmas**2, floor)), counts
