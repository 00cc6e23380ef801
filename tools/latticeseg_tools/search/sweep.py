"""Agreement and estimated cost against each bit width, and the cheapest widths that meet a goal."""

import contextlib
import itertools
from collections.abc import Sequence

import numpy as np

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.segmentation import Plan, run
from latticeseg_hdl.design import Design
from latticeseg_tools.compare.goal import Goal
from latticeseg_tools.compare.samples import Sample, evened, shared_params
from latticeseg_tools.compare.sums import total
from latticeseg_tools.compare.truth import Truth
from latticeseg_tools.compare.widths import WidthChoice, Widths, WidthSweep
from latticeseg_tools.fpga.fitting import fit
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.wording import flags
from latticeseg_tools.search.space import Space, smallest, within

MAX_PIXELS = 2**27
_HOPELESS, _NOISE_PIXELS, _NOISE_IOU = 2, 16, 0.005
"""Widths that lose twice what is allowed, and a little more, rule out all narrower ones."""


def sweep(
    samples: Sequence[Sample], params: Params, model: ClassModel | None, target: Target, goal: Goal
) -> WidthSweep:
    plans: list[Plan] = []
    for sample in progress.track(samples, "fitting", unit="image"):
        plans.append(sample.plan(params, model))
        if sum(np.prod(plan.picture.shape) for plan in plans) > MAX_PIXELS:
            raise LatticesegError(f"a sweep takes at most {MAX_PIXELS:,} pixels in all; give fewer images")
    search = _Search(plans, list(map(Sample.truth, samples, plans)), target, goal)
    own = {name: getattr(search.params, name) for name in search.ranges}
    turns = [(name, bits) for name, values in search.ranges.items() for bits in values]
    curves: dict[str, list[WidthChoice]] = {name: [] for name in own}
    for name, bits in progress.track(turns, "sweeping", unit="design"):
        curves[name].append(search.point(own | {name: bits}))
    cheapest = search.cheapest()
    return WidthSweep(
        chip=target.chip.name,
        min_agreement=goal.min_agreement,
        max_iou_loss=goal.max_iou_loss,
        design=search.point(own),
        cheapest=cheapest,
        narrower=search.narrower(cheapest) if cheapest else [],
        curves=curves,
        designs=sorted(search.points.values(), key=_order),
    )


def _order(point: WidthChoice) -> tuple[float, int, float]:
    return point.price, sum(point.widths.values()), -point.agreement


class _Search:
    def __init__(self, plans: list[Plan], truths: list[Truth | None], target: Target, goal: Goal) -> None:
        self.floats = [run(plan).labels for plan in plans]
        self.pixels = sum(labels.size for labels in self.floats)
        # No width bears on the correction of uneven light, so it is done once.
        self.plans, self.truths, self.goal = [evened(plan, "fixed") for plan in plans], truths, goal
        self.measured: dict[tuple[int, ...], tuple[float, float | None]] = {}
        self.points: dict[tuple[int, ...], WidthChoice] = {}
        asked = shared_params(plans)
        self.params = params = asked.resolve()
        exact = params.replace(activation_bits="auto").activation_bits
        self.ranges = {
            "cost_bits": range(1, max(10, params.cost_bits) + 1),
            "activation_bits": range(1, min(12, max(exact + 2, params.activation_bits)) + 1),
            "mean_fraction_bits": range(5),
        }
        if params.pricing != "gaussians":
            del self.ranges["mean_fraction_bits"]
        if params.pricing == "colours":
            self.ranges["table_bits"] = range(2, 7)
        if not params.data_term:
            del self.ranges["cost_bits"]
        self.space: Space | None = None
        with contextlib.suppress(LatticesegError):
            like = Design.of(plans[0].params, plans[0].picture.shape, plans[0].model)
            # One cost unit for all widths, so that the costs differ by the widths alone.
            self.space = Space(fit(asked.replace(**target.chip.options), target, like).params, target, like)

    def point(self, widths: Widths) -> WidthChoice:
        found, figures = self.space and self.space.fit(widths), self._figures(widths)
        cost, price = (found.used, found.price) if found else (None, sum(widths.values()))
        point = WidthChoice(widths, flags(widths), *figures, self.goal.met(*figures), cost, price)
        return self.points.setdefault(tuple(widths.values()), point)

    def narrower(self, point: WidthChoice) -> list[WidthChoice]:
        less = {name: bits - 1 for name, bits in point.widths.items() if bits - 1 in self.ranges[name]}
        return [self.point(point.widths | {name: bits}) for name, bits in less.items()]

    def cheapest(self) -> WidthChoice | None:
        designs = (
            dict(zip(self.ranges, bits, strict=True)) for bits in itertools.product(*self.ranges.values())
        )
        widest = {name: values[-1] for name, values in self.ranges.items()}
        lenient, hopeless = self._lenient_goal(), list[Widths]()

        def will_do(widths: Widths) -> bool:
            # A width is first tried with the others at their widest, which rules out many designs at once.
            for trial in (*(widest | {name: bits} for name, bits in widths.items()), widths):
                if any(within(widths, other) for other in hopeless):
                    return False
                if not lenient.met(*self._figures(trial)):
                    hopeless.append(trial)
            return self.goal.met(*self._figures(widths))

        for widths in smallest(designs, will_do) or [widest]:
            self.point(widths)
        # Fewer bits are now and then luckier, so step down until no neighbour does as well for less.
        best = None
        while (found := min((p for p in self.points.values() if p.met), key=_order, default=None)) != best:
            assert found is not None
            self.narrower(best := found)
        return best

    def _lenient_goal(self) -> Goal:
        least, most = self.goal.min_agreement, self.goal.max_iou_loss
        return Goal(
            None if least is None else 1 - _HOPELESS * (1 - least) - _NOISE_PIXELS / self.pixels,
            None if most is None else _HOPELESS * most + _NOISE_IOU,
        )

    def _figures(self, widths: Widths) -> tuple[float, float | None]:
        """The agreement and the loss of IoU."""
        key = tuple(widths.values())
        if key not in self.measured:
            agreeing, scores = 0, []
            for plan, floating, truth in zip(self.plans, self.floats, self.truths, strict=True):
                fixed = run(plan.replace(**widths), "fixed").labels
                agreeing += int(np.count_nonzero(fixed == floating))
                scores += [truth.scores(floating, fixed)] if truth else []
            self.measured[key] = agreeing / self.pixels, total(scores).iou_loss if scores else None
        return self.measured[key]
