"""Agreement and estimated cost against each bit width, and the cheapest widths that agree well enough."""

import contextlib
import dataclasses
import itertools
from collections.abc import Sequence

import numpy as np

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.segmentation import Plan, run
from latticeseg_tools.compare.samples import Sample, shared_params
from latticeseg_tools.fpga.fitting import fit
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.wording import flags
from latticeseg_tools.search.space import Space, smallest, within

MAX_PIXELS = 2**27
_HOPELESS, _NOISE_PIXELS = 2, 16
"""Widths that lose twice the allowed pixels, and a few more, rule out all narrower ones."""

Widths = dict[str, int]


@dataclasses.dataclass(frozen=True)
class WidthChoice:
    """`cost` is None for what has no hardware."""

    widths: Widths
    flags: str
    agreement: float
    cost: Resources | None


@dataclasses.dataclass(frozen=True)
class Sweep:
    chip: str
    min_agreement: float
    design: WidthChoice
    curves: dict[str, list[WidthChoice]]
    cheapest: WidthChoice | None


def sweep(
    samples: Sequence[Sample], params: Params, model: ClassModel | None, target: Target, wanted: float
) -> Sweep:
    plans: list[Plan] = []
    for sample in progress.track(samples, "fitting", unit="image"):
        plans.append(sample.plan(params, model))
        if sum(np.prod(plan.picture.shape) for plan in plans) > MAX_PIXELS:
            raise LatticesegError(f"a sweep takes at most {MAX_PIXELS:,} pixels in all; give fewer images")
    search = _Search(plans, target)
    own = {name: getattr(search.params, name) for name in search.ranges}
    turns = [(name, bits) for name, values in search.ranges.items() for bits in values]
    curves: dict[str, list[WidthChoice]] = {name: [] for name in own}
    for name, bits in progress.track(turns, "sweeping", unit="design"):
        curves[name].append(search.point(own | {name: bits}))
    return Sweep(target.chip.name, wanted, search.point(own), curves, search.cheapest(wanted))


class _Search:
    def __init__(self, plans: list[Plan], target: Target) -> None:
        self.plans = plans
        self.floats = [run(plan).labels for plan in plans]
        self.measured: dict[tuple[int, ...], float] = {}
        asked = shared_params(plans)
        self.params = params = asked.resolve()
        exact = params.replace(activation_bits="auto").activation_bits
        self.ranges = {
            "cost_bits": range(1, max(10, params.cost_bits) + 1),
            "activation_bits": range(1, min(12, max(exact + 2, params.activation_bits)) + 1),
            "mean_fraction_bits": range(5),
        }
        if not params.data_term:
            del self.ranges["cost_bits"]
        self.space: Space | None = None
        with contextlib.suppress(LatticesegError):
            # One cost unit for all widths, so that the costs differ by the widths alone.
            self.space = Space(fit(asked.replace(**target.chip.options), target).params, target)

    def point(self, widths: Widths) -> WidthChoice:
        cost = self.space.fit(widths).used if self.space else None
        return WidthChoice(widths, flags(widths), self._agreement(widths), cost)

    def cheapest(self, wanted: float) -> WidthChoice | None:
        """By price, or by bits where there is no hardware."""
        designs = (
            dict(zip(self.ranges, bits, strict=True)) for bits in itertools.product(*self.ranges.values())
        )
        widest = {name: values[-1] for name, values in self.ranges.items()}
        floor = 1 - _HOPELESS * (1 - wanted) - _NOISE_PIXELS / sum(labels.size for labels in self.floats)
        hopeless: list[Widths] = []

        def agrees(widths: Widths) -> bool:
            # A width is first tried with the others at their widest, which rules out many designs at once.
            for trial in (*(widest | {name: bits} for name, bits in widths.items()), widths):
                if any(within(widths, other) for other in hopeless):
                    return False
                if self._agreement(trial) < floor:
                    hopeless.append(trial)
            return self._agreement(widths) >= wanted

        found = map(self.point, smallest(designs, agrees))
        return min(found, key=lambda each: self._price(each.widths), default=None)

    def _price(self, widths: Widths) -> float:
        return self.space.fit(widths).price if self.space else sum(widths.values())

    def _agreement(self, widths: Widths) -> float:
        key = tuple(widths.values())
        if key not in self.measured:
            fixed = (run(plan.replace(**widths), "fixed") for plan in self.plans)
            agreeing = sum(
                np.count_nonzero(result.labels == labels)
                for result, labels in zip(fixed, self.floats, strict=True)
            )
            self.measured[key] = float(agreeing / sum(labels.size for labels in self.floats))
        return self.measured[key]
