"""Re-estimation of the class model (Eqs. 10 and 11) with a divider and two small tables."""

import dataclasses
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


def reestimate(model: FixedModel, statistics: Statistics, formats: Formats) -> FixedModel:
    """The model of these statistics. Quotients truncate; the mean and the offset round half up."""
    means, scales, offsets = model.means.copy(), model.scales.copy(), model.offsets.copy()
    table = scale_table(formats)
    for k, count in enumerate(statistics.counts.tolist()):
        if count < MIN_CLASS_PIXELS:
            continue
        firsts = [(total << MOMENT_FRACTION) // count for total in statistics.sums[k].tolist()]
        seconds = [(total << MOMENT_FRACTION) // count for total in statistics.squares[k].tolist()]
        variances = [
            max(second - (first * first >> MOMENT_FRACTION), 1 << MOMENT_FRACTION)
            for first, second in zip(firsts, seconds, strict=True)
        ]
        if formats.variance == "spherical":
            variances = [sum(variances) // len(variances)] * len(variances)
        log_sum = 0
        for channel, (first, variance) in enumerate(zip(firsts, variances, strict=True)):
            exponent = variance.bit_length() - 1 - MOMENT_FRACTION
            mantissa = (variance >> (exponent + MOMENT_FRACTION - MANTISSA_BITS)) - 2**MANTISSA_BITS
            means[k, channel] = _round_off(first, MOMENT_FRACTION - formats.mean_fraction_bits)
            scales[k, channel] = table[(exponent % 2 << MANTISSA_BITS) + mantissa] >> (exponent // 2)
            log_sum += exponent * HALF_LN2 + LOG_TABLE[mantissa]
        offsets[k] = _round_off(log_sum, LOG_FRACTION - NAT_FRACTION)
    return FixedModel(means, scales, offsets)


def _round_off(value: int, bits: int) -> int:
    return (value + (1 << bits >> 1)) >> bits
