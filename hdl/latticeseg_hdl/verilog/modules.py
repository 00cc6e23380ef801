"""A component as Verilog-2005: a module for each distinct part, with the ports that the part declares.

Amaranth's own way, through Yosys, gives a netlist with a module for each instance, which no one can review.
"""

import collections
import inspect
import itertools
import re
import textwrap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from amaranth import Fragment, Module
from amaranth.hdl import _ir, _xfrm
from amaranth.hdl._mem import MemoryInstance
from amaranth.lib import cdc, wiring

from latticeseg_hdl.verilog.logic import Logic, attributes, span
from latticeseg_hdl.verilog.names import Names
from latticeseg_hdl.verilog.nets import Net, Nets, members

_COLUMNS = 110
_SYNCHRONISERS = cdc.FFSynchronizer, cdc.AsyncFFSynchronizer


class Port(NamedTuple):
    name: str
    net: Net
    output: bool


def to_verilog(component: wiring.Component, name: str) -> str:
    """The top module is `name` and comes first. The others are `name__` and their class's name."""
    nets = Nets(component)
    modules: dict[tuple[str, str], str] = {}

    def write(fragment: Fragment, instance: str) -> tuple[str, list[Port]]:
        parts = [
            (each, re.sub(r"\W", "_", label or "part"))
            for each, label, _ in fragment.subfragments
            if type(each) is Fragment
        ]
        module = _Module(nets, fragment, [(label, *write(each, label)) for each, label in parts])
        kinds = (type(each) for each in fragment.origins or ())
        kind = next((each for each in kinds if each is not _xfrm.TransformedElaboratable), Module)
        summary = "" if kind is Module else inspect.cleandoc(kind.__doc__ or "").partition("\n\n")[0]
        if (key := (comment(summary), module.text())) not in modules:
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", kind.__name__).lower()
            plain = f"{name}__{instance if kind is Module else words}" if instance else name
            variant = f"{plain}_{instance.removeprefix(words).strip('_') or 2}"
            names = itertools.chain([plain, variant], (f"{plain}_{n}" for n in itertools.count(2)))
            modules[key] = next(each for each in names if each not in modules.values())
        return modules[key], module.ports

    write(nets.design.fragment, "")
    texts = (f"{about}module {module} {text}" for (about, text), module in reversed(modules.items()))
    return "\n".join(["`default_nettype none\n", *texts, "`default_nettype wire\n"])


def comment(text: str) -> str:
    return "".join(f"// {line}\n" for line in textwrap.wrap(to_ascii(text), _COLUMNS - 3))


def to_ascii(text: str) -> str:
    """Some tools still reject other characters, even in comments."""
    for sign, words in {"×": "x", "δ": "delta", "σ": "sigma", "√": " sqrt ", "²": "^2"}.items():
        text = text.replace(sign, words)
    return text.encode("ascii", "replace").decode()


