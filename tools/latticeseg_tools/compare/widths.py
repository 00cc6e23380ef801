"""What a sweep of the bit widths finds."""

import dataclasses

from latticeseg_tools.fpga.resources import Resources

Widths = dict[str, int]


@dataclasses.dataclass(frozen=True)
class WidthChoice:
    """`price` is the mean share of the chip. Without hardware it is the sum of bits, and `cost` is None."""

    widths: Widths
    flags: str
    agreement: float
    iou_loss: float | None
    met: bool
    cost: Resources | None
    price: float


@dataclasses.dataclass(frozen=True)
class WidthSweep:
    chip: str
    min_agreement: float | None
    max_iou_loss: float | None
    design: WidthChoice
    cheapest: WidthChoice | None
    narrower: list[WidthChoice]
    """The cheapest, with one bit less of each width in turn."""
    curves: dict[str, list[WidthChoice]]
    designs: list[WidthChoice]
    """All that were priced, the cheapest first."""
