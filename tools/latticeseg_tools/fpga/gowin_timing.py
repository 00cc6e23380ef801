"""The slowest path of a routed Gowin design, worked out from its SDF file.

nextpnr 0.11 passes over each path through a multiplier, a LUT of fewer than four inputs, a LUT that only
feeds a flip-flop, or a dual-port RAM's second port. Its SDF still has the delay of every wire.
"""

import collections
import graphlib
import re
from typing import Any

_LUT_NS, _RAM_NS, _SETUP_NS = 1.098, 3.46, 0.399
"""Where nextpnr gives no delay: the slowest that it has for a LUT, a RAM's output and a set-up."""
_CLOCKED = ("DFF", "SP", "DP", "SDP", "RAM", "pROM")

_CELL = re.compile(r'\(CELLTYPE "(\w+)"\)\s*\(INSTANCE (\S+)\)(.*?)(?=\(CELLTYPE|\Z)', re.DOTALL)
_SLOWEST = r"\(\d+:\d+:(\d+)\)"
_WIRE = re.compile(rf"INTERCONNECT (\S+)/(\S+) (\S+)/(\S+) {_SLOWEST}")
_ARC = re.compile(rf"IOPATH (\S+) (\S+) {_SLOWEST}")

Pin = tuple[str, str]
"""A cell and its port."""
Step = dict[str, Any]


def slowest_path(sdf: str, multiply_ns: float) -> list[Step]:
    """From a register to a register, in the steps of nextpnr's report. All share one clock, with no skew."""
    arcs, starts, ends = _graph(sdf.replace("\\", ""), multiply_ns)
    arrivals: dict[Pin, tuple[float, Pin | None, str]] = {}
    for pin in graphlib.TopologicalSorter(arcs).static_order():
        ways: list[tuple[float, Pin | None, str]] = [(starts[pin], None, "clk-to-q")] if pin in starts else []
        ways += [
            (arrivals[source][0] + ns, source, kind)
            for source, (ns, kind) in arcs.get(pin, {}).items()
            if source in arrivals
        ]
        if ways:
            arrivals[pin] = max(ways, key=lambda way: way[0])

    at: Pin | None = max((pin for pin in ends if pin in arrivals), key=lambda pin: arrivals[pin][0])
    steps = [_step("setup", _SETUP_NS, at, at)]
    while at is not None:
        ns, source, kind = arrivals[at]
        steps.append(_step(kind, ns - (arrivals[source][0] if source else 0), source or at, at))
        at = source
    return steps[::-1]


def _graph(
    sdf: str, multiply_ns: float
) -> tuple[dict[Pin, dict[Pin, tuple[float, str]]], dict[Pin, float], list[Pin]]:
    """What leads to each pin and how long it takes, the pins where paths start, and those where they end."""
    kinds, known = dict[str, str](), dict[tuple[str, str, str], float]()
    for kind, cell, body in _CELL.findall(sdf):
        kinds[cell] = "LUT" if kind.startswith("LUT") else kind
        known |= {(kinds[cell], source, port): int(ps) / 1000 for source, port, ps in _ARC.findall(body)}

    arcs = collections.defaultdict[Pin, dict[Pin, tuple[float, str]]](dict)
    inputs, outputs = collections.defaultdict(list), []
    for driver, output, cell, port, ps in _WIRE.findall(sdf):
        arcs[cell, port][driver, output] = int(ps) / 1000, "routing"
        inputs[cell].append(port)
        outputs.append((driver, output))

    starts = {}
    for cell, output in dict.fromkeys(outputs):
        kind = kinds[cell]
        if kind.startswith(_CLOCKED):
            starts[cell, output] = known.get((kind, "CLK", output), _RAM_NS)
        usual = None if kind.startswith(_CLOCKED) else multiply_ns if kind.startswith("MULT") else _LUT_NS
        for port in inputs[cell]:
            if (ns := known.get((kind, port, output), usual)) is not None:
                arcs[cell, output][cell, port] = ns, "logic"
    ends = [(cell, port) for cell in inputs if kinds[cell].startswith(_CLOCKED) for port in inputs[cell]]
    return arcs, starts, ends


def _step(kind: str, ns: float, source: Any, to: Any) -> Step:
    return {"type": kind, "delay": ns, "net": ".".join(source), "to": {"cell": to[0], "port": to[1]}}