class _Module:
    """`parts` are the instance, module and ports of each module within."""

    def __init__(self, nets: Nets, fragment: Fragment, parts: list[tuple[str, str, list[Port]]]) -> None:
        self._nets, self._fragment = nets, fragment
        self._path = path = nets.design.fragments[fragment].name
        self._names = names = Names()
        self._groups: dict[Net, str] = {}
        for member, _, signal in members(fragment):
            for net in nets[signal]:
                names[net] = names.claim("_".join(map(str, member)) + net.field)
                bus = member[0].rpartition("_")[0] if len(path) == 1 else ""
                self._groups[net] = member[0] if member[1:] or net.field else bus
        self._parts = [(names.claim(instance), module, ports) for instance, module, ports in parts]
        self._own = nets.driven[path]
        within = (port.net for _, _, ports in parts for port in ports if port.output)
        self._driven = dict.fromkeys([*self._own, *within])
        clocks = (each for domain in fragment.domains.values() for each in (domain.clk, domain.rst))
        self._clocks = {net: names[net] for each in clocks for net in nets[each] if net.driver is not None}
        self._name_inner_nets()
        self._logic = Logic(nets, names, fragment.domains)
        self._blocks = list(self._write_blocks())
        self._values = {net: self._logic.value(net) for net in self._logic.wires}
        self.ports = self._find_ports()

    def _name_inner_nets(self) -> None:
        """A part's port is named for the part. Nets that want one name are numbered."""
        wanted = {net: net.signal.name + net.field for net in self._own}
        for instance, _, ports in self._parts:
            wanted |= {port.net: f"{instance}_{port.name}" for port in ports if port.net.driver is not None}
        wanted = {net: name for net, name in wanted.items() if net not in self._names}
        repeats, seen = collections.Counter(wanted.values()), collections.Counter[str]()
        for net, name in wanted.items():
            self._names[net] = self._names.claim(f"{name}_{seen[name]}" if repeats[name] > 1 else name)
            seen[name] += 1

    def _find_ports(self) -> list[Port]:
        """The declared ports, after the clocks, and whatever else crosses the module's boundary."""
        used = self._logic.used
        exported = [net for net in self._driven if self._nets.leaves(net, self._path)]
        used |= dict.fromkeys([*self._groups, *exported])
        for net in (port.net for _, _, ports in self._parts for port in ports if not port.output):
            if net not in self._values:
                self._logic.read(net)
        imported = [net for net in self._clocks | used if net in used and net not in self._driven]
        outer = dict.fromkeys(
            [*(net for net in imported if net not in self._groups), *self._groups, *exported]
        )
        return [Port(self._names[net], net, net in self._driven) for net in outer]

    def text(self) -> str:
        """From the opening bracket."""
        used, outer = self._logic.used, {port.net: port.output for port in self.ports}
        registers = dict.fromkeys(net for net in self._own if net.domain != "comb")
        local = (net for net in registers | self._driven if net in registers or net in used)
        sections = [
            [f"{self._declaration(net)};" for net in local if net not in outer],
            [line for _, line in self._logic.helpers.values()],
            [f"assign {self._names[net]} = {value};" for net, value in self._values.items() if net in used],
            *self._blocks,
        ]
        for instance, module, ports in self._parts:
            connections = (f".{port.name}({self._connection(port)})" for port in ports)
            sections.append([f"{module} {instance} (", *_listed(connections), ");"])
        lines = _listed(self._port(net, out) for net, out in outer.items())
        groups = itertools.groupby(zip(lines, outer, strict=True), lambda pair: self._groups.get(pair[1]))
        head = "\n\n".join("\n".join(line for line, _ in group) for _, group in groups)
        body = "\n\n".join("\n".join(map(_indented, section)) for section in sections if section)
        return f"(\n{head}\n);\n{body}\nendmodule\n"

    def _port(self, net: Net, output: bool) -> str:
        """The top module's ports may have attributes, each on a line of its own."""
        marks = net.signal.attrs.items() if len(self._path) == 1 else ()
        head = "".join(f"{attributes({name: value}).rstrip()}\n  " for name, value in marks)
        return f"{head}{'output' if output else 'input '} {self._declaration(net)}"

    def _connection(self, port: Port) -> str:
        """A wire that only feeds a part is written in its place."""
        if port.net in self._logic.used:
            return self._names[port.net]
        if port.output:
            return ""
        return self._values.get(port.net) or self._logic.text(self._logic.initial(port.net))

    def _write_blocks(self) -> Iterator[list[str]]:
        logic = self._logic
        logic.wires = {net: logic.initial(net) for net in self._own if net.domain == "comb"}
        for domain, statements in self._fragment.statements.items():
            if domain == "comb":
                logic.combine(statements, [1])
            elif registers := [net for net in self._own if net.domain == domain]:
                yield logic.clocked(domain, statements, registers)
        for part, name, _ in self._fragment.subfragments:
            if isinstance(part, MemoryInstance):
                yield list(logic.memory(part, self._names.claim(name or "ram")))
            elif type(part) not in (Fragment, _ir.RequirePosedge):
                raise NotImplementedError(f"a core has no vendor's cells or pins, such as {name}")

    def _declaration(self, net: Net) -> str:
        name = f"{span(net.width)}{self._names[net]}"
        if net.driver != self._path or net.domain.endswith("comb"):
            return f"wire {name}"
        initial = "" if net.domain.startswith("read ") else f" = {self._logic.text(self._logic.initial(net))}"
        synchronises = any(isinstance(each, _SYNCHRONISERS) for each in self._fragment.origins or ())
        marks = net.signal.attrs | ({"ASYNC_REG": "TRUE"} if synchronises else {})
        return f"{attributes(marks)}reg  {name}{initial}"


def _listed(items: Iterable[str]) -> list[str]:
    *others, last = [*items] or [""]
    return [*(f"  {item}," for item in others), f"  {last}"] if last else []


def _indented(line: str) -> str:
    """A long line breaks only after a comma or a loose operator."""
    if len(line) < _COLUMNS - 2:
        return f"  {line}"
    indent = " " * (len(line) - len(line.lstrip()) + 6)
    bound = re.sub(r"(?<![,|&:]) ", "\0", f"  {line}")
    return textwrap.fill(bound, _COLUMNS, subsequent_indent=indent, break_long_words=False).replace("\0", " ")
