"""Whether a design fits a chip."""

import dataclasses
import functools
import math

from latticeseg.params import Params, Spec
from latticeseg_hdl.boards.demo.show import demo_design
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.cost.estimate import estimate
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target

_ROOM = {"luts": 0.9, "ffs": 0.9, "brams": 1, "dsps": 1}
"""A suggested design leaves room for the estimate's error."""
_MODEL_OPTIONS = ("classes", "channels", "pixel_bits")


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
    def loads(self) -> list[float]:
        """With room to spare, none is above 1."""
        return [share / _ROOM[name] for name, share in self.shares.items()]

    @property
    def excess(self) -> float:
        """How far it is from fitting with room to spare."""
        return sum(math.log(max(1, load)) for load in self.loads)

    @property
    def price(self) -> float:
        """One number for the cost: the mean share of the chip's resources."""
        return sum(self.shares.values()) / len(self.shares)


def fit(params: Params, target: Target, like: Design | None = None) -> Fit:
    """`cost_unit` auto is the gateware's own choice, unless the chip has room only for the other.

    With no control port the class model is built in, and has a say in the cost: it is that of `like`.
    """
    spec = kind_of(params).spec
    tried = [first := _fit(spec, target, like)]
    over = {name for name, load in zip(first.shares, first.loads, strict=True) if load > 1}
    if not target.chip.family.has_dsps and spec.cost_unit == "multipliers":
        over.add("dsps")  # Made of LUTs, multipliers are large and slow.
    # Tables spare DSPs and logic, and multipliers spare block RAM.
    helps = (
        over == {"brams"} if spec.cost_unit == "tables" else "dsps" in over or (over and "brams" not in over)
    )
    if helps and params.cost_unit == "auto":
        other = "multipliers" if spec.cost_unit == "tables" else "tables"
        tried.append(_fit(spec.replace(cost_unit=other), target, like))
    return min(tried, key=lambda each: (not each.fits, each.excess, each.used.luts))


@functools.lru_cache(256)
def _fit(spec: Spec, target: Target, like: Design | None) -> Fit:
    design = demo_design(spec) if target.kind == "demo" else Design.of(spec)
    if like and all(getattr(like.params, name) == getattr(spec, name) for name in _MODEL_OPTIONS):
        size = min(like.width, spec.max_width), min(like.height, spec.max_height)
        design = Design(spec, *size, like.model)
    used = estimate(design, target)
    return Fit(spec, used, target.chip.shares(used))
