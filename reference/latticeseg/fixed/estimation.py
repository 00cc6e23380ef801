"""Re-estimation of the class model (Eqs. 10 and 11) with a divider and two small tables."""

import dataclasses
import functools
import math

import numpy as np

from latticeseg.fixed.formats import MANTISSA_BITS, MOMENT_FRACTION, NAT_FRACTION, Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.lattice.model import MIN_CLASS_PIXELS

LOG_FRACTION = 10
HALF_LN2 = round(math.log(2) / 2 * 2**LOG_FRACTION)
_MANTISSAS = [1 + index / 2**MANTISSA_BITS for index in range(2**MANTISSA_BITS)]
LOG_TABLE = [round(math.log(mantissa) / 2 * 2**LOG_FRACTION) for mantissa in _MANTISSAS]
"""ln σ of a variance from 1 to 2."""


@functools.lru_cache(maxsize=8)
def scale_table(formats: Formats) -> list[int]:
    """The scale of a variance from 1 to 4: the mantissas at an even exponent, then at an odd one."""
    return [round(2**formats.scale_bits / math.sqrt(2 * m * octave)) for octave in (1, 2) for m in _MANTISSAS]


@dataclasses.dataclass(frozen=True, eq=False)
class Statistics:
    """Exact sums over each class's pixels: `counts` is `(classes,)`, the others `(classes, channels)`."""

    counts: np.ndarray
    sums: np.ndarray
    squares: np.ndarray

    @classmethod
    def of(cls, pixels: np.ndarray, labels: np.ndarray, classes: int) -> "Statistics":
        """Of `(..., channels)` pixels and their labels."""
        levels = np.arange(int(pixels.max()) + 1)
        rows = labels.ravel().astype(np.intp) * len(levels)
        histograms = np.stack(
            [
                np.bincount(rows + channel, minlength=classes * len(levels)).reshape(classes, -1)
                for channel in pixels.reshape(len(rows), -1).T
            ],
            axis=1,
        )
        return cls(histograms[:, 0].sum(axis=1), histograms @ levels, histograms @ levels**2)


def moments(statistics: Statistics, k: int, formats: Formats) -> tuple[list[int], list[int]]:
    """A class's mean and variance in each channel. Quotients truncate."""
    count = int(statistics.counts[k])
    firsts = [(total << MOMENT_FRACTION) // count for total in statistics.sums[k].tolist()]
    seconds = [(total << MOMENT_FRACTION) // count for total in statistics.squares[k].tolist()]
    variances = [
        max(second - (first * first >> MOMENT_FRACTION), 1 << MOMENT_FRACTION)
        for first, second in zip(firsts, seconds, strict=True)
    ]
    if formats.variance == "spherical":
        variances = [sum(variances) // len(variances)] * len(variances)
    return firsts, variances


def scales_and_offset(variances: list[int], formats: Formats) -> tuple[list[int], int]:
    """From each variance's exponent and leading bits. The offset rounds half up."""
    scales, log_sum, table = [], 0, scale_table(formats)
    for variance in variances:
        exponent = variance.bit_length() - 1 - MOMENT_FRACTION
        mantissa = (variance >> (exponent + MOMENT_FRACTION - MANTISSA_BITS)) - 2**MANTISSA_BITS
        scales.append(table[(exponent % 2 << MANTISSA_BITS) + mantissa] >> (exponent // 2))
        log_sum += exponent * HALF_LN2 + LOG_TABLE[mantissa]
    return scales, _round_off(log_sum, LOG_FRACTION - NAT_FRACTION)


def reestimate(model: FixedModel, statistics: Statistics, formats: Formats) -> FixedModel:
    """The model of these statistics. With `robust`, classes that share a variance go on sharing one."""
    means, scales, offsets = model.means.copy(), model.scales.copy(), model.offsets.copy()
    variances = {}
    for k in np.flatnonzero(statistics.counts >= MIN_CLASS_PIXELS).tolist():
        firsts, variances[k] = moments(statistics, k, formats)
        means[k] = [_round_off(first, MOMENT_FRACTION - formats.mean_fraction_bits) for first in firsts]
    if variances and formats.robust and (model.scales == model.scales[0]).all():
        shared = [sum(channel) // len(variances) for channel in zip(*variances.values(), strict=True)]
        variances = dict.fromkeys(range(formats.classes), shared)
    for k, variance in variances.items():
        scales[k], offsets[k] = scales_and_offset(variance, formats)
    return FixedModel(means, scales, offsets)


def _round_off(value: int, bits: int) -> int:
    return (value + (1 << bits >> 1)) >> bits
