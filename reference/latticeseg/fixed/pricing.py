"""The ways from pixels to start labels and costs."""

import numpy as np

from latticeseg.fixed import costs
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel
from latticeseg.fixed.probe import Probe, ignore
from latticeseg.fixed.table import MAX_INDEX_BITS, ColourTable, cells_of
from latticeseg.lattice.colours import Colours
from latticeseg.lattice.evidence import EVIDENCE_BITS
from latticeseg.lattice.model import ClassModel

Prices = FixedModel | ColourTable | Colours | None
"""What a core holds: Gaussians, a table, or nothing if its input is costs. `Colours` are too many channels
for a whole table, and have each pixel's entry worked out."""


def prices_of(model: ClassModel, formats: Formats) -> Prices:
    if formats.pricing == "gaussians":
        return FixedModel.quantize(model, formats)
    if formats.pricing == "input":
        return None
    colours = model.all_colours()
    return (
        ColourTable.of(colours, formats)
        if formats.channels * formats.index_bits <= MAX_INDEX_BITS
        else colours
    )


def price(
    pixels: np.ndarray, prices: Prices, formats: Formats, flat: int = 0, probe: Probe = ignore
) -> tuple[np.ndarray, np.ndarray]:
    """The `(H, W)` start labels and `(classes, H, W)` costs of `(H, W, channels)` pixels."""
    if isinstance(prices, FixedModel):
        misfits = costs.class_misfits(pixels, prices, formats)
        return costs.start_and_costs(misfits, prices.offsets[:, None, None], formats, probe, flat)
    if isinstance(prices, ColourTable):
        return prices.look_up(pixels, formats)
    if isinstance(prices, Colours):
        entries = ColourTable.of_cells(
            cells_of(pixels, formats).reshape(formats.channels, -1), prices, formats
        )
        return entries.starts.reshape(pixels.shape[:2]), entries.costs.reshape(-1, *pixels.shape[:2])
    # Each channel is a class's total. No pixel is far from every class.
    totals = np.moveaxis(pixels, 2, 0).astype(np.int32)
    return costs.start_and_costs(np.zeros_like(totals), totals, formats, probe)


def price_evidence(given: np.ndarray, formats: Formats) -> tuple[np.ndarray, np.ndarray]:
    """The same, of the costs of `Evidence`."""
    above = (given - given.min(axis=0)).astype(np.int32)
    rounded = ((above << formats.cost_bits) + (1 << EVIDENCE_BITS >> 1)) >> EVIDENCE_BITS
    return given.argmin(axis=0), np.minimum(rounded, formats.cost_max)
