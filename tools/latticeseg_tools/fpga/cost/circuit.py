"""A design's modules as one circuit of gates, flip-flops and memories. What repeats is elaborated once."""

import collections
import contextlib
import io
import itertools
import pickle
import types
from collections.abc import Iterable, Iterator
from typing import Any

from amaranth import Elaboratable, Fragment, Instance, Module, Signal, Value
from amaranth.hdl import _ast, _xfrm
from amaranth.lib import io as pins
from amaranth.lib import memory, wiring

from latticeseg_hdl.verilog.emission import Shipped
from latticeseg_hdl.verilog.logic import static
from latticeseg_tools.fpga.cost.gates import Bits, Gates
from latticeseg_tools.fpga.cost.packing import Memory

_FEW = 3
"""Of more alike modules than this, the second stands for all but the first and the last."""

_BLOCKS: dict[tuple[bytes | None, int], "Circuit"] = {}
"""The components that this process has elaborated."""


class _AnyPin(pins.SimulationPort):
    def __getattr__(self, name: str) -> "_AnyPin":
        return self


_PLATFORM = types.SimpleNamespace(
    default_clk="clock", request=lambda *_, **__: _AnyPin("io", 8), add_clock_constraint=lambda *_: None
)
"""Stands for any board, so that an estimate needs no description of one."""


