"""Another model's probabilities or logits as class costs."""

import dataclasses
import math

import numpy as np

from latticeseg.evidence.guide import Guide
from latticeseg.evidence.resampling import add_enlarged
from latticeseg.fixed.formats import NEAR_NATS
from latticeseg.jit.compiler import kernel
from latticeseg.jit.vectors import LANES, load, maximum, minimum, splat, store_first, where
from latticeseg.lattice.evidence import BARRED

_COLOUR_WEIGHT, _COLOUR_NATS = 1.2, 4
"""What the image's own colours count for, and the most that they can hold against a class before that."""
_RAREST = 1e-5
_SAMPLES = 1 << 14


@dataclasses.dataclass(frozen=True, eq=False)
class Heard:
    """The costs of the classes that are present, which have these numbers among all."""

    costs: np.ndarray
    classes: np.ndarray
    best: np.ndarray
    """The likeliest class at each place of the map, as its place in `classes`."""


def hear(logits: np.ndarray, shape: tuple[int, int], scale: float, every: bool) -> Heard:
    """Of `(classes, h, w)` float32 logits, for an image of `shape`. `every` keeps the absent classes too."""
    classes, height, width = logits.shape
    costs, best = np.empty(logits.shape, np.uint8), np.empty((height, width), np.uint8)
    # One compilation serves every layout.
    if not logits.flags.c_contiguous and np.moveaxis(logits, 0, 2).flags.c_contiguous:
        flat, strides = np.moveaxis(logits, 0, 2).reshape(-1), (1, width * classes, classes)
    else:
        flat, strides = logits.reshape(-1), (height * width, width, 1)
    flat.flags.writeable, wins = False, np.full(classes, every)
    rows = np.zeros((classes, width + LANES), np.float32)
    _price(flat, strides, float(scale), 4 * best.size <= math.prod(shape), rows, costs, best, wins)
    # A lattice needs two classes.
    wins[best.flat[0]] = True
    wins[wins.argmin()] |= wins.sum() < 2
    present = np.flatnonzero(wins)
    if len(present) < classes:
        costs, best = costs[present], (wins.cumsum() - 1).clip(0).astype(np.uint8).take(best)
    if (height, width) != shape:
        small, costs = costs, np.zeros((len(costs), *shape), np.uint8)
        add_enlarged(costs, small, (shape[0] / height, shape[1] / width))
    return Heard(costs, present, best)


@kernel
def _price(
    logits: np.ndarray,
    strides: tuple[int, int, int],
    scale: float,
    lone_counts: bool,
    rows: np.ndarray,
    costs: np.ndarray,
    best: np.ndarray,
    wins: np.ndarray,
) -> None:
    """Also mark each class that `wins` in two places that touch, or in one if that `lone_counts`."""
    (classes, height, width), pitch = costs.shape, rows.shape[1]
    for y in range(height):
        for k in range(classes):
            source, row = logits[k * strides[0] + y * strides[1] :], rows[k]
            if strides[2] == 1:
                for x in range(width):
                    row[x] = source[x]
            else:
                for x in range(width):
                    row[x] = source[np.uint64(x * strides[2])]
        for x in range(0, width, LANES):
            top, winner = splat(-np.inf), splat(0)
            for k in range(classes):
                logit = load(rows, k * pitch + x)
                top, winner = maximum(logit, top), where(logit > top, k, winner)
            store_first(best, y * width + x, winner, width - x)
            for k in range(classes):
                logit = load(rows, k * pitch + x)
                nats = where(logit < top, minimum(top - logit, NEAR_NATS), 0)
                store_first(
                    costs, (k * height + y) * width + x, minimum(nats * scale + 0.5, BARRED), width - x
                )
        here, above = best[y], best[max(y - 1, 0)]
        for x in range(width):
            if not wins[here[x]]:
                wins[here[x]] = (
                    lone_counts or (x > 0 and here[x] == here[x - 1]) or (y > 0 and here[x] == above[x])
                )


def sampled_places(
    shape: tuple[int, ...], best: np.ndarray, count: int
) -> tuple[tuple[slice, slice], np.ndarray]:
    """An even sample of an image's pixels, and the likeliest class at each."""
    stride = max(1, round(math.sqrt(math.prod(shape) / count)))
    rows, columns = (
        np.arange(0, side, stride) * own // side for side, own in zip(shape, best.shape, strict=True)
    )
    return np.s_[::stride, ::stride], best.take(rows, axis=0).take(columns, axis=1)


def add_own_colours(heard: Heard, guide: Guide, scale: float) -> None:
    """Add to each class's cost how rare the pixel's colour is among the pixels that are likeliest in it."""
    planes = guide.planes[:: -(-len(guide.planes) // 3)]
    bits, bins = 5 if len(planes) == 1 else 4, np.zeros(planes.shape[1:], np.uint16)
    for plane in planes:
        bins <<= bits
        bins |= plane >> (8 - bits)
    places, labels = sampled_places(planes.shape[1:], heard.best, _SAMPLES)
    classes, count = len(heard.costs), 1 << bits * len(planes)
    counts = np.bincount((labels.astype(np.intp) * count + bins[places]).ravel(), minlength=classes * count)
    counts = counts.reshape(classes, count).astype(np.float32)
    nats = -np.log(counts / (counts.sum(axis=1, keepdims=True) + 1) + np.float32(_RAREST))
    # A class that the sample missed is not judged by its colours.
    nats = np.minimum(nats - nats.min(axis=0), _COLOUR_NATS) * counts.any(axis=1, keepdims=True)
    _add_by_bin(heard.costs, bins.reshape(-1), np.rint(nats * _COLOUR_WEIGHT * scale).astype(np.int32))


@kernel
def _add_by_bin(costs: np.ndarray, bins: np.ndarray, table: np.ndarray) -> None:
    for k in range(len(costs)):
        for y in range(costs.shape[1]):
            row, its_bins, prices = costs[k, y], bins[y * costs.shape[2] :], table[k]
            for x in range(len(row)):
                row[x] = min(row[x] + prices[its_bins[x]], BARRED)
