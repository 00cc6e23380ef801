"""The nearest design that fits a chip."""

import math
from collections.abc import Mapping
from typing import Any

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params, Spec
from latticeseg_hdl.datapaths.kinds import kind_of, kind_type
from latticeseg_tools.fpga.fitting import Fit, fit
from latticeseg_tools.fpga.target import Target
from latticeseg_tools.output.wording import flags

_SIDES = (
    16,
    32,
    48,
    64,
    96,
    128,
    160,
    192,
    256,
    320,
    384,
    512,
    640,
    800,
    1024,
    1280,
    1920,
    2048,
    2560,
    3840,
    4096,
)


_KNOBS: dict[str, tuple[Any, float]] = {
    "stages": (range(1, 257), 1),
    "lanes": ((1, 2, 4, 8), 1.5),
    "regularize": (range(33), 1),
    "camera_fifo": ([2**n for n in range(5, 17)], 1),
    "max_width": (_SIDES, 2),
    "max_height": (_SIDES, 2),
    "cost_bits": (range(4, 13), 4),
    "activation_bits": (range(2, 13), 4),
    "pixel_bits": ((8, 10, 12), 8),
    "classes": (range(2, 17), 6),
    "statistics": ((False, True), 5),
    "adapt": ((False, True), 6),
}
"""What may be reduced: its values, and how much a halving of it is felt."""


def nearest(params: Params, target: Target) -> dict[str, Any] | None:
    """The least felt changes that make a design fit. Those that change no label come first."""
    freed = params.replace(cost_unit="auto", **target.chip.options)
    changes = _reductions(freed, target) if fit(freed, target).excess else {}
    if changes is None:
        return None
    best = freed.replace(**changes)
    best = best.replace(cost_unit=fit(best, target).params.cost_unit)
    for name in (*target.chip.options, "cost_unit"):
        if fit(best.replace(**{name: getattr(params, name)}), target).excess:
            changes[name] = getattr(best, name)
        else:
            best = best.replace(**{name: getattr(params, name)})
    return changes


def _reductions(params: Params, target: Target) -> dict[str, Any] | None:
    """The best of each option lowered alone, and of several halved in turn."""
    spec = kind_of(params).spec

    def excess(changes: Mapping[str, Any]) -> float:
        return fit(params.replace(**changes), target).excess

    def felt(changes: Mapping[str, Any]) -> float:
        lost = {
            name: (getattr(spec, name) + 0.5) / (value + 0.5)
            for name, value in changes.items()
            if name in lower
        }
        return sum(_KNOBS[name][1] * math.log2(ratio) for name, ratio in lost.items())

    def restored(changes: dict[str, Any]) -> dict[str, Any]:
        """Each option raised again, the most felt first, as far as the design still fits."""
        for name in sorted(changes.keys() & lower.keys(), key=lambda name: -_KNOBS[name][1]):
            values = [*lower[name], getattr(spec, name)]
            low, high = values.index(changes[name]), len(values)
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if excess(changes | {name: values[middle]}) else (middle, high)
            changes = changes | {name: values[low]}
        return {name: value for name, value in changes.items() if value != getattr(spec, name)}

    lower = _lower_values(spec)
    options = [restored({name: values[0]}) for name, values in lower.items() if not excess({name: values[0]})]
    changes: dict[str, Any] = {}
    while left := excess(changes):
        halved = (_halved(name, changes.get(name, getattr(spec, name)), lower[name]) for name in lower)
        steps = [changes | step for step in halved if step]
        if not steps:
            return None
        changes = max(steps, key=lambda step: (left - excess(step)) / (felt(step) - felt(changes)))
    return min([*options, restored(changes)], key=felt)


def _lower_values(spec: Spec) -> dict[str, list[Any]]:
    unused = {"max_height": not kind_type(spec).keeps_frame, "camera_fifo": not spec.camera}
    lower = {
        name: [value for value in values if value < getattr(spec, name)]
        for name, (values, _) in _KNOBS.items()
        if not unused.get(name)
    }
    if kind_type(spec).takes_labels:
        lower["regularize"].remove(0)
    return {name: values for name, values in lower.items() if values}


def _halved(name: str, value: Any, lower: list[Any]) -> dict[str, Any]:
    below = [each for each in lower if each < value]
    return {name: min(below, key=lambda each: abs(each - value / 2))} if below else {}


def shortfall(found: Fit, target: Target, changes: Mapping[str, Any] | None) -> str:
    """One line: what does not fit, and what would."""
    lacks = target.chip.lacks(found.used)
    remedy = "choose a larger board" if changes is None else f"the nearest that fits has {flags(changes)}"
    return f"the design does not fit the {target.chip.name}: it needs an estimated {lacks}; {remedy}"


def fitted(params: Params, target: Target) -> Spec:
    """`params` with `cost_unit` resolved, or a refusal."""
    found = fit(params, target)
    if not found.fits:
        raise LatticesegError(shortfall(found, target, nearest(params, target)))
    return found.params
