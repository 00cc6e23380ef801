"""How a stream core's classes follow the light from frame to frame.

Only the means move, so no frame can widen a class over its neighbours or narrow it to nothing.
"""

import dataclasses
import math
from typing import Self

import numpy as np

from latticeseg.fixed.estimation import Statistics
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.lattice.model import MIN_CLASS_PIXELS
from latticeseg.params import Spec

RUN = 8
"""Pixels in a row that must start alike for the last to be a sample. Noise seldom makes such a run."""
NEARER = 3
"""Samples are this many times nearer to their class than to any other. A tail's are not, from 3σ apart."""
COMMON_BITS = 3
"""A class with an eighth of all samples is no tail, and follows even a sudden change."""
SHIFT_BITS = 3


@dataclasses.dataclass(frozen=True)
class Adaptation:
    shift: int
    """A frame moves a mean by 2^-shift of the way to its samples'."""
    limit: int
    """How far a mean may lie from the committed one."""
    frozen: int = 0
    """A bit for each class that stays as it is."""

    @classmethod
    def of(cls, spec: Spec, frozen: int = 0) -> Self:
        full_scale = 2 ** Formats.of(spec).mean_bits - 1
        return cls(round(-math.log2(spec.adapt_rate)), round(spec.adapt_limit * full_scale), frozen)


def in_runs(start: np.ndarray) -> np.ndarray:
    """A mask of the pixels that end a run of `RUN` equal labels."""
    ends = np.zeros(start.shape, bool)
    if start.shape[1] >= RUN:
        runs = np.lib.stride_tricks.sliding_window_view(start, RUN, axis=1)
        ends[:, RUN - 1 :] = np.all([runs[..., back] == runs[..., -1] for back in range(RUN - 1)], axis=0)
    return ends


def adapted(
    model: FixedModel,
    committed: FixedModel,
    samples: Statistics,
    areas: np.ndarray,
    rule: Adaptation,
    formats: Formats,
) -> FixedModel:
    """The model after a frame, whose output has `areas` pixels of each class.

    The samples of an absent class are the tail of another, and following them would draw it into that class.
    They show themselves in one of two ways: the lattice smooths them away, or they lie between two classes.
    """
    means, counts = model.means.copy(), samples.counts
    halves = (samples.sums << formats.mean_fraction_bits + 1) // np.maximum(counts, 1)[:, None]
    for k, target in enumerate(halves + 1 >> 1):
        distances = np.abs(target - means).sum(axis=1)
        near = np.delete(distances, k).min() >= NEARER * distances[k]
        common = counts[k] << COMMON_BITS >= counts.sum()
        if areas[k] >= counts[k] >= MIN_CLASS_PIXELS and (near or common) and not rule.frozen >> k & 1:
            gap = target - means[k]
            # Rounding away from zero lets a slow rate arrive.
            step = gap + (gap >= 0) * (2**rule.shift - 1) >> rule.shift
            means[k] = (means[k] + step).clip(
                committed.means[k] - rule.limit, committed.means[k] + rule.limit
            )
    return dataclasses.replace(committed, means=means)
