"""Class costs (Eq. 6) and the start label (Eq. 8). Shifts truncate unless a half is added."""

import numpy as np

from latticeseg.fixed.formats import DEVIATION_BITS, EXCESS_BITS, TERM_SHIFT, Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.probe import Probe, ignore, saturate


def channel_term(
    level: np.ndarray, mean: np.ndarray, scale: np.ndarray, formats: Formats, probe: Probe = ignore
) -> np.ndarray:
    """(x - mean)² / 2σ², in nats."""
    distance = np.abs((level << formats.mean_fraction_bits) - mean)
    scaled = (distance * scale) >> formats.deviation_shift
    deviation = saturate("deviation", scaled, 2**DEVIATION_BITS - 1, probe)
    return (deviation * deviation) >> TERM_SHIFT


def class_totals(
    pixels: np.ndarray, model: FixedModel, formats: Formats, probe: Probe = ignore
) -> np.ndarray:
    """The negative log-likelihood of `(H, W, channels)` pixels under each class: `(classes, H, W)`."""
    totals = model.offsets.astype(np.int32)[:, None, None]
    for levels, means, scales in zip(np.moveaxis(pixels, 2, 0), model.means.T, model.scales.T, strict=True):
        means, scales = means.astype(np.uint16)[:, None, None], scales[:, None, None]
        totals = totals + channel_term(levels.astype(np.int32), means, scales, formats, probe).astype(
            np.int32
        )
    return totals


def start_and_costs(
    totals: np.ndarray, formats: Formats, probe: Probe = ignore
) -> tuple[np.ndarray, np.ndarray]:
    """The cheapest class (the lowest of equals), and each class's cost above it."""
    start = totals.argmin(axis=0)
    excess = saturate("excess", totals - totals.min(axis=0), 2**EXCESS_BITS - 1, probe)
    rounded = (excess * formats.gain + (1 << formats.gain_shift >> 1)) >> formats.gain_shift
    return start, saturate("cost", rounded, formats.cost_max, probe)
