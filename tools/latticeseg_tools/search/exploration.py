"""The search over lanes, stages and bit widths for a video mode on a board."""

import dataclasses
import itertools
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg.segmentation import Plan, run
from latticeseg_hdl.design import MAX_NEURONS
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.compare.causes import settled_stages
from latticeseg_tools.fpga.fitting import Fit, fit
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.fpga.video import needed_mhz

_PIXEL_BUDGET = 300_000
_BAND_ROWS = 48
_WIDTHS = ("activation_bits", "cost_bits", "mean_fraction_bits")


@dataclasses.dataclass(frozen=True)
class Point:
    """`agreement` is with the float engine, run until it settles. `price` is the mean share of the chip."""

    options: dict[str, Any]
    agreement: float
    cost: Resources
    price: float
    mhz: float


def sampled(plan: Plan, images: int) -> Plan:
    """A large picture's evenly spaced bands of rows, under the class model of the whole picture."""
    height, width = plan.picture.shape
    bands = max(1, _PIXEL_BUDGET // images // (_BAND_ROWS * width))
    if (bands + 1) * _BAND_ROWS >= height:
        return plan
    tops = ((np.arange(bands) + 0.5) * height / bands).astype(int) - _BAND_ROWS // 2
    levels = plan.picture.levels[(tops[:, None] + np.arange(_BAND_ROWS)).ravel()]
    return dataclasses.replace(plan, picture=dataclasses.replace(plan.picture, levels=levels, opaque=None))


def candidates(
    base: Params, pinned: Collection[str], target: Target, video: VideoTiming, mhz: float
) -> list[Fit]:
    """The designs that keep up and fit, each with the fewest lanes that do.

    The `pinned` options stay as in `base`.
    """
    spec = base.resolve()
    exact = spec.activation_bits
    ranges: dict[str, Sequence[int]] = {
        "lanes": (1, 2, 4, 8),
        "stages": (1, 2, 3, 4, 6, 8, 12, 16, 24, 32),
        "activation_bits": range(max(1, exact - 2), exact + 1),
        "cost_bits": range(3, 9) if base.data_term else [base.cost_bits],
        "mean_fraction_bits": (1, 3),
    }
    ranges |= {name: [getattr(spec, name)] for name in ranges if name in pinned}
    lanes = ranges.pop("lanes")
    found, fast = [], []
    for values in itertools.product(*ranges.values()):
        for params in (base.replace(lanes=n, **dict(zip(ranges, values, strict=True))) for n in lanes):
            if (
                needed_mhz(video, params) > mhz
                or params.lanes * params.resolve().stages * spec.classes > MAX_NEURONS
            ):
                continue
            fast.append(fit(params, target))
            if not fast[-1].excess:
                found.append(fast[-1])
                break
    if not fast:
        raise LatticesegError(
            f"no core keeps up with {video} at {mhz:g} MHz with up to {max(lanes)} lane(s);"
            " choose a slower mode, a faster board or a higher --mhz"
        )
    if not found:
        least = min(fast, key=lambda each: each.excess)
        raise LatticesegError(
            f"no core for {video} fits the {target.chip.name} with room to spare"
            f" (the smallest has {least.used});"
            " choose a smaller mode, fewer classes or a larger board"
        )
    return found


def measure(plans: Sequence[Plan], designs: Sequence[Fit], video: VideoTiming) -> list[Point]:
    """One run of the fixed engine, watched after each iteration, serves every count of stages."""

    def changed(plan: Plan, **changes: Any) -> Plan:
        return plan.replace(regularize=0, **changes)

    settled = [run(changed(plan, stages=settled_stages(plan.params))).labels for plan in plans]
    pixels = sum(labels.size for labels in settled)
    groups: dict[tuple[int, ...], list[Fit]] = {}
    for design in designs:
        groups.setdefault(tuple(getattr(design.params, name) for name in _WIDTHS), []).append(design)

    points = []
    for widths, group in progress.track(groups.items(), "measuring", len(groups), "design"):
        stages = max(design.params.stages for design in group)
        options = dict(zip(_WIDTHS, widths, strict=True))
        agreeing = sum(
            _agreeing(changed(plan, stages=stages, **options), wanted)
            for plan, wanted in zip(plans, settled, strict=True)
        )
        for design in group:
            params = design.params
            shape = {"lanes": params.lanes, "stages": params.stages, **options, "cost_unit": params.cost_unit}
            share = float(np.asarray(agreeing)[params.stages] / pixels)
            points.append(Point(shape, share, design.used, design.price, needed_mhz(video, params)))
    return sorted(points, key=lambda point: (point.price, -point.agreement))


def _agreeing(plan: Plan, wanted: np.ndarray) -> np.ndarray:
    counts: list[int] = []
    run(plan, "fixed", watch=lambda labels: counts.append(int(np.count_nonzero(labels == wanted))))
    return np.array(counts)


def frontier(points: Sequence[Point]) -> list[Point]:
    """Of points in order of price, those that agree better than every cheaper one."""
    best: list[Point] = []
    for point in points:
        if not best or point.agreement > best[-1].agreement:
            best.append(point)
    return best
