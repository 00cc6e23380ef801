"""An elaborated design's signals as nets: one for each field of a struct, and for each driver."""

import dataclasses
import itertools
from collections.abc import Iterator
from typing import Any

from amaranth import Format, Fragment, Signal, Value
from amaranth.hdl import _ast, _ir, _xfrm
from amaranth.hdl._mem import MemoryInstance
from amaranth.lib import wiring


@dataclasses.dataclass(eq=False)
class Net:
    """`driver` is the path of a module, () outside the design, or None. `domain` is comb for a wire."""

    signal: Signal
    field: str
    low: int
    width: int
    driver: tuple[str, ...] | None
    domain: str


class Nets:
    def __init__(self, top: wiring.Component) -> None:
        ports = [Value.cast(value) for _, _, value in top.signature.flatten(top)]
        self.design = design = Fragment.get(top, None).prepare(ports)
        _ir.build_netlist(design)  # Refuses a loop in logic, and a bit with two drivers.
        chunks, idle = _ast.SignalDict(), _ast.SignalDict((port, ()) for _, port, _ in design.ports)
        for fragment, info in design.fragments.items():
            for _, flow, signal in members(fragment):
                design._use_signal(fragment, signal)
                if flow is wiring.Out:
                    idle[signal] = info.name
            for domain, statements in fragment.statements.items():
                (masks := _xfrm.LHSMaskCollector()).visit_stmt(statements)
                for signal, low, high in masks.chunks():
                    chunks.setdefault(signal, []).append((low, high or len(signal), (info.name, domain)))
            for port in fragment._read_ports if isinstance(fragment, MemoryInstance) else ():
                chunks[port._data] = [(0, len(port._data), (info.name[:-1], f"read {port._domain}"))]
        self._nets = _ast.SignalDict(
            (signal, list(_split(signal, chunks.get(signal, []), idle.get(signal))))
            for signal in _ast.SignalSet([*chunks, *design.signal_lca])
        )
        self.driven: dict[Any, list[Net]] = {info.name: [] for info in design.fragments.values()}
        for net in itertools.chain.from_iterable(self._nets.values()):
            self.driven.setdefault(net.driver, []).append(net)

    def __getitem__(self, signal: Signal | None) -> list[Net]:
        return [] if signal is None else self._nets.get(signal, [])

    def leaves(self, net: Net, path: tuple[str, ...]) -> bool:
        """Whether a module above the one at `path` uses the net."""
        return len(self.design.fragments[self.design.signal_lca[net.signal]].name) < len(path)


def members(fragment: Fragment) -> Iterator[tuple[tuple, wiring.Flow, Signal]]:
    """The path, flow and signal of each port that a module's component declares."""
    for origin in fragment.origins or ():
        if isinstance(origin, wiring.Component) and not isinstance(fragment, MemoryInstance):
            for path, member, value in origin.signature.flatten(origin):
                if isinstance(signal := Value.cast(value), Signal):
                    yield path, member.flow, signal


def _split(signal: Signal, chunks: list[Any], idle: Any) -> Iterator[Net]:
    fields = dict(_fields(signal._format, 0, ""))
    cuts = {*fields, len(signal)}
    if len({driver for _, _, driver in chunks}) > 1:
        cuts.update(edge for chunk in chunks for edge in chunk[:2])
    for low, high in itertools.pairwise(sorted(cuts)):
        drivers = (driver for start, stop, driver in chunks if start < high and low < stop)
        yield Net(signal, fields.get(low, f"_{low}"), low, high - low, *next(drivers, (idle, "comb")))


def _fields(form: Any, low: int, name: str) -> Iterator[tuple[int, str]]:
    """The lowest bit and the name of each field, through nested structs. An array or a union stays whole."""
    fields = form._fields if isinstance(form, Format.Struct) else {}
    widths = [len(each._value if hasattr(each, "_value") else each._chunks[0][0]) for each in fields.values()]
    yield low, name
    if fields and sum(widths) == len(form._value):
        for (field, each), start in zip(fields.items(), itertools.accumulate([low, *widths]), strict=False):
            yield from _fields(each, start, f"{name}_{field}")