class Circuit(Gates):
    """`copies` says how many each node stands for. `roots` are the nets that pins and clocks depend on.

    An `inner` circuit is part of another, which joins its `ports`.
    """

    def __init__(self, top: Any, soft_bits: int, *, inner: bool = False) -> None:
        super().__init__(soft_bits)
        self.roots: Bits = []
        self.copies: list[int] = []
        self.driven: set[int] = set()
        self.ports = self._nets(_ports(top))
        self._add(top)
        if not inner:
            self._add_box(_ports(top, wiring.Out), _ports(top, wiring.In))
        self._count(1)
        self._known.clear()

    def _nets(self, values: Iterable[Any]) -> Bits:
        return [net for value in values for net in self.bits(Value.cast(value))]

    def _count(self, copies: int) -> None:
        self.copies += [copies] * (len(self.nodes) - len(self.copies))

    def _source(self, net: int) -> int:
        """What drives a signal's net: until something does, its initial value."""
        return self.nodes[net >> 1] + net

    def _drive(self, net: int, source: int) -> None:
        self.nodes[net >> 1] = source - net
        self.driven.add(net)

    def _add(self, part: Any) -> None:
        part._MustUse__used = True
        match part:
            case Shipped():
                # Its user has driven the core's inputs, which its Verilog takes from ports.
                ports = self._nets(getattr(part._top, name) for name in part.inputs)
                for port, net in zip(ports, self._nets(part.inputs.values()), strict=True):
                    self._drive(port, self._source(net))
                self._add(part._top)
            case memory.Memory():
                self._add_memory(part)
            case Instance():
                self._add_box(*([v for v, way in part.ports.values() if way == side] for side in "io"))
            case pins.Buffer() | pins.FFBuffer() | pins.DDRBuffer():
                self._add_box(_ports(part, wiring.In), _ports(part, wiring.Out))
            case Module():
                self._add_module(part)
            case _ if not isinstance(part, Fragment):
                self._add(part.elaborate(_PLATFORM))

    def _add_box(self, inputs: Iterable[Any], outputs: Iterable[Any]) -> None:
        self.roots += self._nets(inputs)
        for net in self._nets(outputs):
            self._drive(net, self.node(("box",)))

    def _add_module(self, m: Any) -> None:
        alike = collections.defaultdict(list)
        for part, _ in (*m._named_submodules.values(), *m._anon_submodules):
            if isinstance(part, _xfrm.TransformedElaboratable):  # Another clock or reset costs nothing.
                part._MustUse__used, part = True, part._elaboratable_
            part._MustUse__used = True
            alike[_fingerprint(part)].append(part)
        m._named_submodules, m._anon_submodules = {}, []
        fragment = m.elaborate(_PLATFORM)
        for domain, statements in fragment.statements.items():
            values: dict[int, int] = {}
            for net, when, value in self._assignments(statements, 1):
                old = values.get(net, self._source(net) if domain == "comb" else net)
                values[net] = value if when == 1 else self.node("mux", when, value, old)
            for net, value in values.items():
                if domain != "comb":
                    value = self.node(("ff", self._source(net), net not in self.reset_less, domain), value)
                self._drive(net, value)
        self.roots += self._nets(
            wire for each in fragment.domains.values() for wire in (each.clk, each.rst) if wire is not None
        )
        for part in alike.pop(None, []):
            self._add(part)
        for key, parts in alike.items():
            if (key, self.soft_bits) not in _BLOCKS:
                _BLOCKS[key, self.soft_bits] = Circuit(parts[0], self.soft_bits, inner=True)
            self._add_alike(_BLOCKS[key, self.soft_bits], parts)

    def _assignments(self, statements: Iterable[Any], when: int) -> Iterator[tuple[int, int, int]]:
        """Each net, when it is assigned, and to what. A later one overrides an earlier."""
        for each in map(static, statements):
            if isinstance(each, _ast.Switch):
                for chosen, (_, body, _) in self.cases(each.test, each.cases):
                    yield from self._assignments(body, self.all([when, chosen]))
            else:
                nets = self.bits(each.lhs)
                yield from zip(nets, itertools.repeat(when), self.bits(each.rhs, len(nets)))

    def _add_memory(self, ram: Any) -> None:
        """Synthesis gives each read port a copy."""
        writes = ram.write_ports
        for port in ram.read_ports:
            nets = self._nets([port.data])
            shape = Memory(
                len(nets),
                ram.depth,
                forced=ram.attrs.get("ram_style") == "block",
                may_collide="no_rw_check" not in ram.attrs and any(w.domain == port.domain for w in writes),
                parts=max((len(each.en) for each in writes), default=1),
                clocked=port.domain != "comb",
            )
            # A bit is constant if the only port that writes it writes a constant.
            words = self._nets(each.data for each in writes) or [self.node(("box",))] * len(nets)
            controls = self._nets(wire for each in (port, *writes) for wire in (each.addr, each.en))
            whole = self.node(("ram", shape), *words, *controls)
            for bit, net in enumerate(nets):
                self._drive(net, self.node(("read", bit), whole, *words[bit :: len(nets)]))

    def _add_alike(self, block: "Circuit", parts: list[Any]) -> None:
        """Those that the second stands for are boxes, whose outputs are constant where its own are."""
        model: Bits = []
        for index, part in enumerate(parts):
            ports = list(zip(self._nets(_ports(part)), block.ports, strict=True))
            if len(parts) > _FEW and 1 < index < len(parts) - 1:
                whole = self.node(("box",), *(net for net, inner in ports if inner not in block.driven))
                for (net, inner), like in zip(ports, model, strict=True):
                    if inner in block.driven:
                        self._drive(net, self.node(("like",), whole, like))
                continue
            self._count(1)
            first, times = 2 * len(self.nodes), len(parts) - 2 if len(parts) > _FEW and index == 1 else 1
            self.nodes += block.nodes
            self.copies += block.copies if times == 1 else [times * copies for copies in block.copies]
            self.roots += [first + net for net in block.roots]
            model = [first + inner for inner in block.ports]
            for net, inner in ports:
                self._drive(*((net, first + inner) if inner in block.driven else (first + inner, net)))


def _ports(part: Any, flow: Any = None) -> list[Any]:
    members = part.signature.flatten(part) if isinstance(part, wiring.Component) else []
    return [Value.cast(value) for _, member, value in members if flow in (None, member.flow)]


class _PlainPickler(pickle.Pickler):
    def persistent_id(self, found: Any) -> None:
        if isinstance(found, Signal | Elaboratable):
            raise pickle.PicklingError


def _fingerprint(part: Any) -> bytes | None:
    """All that tells a component from another, if nothing leads into it but its ports."""
    if not isinstance(part, wiring.Component) or isinstance(part, memory.Memory):
        return None
    others = ("_MustUse", "_Component", "src_loc")
    settings = {
        name: value
        for name, value in vars(part).items()
        if name not in part.signature.members and not name.startswith(others)
    }
    with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
        ports = [(len(port), port.init) for port in _ports(part)]
        _PlainPickler(text := io.BytesIO()).dump((type(part), settings, ports))
        return text.getvalue()
    return None
