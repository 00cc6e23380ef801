"""The nearest design that fits a chip."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params, Spec
from latticeseg_hdl.datapaths.kinds import kind_of
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga.fitting import Fit, fit
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.wording import flags
from latticeseg_tools.search.space import Options, Space

_SIDES = (64, 96, 128, 160, 192, 256, 320, 384, 512, 640, 800, 1024, 1280, 1920, 2048, 2560, 3840, 4096)

_CAPS: list[tuple[tuple[str, ...], Sequence[Any]]] = [
    (("table_bits",), range(4, 7)),
    (("stages", "regularize"), range(1, 257)),
    (("camera_fifo",), [2**n for n in range(5, 17)]),
    (("lanes",), (1, 2, 4, 8)),
    (("coarse",), (1, 2, 4, 8)),
    (("table_bits",), range(3, 7)),
    (("max_width", "max_height"), _SIDES),
    (("regularize",), (0,)),
    (("cost_bits",), range(4, 13)),
    (("activation_bits",), range(2, 13)),
    (("statistics",), (False,)),
    (("adapt",), (False,)),
    (("classes",), range(2, 17)),
    (("pixel_bits",), (8, 10, 12)),
    (("max_width", "max_height"), (16, 32, 48)),
]
"""What is given up, the least felt first: some options, and the values that they may be held to."""


def nearest(params: Params, target: Target, like: Design | None = None) -> Options | None:
    """The least felt changes that make a design fit. Those that change no label come first."""
    freed = params.replace(cost_unit="auto", **target.chip.options)
    closer = fit(freed, target, like).params.cost_unit
    for unit in sorted(("multipliers", "tables"), key=lambda unit: unit != closer):
        space = Space(freed.replace(cost_unit=unit), target, like)
        if (changes := _reductions(space)) is not None:
            for name in (*target.chip.options, "cost_unit"):
                if (own := getattr(params, name)) != "auto" and space.fit(changes | {name: own}).excess:
                    own = getattr(space.base, name)
                changes = changes | {name: own}
            asked = vars(kind_of(params).spec) | {"cost_unit": params.cost_unit}
            return {name: value for name, value in changes.items() if value != asked[name]}
    return None


def _reductions(space: Space) -> Options | None:
    """Options are lowered in turn until the design fits. Then each rises again as far as it can."""
    kind = kind_of(space.base)
    unused = {
        "stages": kind.takes_labels,
        "max_height": not kind.keeps_frame,
        "table_bits": kind.spec.pricing != "colours",
        "camera_fifo": not kind.spec.camera,
    }
    changes: Options = {}

    def capped(before: Options, cap: int) -> Options:
        return changes | {name: min(value, cap) for name, value in before.items()}

    lowered = []
    for names, caps in _CAPS:
        before = {name: (vars(kind.spec) | changes)[name] for name in names if not unused.get(name)}
        most = max(before.values(), default=0)
        if most > caps[0] and space.fit(changes).excess and not (kind.takes_labels and caps == (0,)):
            changes = capped(before, caps[0])
            lowered.append((before, [*(cap for cap in caps if cap < most), most]))
    if space.fit(changes).excess:
        return None
    for before, caps in reversed(lowered):
        # An option that a later step has left lower stays so.
        before = {name: value for name, value in before.items() if changes[name] >= min(value, caps[0])}
        changes = space.last_with_room(caps, functools.partial(capped, before))
    return changes


def shortfall(found: Fit, target: Target, changes: Mapping[str, Any] | None) -> str:
    """One line: what does not fit, and what would."""
    lacks = target.chip.lacks(found.used)
    remedy = "choose a larger board" if changes is None else f"the nearest that fits has {flags(changes)}"
    return f"the design does not fit the {target.chip.name}: it needs an estimated {lacks}; {remedy}"


def fitted(params: Params, target: Target, like: Design | None = None) -> Spec:
    """`params` with `cost_unit` resolved, or a refusal."""
    found = fit(params, target, like)
    if not found.fits:
        raise LatticesegError(shortfall(found, target, nearest(params, target, like)))
    return found.params
