"""Whether a design fits a chip."""

import dataclasses
import math

from latticeseg.params import Params, Spec
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_tools.fpga.cost.estimate import estimate
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target

_LOGIC_ROOM = 0.9
"""A suggested design leaves room for the estimate's error."""


@dataclasses.dataclass(frozen=True)
class Fit:
    """`shares` is what it needs of each of the chip's resources."""

    params: Spec
    used: Resources
    shares: dict[str, float]

    @property
    def fits(self) -> bool:
        return max(self.shares.values()) <= 1

    @property
    def excess(self) -> float:
        """How far it is from fitting with room to spare."""
        room = {name: 1 if name in ("brams", "dsps") else _LOGIC_ROOM for name in self.shares}
        return sum(math.log(max(1, share / room[name])) for name, share in self.shares.items())

    @property
    def price(self) -> float:
        """One number for the cost: the mean share of the chip's resources."""
        return sum(self.shares.values()) / len(self.shares)


def fit(params: Params, target: Target) -> Fit:
    """`cost_unit` auto is the gateware's own choice, unless the chip has room only for the other."""
    spec = kind_of(params).spec
    units = sorted(("multipliers", "tables"), key=lambda unit: unit != spec.cost_unit)
    tried: list[Fit] = []
    for unit in units if params.cost_unit == "auto" else units[:1]:
        chosen = spec.replace(cost_unit=unit)
        used = estimate(chosen, target)
        tried.append(Fit(chosen, used, target.chip.shares(used)))
        if not tried[-1].excess:
            break
    return min(tried, key=lambda each: (not each.fits, each.excess))
