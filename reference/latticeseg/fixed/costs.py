"""Class costs (Eq. 6) and the start label (Eq. 8). Shifts truncate unless a half is added."""

import numpy as np

from latticeseg.fixed.formats import (
    COARSE_BITS,
    FAR_NATS,
    NAT_FRACTION,
    NEAR_NATS,
    TERM_SHIFT,
    Formats,
    far_nats,
)
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.probe import Probe, ignore, saturate
from latticeseg.fixed.words import first_class, masked


def channel_term(level: np.ndarray, mean: np.ndarray, scale: np.ndarray, formats: Formats) -> np.ndarray:
    """(x - mean)² / 2σ², in nats."""
    distance = np.abs((level << formats.mean_fraction_bits) - mean)
    deviation = (distance * scale) >> formats.deviation_shift
    coarse = COARSE_BITS * (deviation >> formats.deviation_bits > 0)
    return (deviation >> coarse) ** 2 >> TERM_SHIFT << 2 * coarse


def class_misfits(pixels: np.ndarray, model: FixedModel, formats: Formats) -> np.ndarray:
    """The summed terms of `(H, W, channels)` pixels under each class: `(classes, H, W)`."""
    word = np.int32 if formats.term_bits + formats.channels.bit_length() < 32 else np.int64
    levels = np.arange(2**formats.pixel_bits)[:, None]
    terms = channel_term(levels, model.means.T[:, None], model.scales.T[:, None], formats).astype(word)
    misfits = np.zeros((*pixels.shape[:2], len(model.means)), word)
    for channel, of_level in enumerate(terms):
        misfits += of_level.take(pixels[..., channel], axis=0)
    return np.ascontiguousarray(misfits.transpose(2, 0, 1))


def evidence_limit(misfits: np.ndarray, formats: Formats) -> np.ndarray:
    """The most that a pixel may hold against a class. One that is far from them all is likely an impulse."""
    far = misfits.min(axis=0) > far_nats(formats.channels) << NAT_FRACTION
    return (NEAR_NATS - masked(np.array(NEAR_NATS - FAR_NATS, misfits.dtype), far)) << NAT_FRACTION


def reject_total(model: FixedModel, formats: Formats) -> int:
    """What the class of `reject` costs everywhere: as much as the widest class does at that misfit."""
    return int(model.offsets.max()) + round(formats.reject * 2**NAT_FRACTION)


def start_and_costs(
    misfits: np.ndarray, offsets: np.ndarray, formats: Formats, probe: Probe = ignore, flat: int = 0
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest class (the lowest of equals), and each class's cost above it.

    `offsets` broadcast to `misfits`, and `flat` is the total of the class of `reject`.
    """
    totals = misfits + offsets.astype(misfits.dtype)
    if formats.reject:
        totals = np.concatenate([totals, np.full_like(totals[:1], flat)])
    above = totals - totals.min(axis=0)
    start = first_class(above == 0)
    if formats.robust:
        above = np.minimum(above, evidence_limit(misfits, formats))
    excess = saturate("excess", above, 2**formats.excess_bits - 1, probe)
    rounded = (excess * formats.gain + (1 << formats.gain_shift >> 1)) >> formats.gain_shift
    return start, saturate("cost", rounded, formats.cost_max, probe)
