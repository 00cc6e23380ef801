"""Functional coverage: the cases that a core can meet, and those that a run has checked."""

import dataclasses
from collections.abc import Callable, Collection, Iterator

import numpy as np

from latticeseg_hdl.control.registers import STREAM_ERRORS, Access
from latticeseg_hdl.design import Design
from latticeseg_sim.checking.corners import Bin, corner_goals, corners_of
from latticeseg_sim.oracle import Frame
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import script
from latticeseg_sim.stimulus.script import Observation

_GROUPS = ("sizes", "stalls", "ties", "saturation", "errors", "registers")
_SIZES: dict[str, Callable[[Frame], object]] = {
    "1x1": lambda frame: frame.height == frame.width == 1,
    "one row": lambda frame: frame.height == 1 < frame.width,
    "one column": lambda frame: frame.width == 1 < frame.height,
    "full last beat": lambda frame: frame.width % frame.params.lanes == 0,
    "part-filled last beat": lambda frame: frame.width % frame.params.lanes,
    "max_width": lambda frame: frame.width == frame.params.max_width,
}
_FROM_RESET = ("sizes", "the size from reset")


@dataclasses.dataclass(frozen=True)
class Group:
    reached: list[str]
    missed: list[str]


@dataclasses.dataclass(frozen=True)
class Coverage:
    reached: int
    total: int
    groups: dict[str, Group]

    @classmethod
    def of(cls, goals: Collection[Bin], reached: Collection[Bin]) -> "Coverage":
        groups = {name: Group([], []) for name in _GROUPS}
        for goal in sorted(goals):
            group = groups[goal[0]]
            (group.reached if goal in reached else group.missed).append(goal[1])
        return cls(sum(len(group.reached) for group in groups.values()), len(goals), groups)


def goals_of(design: Design) -> set[Bin]:
    """Only what a core of this build can meet."""
    params = design.params
    wide, tall, streams = params.max_width > 1, params.max_height > 1, not params.camera
    spans_beats = (params.max_width if params.control else design.width) > params.lanes
    sizes = dict.fromkeys(_SIZES, True) | {
        "one row": wide,
        "one column": tall,
        "full last beat": params.max_width >= params.lanes,
        "part-filled last beat": params.lanes > 1,
    }
    possible: dict[str, dict[str, bool]] = {
        "sizes": sizes if params.control else {},
        "stalls": {
            **dict.fromkeys(("input gap", "input held"), streams),
            "output held": True,
            "a beat a clock": streams and spans_beats,
            "control port paused": params.control,
        },
        "errors": {
            "short_line": spans_beats,
            "long_line": True,
            "early_start": streams and spans_beats,
            "missing_start": params.tlast != "packet" and not params.line_scan,
            "bad_settings": params.control,
            "overflow": params.control and params.camera,
        },
    }
    goals = {(group, name) for group, names in possible.items() for name, can in names.items() if can}
    for register in design.registers if params.control else ():
        if register.access is not Access.COMMAND:
            goals.add(("registers", f"{register.name} read"))
        if register.access not in (Access.CONSTANT, Access.STATUS):
            goals.add(("registers", f"{register.name} written"))
    return goals | corner_goals(design) | {_FROM_RESET}


def reached_by(scenario: Scenario, seen: Observation) -> set[Bin]:
    """Of a run that passed. A frame that a reset cut short counts only for its size from reset."""
    design, reached = scenario.design, {*_stalls(scenario, seen), *_accesses(scenario)}
    for stretch, beats in zip(scenario.stretches, seen.outputs, strict=True):
        left = len(beats)
        for frame in stretch.frames:
            if left > 0 and frame.width == design.width and (frame.endless or frame.height == design.height):
                reached.add(_FROM_RESET)
            if (left := left - len(frame.beats)) >= 0:
                reached |= {("sizes", name) for name, holds in _SIZES.items() if holds(frame)}
                reached |= corners_of(design, frame)
    if not design.params.control:  # No flag can be read, but the frames that would raise it were checked.
        reached |= {("errors", flag.name) for flag in STREAM_ERRORS if flag.name in scenario.oracle.errors}
    return reached


def _stalls(scenario: Scenario, seen: Observation) -> Iterator[Bin]:
    paused = {name for name, pattern in scenario.pauses.items() if not np.all(pattern)}
    taken, given = np.diff(seen.input_cycles), np.diff(seen.output_cycles)
    met = {
        "input gap": "input" in paused and (taken > 1).any(),
        "input held": seen.input_waits,
        "output held": seen.output_waits,
        "a beat a clock": (taken == 1).any() and (given == 1).any(),
        "control port paused": seen.values and paused >= {"aw", "w", "b", "ar", "r"},
    }
    return (("stalls", name) for name, is_met in met.items() if is_met)


def _accesses(scenario: Scenario) -> Iterator[Bin]:
    table = {register.address: register for register in scenario.registers.values()}
    for action in scenario.actions:
        if isinstance(action, script.Write) and action.strobes and action.address in table:
            yield "registers", f"{table[action.address].name} written"
        if isinstance(action, script.Read) and (register := table.get(action.address)):
            yield "registers", f"{register.name} read"
            if register.name == "errors":
                yield from (("errors", flag) for flag, up in register.unpack(action.value).items() if up)
