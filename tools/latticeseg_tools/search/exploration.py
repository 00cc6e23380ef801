"""The search over lanes, stages and bit widths for a video mode on a board."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import renumbered
from latticeseg.segmentation import Plan, run
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_tools.compare.causes import settled_stages
from latticeseg_tools.compare.samples import evened
from latticeseg_tools.fpga.fitting import Fit
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.video import needed_mhz
from latticeseg_tools.search.space import Options, Space, smallest

_PIXEL_BUDGET = 300_000
_BAND_ROWS = 48


@dataclasses.dataclass(frozen=True)
class Point:
    """`agreement` is with the float engine, run until it settles. `price` is the mean share of the chip."""

    options: dict[str, Any]
    agreement: float
    cost: Resources
    price: float
    mhz: float


def sampled(plan: Plan, images: int) -> Plan:
    """A large picture's evenly spaced bands of rows, under the class model and the light of the whole."""
    height, width = plan.picture.shape
    bands = max(1, _PIXEL_BUDGET // images // (_BAND_ROWS * width))
    if (bands + 1) * _BAND_ROWS >= height:
        return plan
    plan = evened(plan, "fixed")  # A shading field belongs to the places in the whole picture.
    tops = ((np.arange(bands) + 0.5) * height / bands).astype(int) - _BAND_ROWS // 2
    levels = plan.picture.levels[(tops[:, None] + np.arange(_BAND_ROWS)).ravel()]
    return dataclasses.replace(plan, picture=dataclasses.replace(plan.picture, levels=levels, opaque=None))


def candidates(space: Space, pinned: Collection[str], video: VideoTiming, mhz: float) -> list[Options]:
    """The designs that keep up, each with the fewest lanes that do, as deep as the narrowest fits.

    The `pinned` options stay as they are.
    """
    spec = space.base.resolve()
    exact = spec.activation_bits
    ranges: dict[str, Sequence[int]] = {
        "stages": (1, 2, 3, 4, 6, 8, 12, 16, 24, 32),
        "activation_bits": range(max(1, exact - 2), exact + 1),
        "cost_bits": range(3, 9) if spec.data_term else [spec.cost_bits],
        **({"table_bits": (3, 4, 5)} if spec.pricing == "colours" else {"mean_fraction_bits": (1, 3)}),
        "lanes": (1, 2, 4, 8),
    }
    ranges |= {name: [getattr(spec, name)] for name in ranges if name in pinned}
    lanes, fast = ranges.pop("lanes"), list[Options]()
    for values in itertools.product(*ranges.values()):
        designs = ({"lanes": n, **dict(zip(ranges, values, strict=True))} for n in lanes)
        keeping_up = (each for each in designs if needed_mhz(video, space.base.replace(**each)) <= mhz)
        fast += itertools.islice(keeping_up, 1)
    if not fast:
        raise LatticesegError(
            f"no core keeps up with {video} at {mhz:g} MHz with up to {max(lanes)} lane(s);"
            " choose a slower mode, a faster board or a higher --mhz"
        )
    if not space.has_room(fast[0]):
        raise LatticesegError(
            f"no core for {video} fits the {space.target.chip.name} with room to spare"
            f" (the smallest has {space.fit(fast[0]).used});"
            " choose a smaller mode, fewer classes or a larger board"
        )
    if (unit := space.fit(fast[0]).params.cost_unit) != space.base.replace(**fast[0]).resolve().cost_unit:
        space.base = space.base.replace(cost_unit=unit)  # The other would be priced in vain for every design.
    narrowest = {design["stages"]: design for design in reversed(fast)}
    deepest = space.last_with_room(sorted(narrowest), narrowest.__getitem__)["stages"]
    return [design for design in fast if design["stages"] <= deepest]


def search(
    space: Space, plans: Sequence[Plan], designs: Sequence[Options], video: VideoTiming, wanted: float
) -> list[Point]:
    """The designs that were priced and fit, by price.

    They include the cheapest that reaches `wanted`, and each depth's most accurate if that is a gain.
    """
    agreement, best = _agreement(plans, max(design["stages"] for design in designs)), -1.0
    depths = [list(group) for _, group in itertools.groupby(designs, key=lambda design: design["stages"])]
    for group in progress.track(depths, "measuring", unit="depth"):
        better = sorted((each for each in group if agreement(each) > best), key=agreement, reverse=True)
        best = next((agreement(each) for each in better if space.has_room(each)), best)
    for design in smallest(designs, lambda design: agreement(design) >= wanted):
        space.has_room(design)

    def point(design: Options, found: Fit) -> Point:
        options = design | {"cost_unit": found.params.cost_unit}
        return Point(options, agreement(design), found.used, found.price, needed_mhz(video, found.params))

    points = (point(design, found) for design, found in space.priced if not found.excess)
    return sorted(points, key=lambda point: (point.price, -point.agreement))


def _agreement(plans: Sequence[Plan], stages: int) -> Callable[[Options], float]:
    """One run of the fixed engine, watched after each iteration, serves every count of stages."""
    plans = [plan.replace(regularize=0) for plan in plans]
    settled = [run(plan.replace(stages=settled_stages(plan.params))).labels for plan in plans]

    @functools.cache
    def by_stages(**widths: int) -> Any:
        options = widths | {"stages": stages}
        counts = map(_agreeing, (plan.replace(**options) for plan in plans), settled)
        return sum(counts) / sum(labels.size for labels in settled)

    def agreement(design: Options) -> float:
        widths = {name: bits for name, bits in design.items() if name.endswith("_bits")}
        return float(by_stages(**widths)[design["stages"]])

    return agreement


def _agreeing(plan: Plan, wanted: np.ndarray) -> np.ndarray:
    counts: list[int] = []
    numbers = plan.label_numbers()

    def count(classes: np.ndarray) -> None:
        labels = classes if numbers is None else renumbered(numbers, classes)
        counts.append(int(np.count_nonzero(labels == wanted)))

    run(plan, "fixed", watch=count)
    return np.array(counts)


def frontier(points: Sequence[Point]) -> list[Point]:
    """Of points in order of price, those that agree better than every cheaper one."""
    best: list[Point] = []
    for point in points:
        if not best or point.agreement > best[-1].agreement:
            best.append(point)
    return best
