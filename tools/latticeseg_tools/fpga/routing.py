"""Placing and routing a netlist, and the clocks that it reaches."""

import dataclasses
import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from latticeseg._support import progress
from latticeseg._support.programs import run_tool
from latticeseg_tools.fpga.chips import ECP5, GOWIN, TOP, Chip
from latticeseg_tools.fpga.gowin_timing import slowest_path
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.synthesis import NETLIST

_CROWDED_BRAMS = 0.5
_MANY_FFS = 12_000
_FAST_MHZ = 100
_NO_CLOCK = "$PACKER_GND_NET_$glb_clk"
"""nextpnr-ice40 takes a multiplier with no registers for one on this clock, and times no path through it."""
_MULTIPLY_NS = 11.3
"""The slowest path through the UP5K's multiplier, from Project IceStorm's timing table. The open tools
have no figure for Gowin's, so it is allowed the same."""
_MULTIPLY = {"type": "logic", "delay": _MULTIPLY_NS}
_HOLD_VIOLATION = re.compile(r"Hold/min time violation for .*'(?:\w+edge )?(.+)':")


@dataclasses.dataclass(frozen=True)
class Hop:
    """A net of a path, and the time from the clock edge to its far end."""

    net: str
    arrival_ns: float


@dataclasses.dataclass(frozen=True)
class CriticalPath:
    start: str
    end: str
    logic_ns: float
    routing_ns: float
    hops: list[Hop]

    def __str__(self) -> str:
        head = f"critical path: {self.logic_ns:.2f} ns of logic and {self.routing_ns:.2f} ns of routing"
        hops = (f"  {hop.arrival_ns:6.2f} ns  {hop.net}" for hop in self.hops)
        return "\n".join([head, f"  from {self.start}", *hops, f"  to {self.end}"])


@dataclasses.dataclass(frozen=True)
class Clock:
    name: str
    target_mhz: float
    fmax_mhz: float
    critical_path: CriticalPath
    holds: bool = True
    """Whether no data reaches a register too soon after the edge. A slower clock cannot mend that."""

    @property
    def margin(self) -> float:
        return self.fmax_mhz / self.target_mhz

    @property
    def met(self) -> bool:
        return self.margin >= 1 and self.holds

    def limited_by(self, steps: list[dict[str, Any]]) -> "Clock":
        """With a path that nextpnr did not time."""
        path = _path(steps)
        fmax = round(1000 / (path.logic_ns + path.routing_ns), 3)
        return dataclasses.replace(self, fmax_mhz=fmax, critical_path=path) if fmax < self.fmax_mhz else self


def choose_placer(chip: Chip, used: Resources, mhz: float) -> str:
    """The heap placer is slow on a large design; with most block RAM in use, so is routing its result.

    It also leaves multipliers too far from their registers for a fast clock.
    """
    large = used.ffs > _MANY_FFS or used.shares(chip.capacity)["brams"] > _CROWDED_BRAMS
    return "static" if chip.family is ECP5 and (large or mhz > _FAST_MHZ) else "heap"


def route(chip: Chip, folder: Path, *, mhz: float, seed: int, placer: str) -> list[Clock]:
    """Route the netlist in `folder`. `mhz` is the target of each clock that has no constraint."""
    report, delays = f"{TOP}.timing.json", folder / f"{TOP}.sdf"
    options = f"--json {NETLIST} --report {report} --timing-allow-fail --freq {mhz} --placer {placer}"
    options += f" --sdf {delays.name}" * (chip.family is GOWIN)
    command = f"{chip.family.place} {chip.place} {options} --seed {seed} {chip.family.output} {TOP}.routed"
    progress.note("placing and routing")
    log = run_tool(command.split(), folder, f"{TOP}.nextpnr.log")
    clocks = read_clocks(json.loads((folder / report).read_text()), log)
    if chip.family is GOWIN:
        slowest = slowest_path(delays.read_text(), _MULTIPLY_NS)
        delays.unlink()
        return [clock.limited_by(slowest) for clock in clocks]
    return clocks


def pack_ports(place: str, ports: Sequence[str], folder: Path) -> dict[str, Any]:
    """nextpnr's report on a design of these ports alone. It takes a moment, and fails on a wrong pin."""
    inputs = {name: {"direction": "input", "bits": [bit]} for bit, name in enumerate(ports, 2)}
    module = {"attributes": {"top": 1}, "ports": inputs, "cells": {}, "netnames": {}}
    (folder / NETLIST).write_text(json.dumps({"modules": {TOP: module}}))
    run_tool(f"{place} --json {NETLIST} --pack-only --report report.json".split(), folder)
    return json.loads((folder / "report.json").read_text())


def read_clocks(report: dict[str, Any], log: str = "") -> list[Clock]:
    """The clocks of nextpnr's report. Only its log tells of hold violations."""
    worst = {
        (path["from"].split()[-1], path["to"].split()[-1]): path["path"] for path in report["critical_paths"]
    }
    rates = {name: rate for name, rate in report["fmax"].items() if name != _NO_CLOCK}
    early = set(_HOLD_VIOLATION.findall(log))
    clocks = []
    for name, rate in rates.items():
        clock = Clock(
            name.removeprefix("$glbnet$"),
            round(rate["constraint"], 3),
            round(rate["achieved"], 3),
            _path(worst[name, name]),
            # A violation on a clock that has no rate of its own counts against all.
            holds=early <= rates.keys() - {name},
        )
        if (name, _NO_CLOCK) in worst and (_NO_CLOCK, name) in worst:
            chained = [*worst[_NO_CLOCK, _NO_CLOCK], _MULTIPLY] if (_NO_CLOCK, _NO_CLOCK) in worst else []
            clock = clock.limited_by([*worst[name, _NO_CLOCK], _MULTIPLY, *chained, *worst[_NO_CLOCK, name]])
        clocks.append(clock)
    return clocks


def _path(steps: list[dict[str, Any]]) -> CriticalPath:
    hops, arrival, routing = [], 0.0, 0.0
    for step in steps:
        arrival += step["delay"]
        if step["type"] == "routing":
            routing += step["delay"]
            hops.append(Hop(step["net"], round(arrival, 3)))
    start, end = (f"{step['to']['cell']}.{step['to']['port']}" for step in (steps[0], steps[-1]))
    return CriticalPath(start, end, round(arrival - routing, 3), round(routing, 3), hops)
