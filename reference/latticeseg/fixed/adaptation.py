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

RUN = 3
"""Pixels in a row that must start alike for the last to be a sample. Noise seldom makes such a run."""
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
    ends[:, RUN - 1 :] = np.all(
        [start[:, RUN - 1 :] == start[:, RUN - 1 - back : -back] for back in range(1, RUN)], axis=0
    )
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

    A class with more samples than area is absent: its samples are the tail of another, and were smoothed
    away. Following them would draw it into that class.
    """
    counts, classes = samples.counts, np.arange(len(model.means))
    moves = (counts >= MIN_CLASS_PIXELS) & (areas[classes] >= counts) & (rule.frozen >> classes & 1 == 0)
    halves = (samples.sums << formats.mean_fraction_bits + 1) // np.maximum(counts, 1)[:, None]
    gap = (halves + 1 >> 1) - model.means
    # Rounding away from zero lets a slow rate arrive.
    step = gap + (gap >= 0) * (2**rule.shift - 1) >> rule.shift
    moved = (model.means + step).clip(committed.means - rule.limit, committed.means + rule.limit)
    return dataclasses.replace(committed, means=np.where(moves[:, None], moved, model.means))
