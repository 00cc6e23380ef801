"""One module's statements and memories, as Verilog."""

from collections.abc import Iterator, Sequence
from typing import Any

from amaranth import Const, Shape, Signal, Value
from amaranth.hdl import _ast
from amaranth.hdl._mem import MemoryInstance

from latticeseg_hdl.verilog.expressions import Bits, Expressions, Term, constant
from latticeseg_hdl.verilog.names import Names
from latticeseg_hdl.verilog.nets import Net, Nets


def span(width: int) -> str:
    return f"[{width - 1}:0] " * (width > 1)


def attributes(attrs: dict[str, Any]) -> str:
    return "(* {} *) ".format(", ".join(f'{name} = "{value}"' for name, value in attrs.items())) * bool(attrs)


def _block(head: str, body: Sequence[str]) -> list[str]:
    return [f"{head} begin", *(f"  {line}" for line in body), "end"]


class Logic(Expressions):
    """Fills `wires` with each combinational net's value, `helpers` with declarations, and `used`."""

    def __init__(self, nets: Nets, names: Names, domains: dict[str, Any]) -> None:
        super().__init__(lambda signal: [bit for net in nets[signal] for bit in self.read(net)], self._wire)
        self._nets, self._names, self._domains = nets, names, domains
        self.wires: dict[Net, Bits] = {}
        self.used: dict[Net, None] = {}
        self.helpers: dict[Any, tuple[Term, str]] = {}
        self._subject = "test"
        """What the next helper wire is named after."""

    def read(self, net: Net) -> Bits:
        if net.driver is None and net not in self._names:
            return self.initial(net)
        self.used[net] = None
        return Term(self._names[net], net.width).bits()

    def initial(self, net: Net) -> Bits:
        return constant(net.signal.init >> net.low, net.width)

    def value(self, net: Net) -> str:
        self._subject = self._names[net]
        return self.text(self.wires[net])

    def _wire(self, term: Term) -> Term:
        return self._helper("wire", f"{self._subject}_full", term.width, term.text)

    def _helper(self, kind: str, name: str, width: int, text: str) -> Term:
        key = text, kind == "wire" or name
        if key not in self.helpers:
            name = self._names.claim(name)
            self.helpers[key] = Term(name, width), f"{kind} {span(width)}{name} = {text};"
        return self.helpers[key][0]

    def _state(self, of: Value, number: int) -> Bits:
        """A value for `of`, by name if that is a state machine's."""
        bits = constant(number, len(of))
        if isinstance(of, Signal) and of.decoder:
            name = str(of.decoder(number)).partition("/")[0].upper()
            return self._helper("localparam", name, len(of), self.text(bits)).bits()
        return bits

    def _matches(self, test: Value, patterns: Sequence[str] | None) -> Bits:
        bits, found = self.bits(test), [[int(patterns is None)]]
        for pattern in patterns or ():
            cared = [
                (bit, int(wanted)) for bit, wanted in zip(bits, pattern[::-1], strict=True) if wanted != "-"
            ]
            seen, wanted = [bit for bit, _ in cared], [bit for _, bit in cared]
            if pattern.isdigit():
                wanted = self._state(test, int(pattern, 2))
            found.append(self.compare("==", seen, wanted) if cared else [1])
        return self.join("|", found)

    def _assignment(self, statement: _ast.Assign) -> tuple[list[tuple[Net, int]], Bits]:
        """Each bit that is assigned, as a net and an index, and the new values."""
        places = self._places(statement.lhs)
        self._subject = self._names[places[0][0]] if places else self._subject
        if isinstance(statement.rhs, Const):
            return places, self._state(statement.lhs, statement.rhs.value)
        return places, self.bits(statement.rhs, len(places))

    def _places(self, target: Value) -> list[tuple[Net, int]]:
        match target:
            case Signal():
                return [(net, index) for net in self._nets[target] for index in range(net.width)]
            case _ast.Slice():
                return self._places(target.value)[target.start : target.stop]
            case _ast.Concat():
                return [place for part in target.parts for place in self._places(part)]
            case _ast.Operator(operands=(operand,)):
                return self._places(operand)
        raise NotImplementedError(f"no Verilog is written for an assignment to {target!r}")

    def combine(self, statements: Sequence[Any], condition: Bits) -> None:
        """Fold statements into `wires`. An `always @*` block would stay X until an input changed."""
        for statement in map(static, statements):
            if isinstance(statement, _ast.Switch):
                rest = exclusive = condition
                for patterns, body, _ in statement.cases:
                    holds = self._matches(statement.test, patterns)
                    within = exclusive if patterns and _is_case(statement) else rest
                    self.combine(body, self.join("&", [within, holds]))
                    rest = self.join("&", [rest, self.invert(holds)])
                continue
            places, values = self._assignment(statement)
            for net in dict.fromkeys(net for net, _ in places):
                new = {index: bit for (each, index), bit in zip(places, values, strict=True) if each is net}
                bits = self.wires[net]
                chosen = self.choose(condition, list(new.values()), [bits[index] for index in new])
                for index, bit in zip(new, chosen, strict=True):
                    bits[index] = bit

    def clocked(self, domain: str, statements: Sequence[Any], registers: Sequence[Net]) -> list[str]:
        body, rst = list(self._lines(statements)), self._domains[domain].rst
        reset = [net for net in registers if not net.signal.reset_less]
        if rst is None or not reset:
            return self._always(domain, body)
        values = (self._state(net.signal, net.signal.init)[net.low :][: net.width] for net in reset)
        resets = [
            f"{self._names[net]} <= {self.text(bits)};" for net, bits in zip(reset, values, strict=True)
        ]
        resets = _block(f"if ({(name := self.text(self.bits(rst)))})", resets)
        body = [*resets[:-1], *_block("end else", body)] if len(reset) == len(registers) else body + resets
        return self._always(domain, body, f" or posedge {name}" * self._domains[domain].async_reset)

    def _always(self, domain: str, body: list[str], also: str = "") -> list[str]:
        clock = self._domains[domain]
        return _block(f"always @({clock.clk_edge}edge {self.text(self.bits(clock.clk))}{also})", body)

    def _lines(self, statements: Sequence[Any]) -> Iterator[str]:
        for statement in map(static, statements):
            if isinstance(statement, _ast.Switch):
                yield from self._case(statement) if _is_case(statement) else self._ifs(statement)
            elif len(statement.lhs):
                value = self.text(self._assignment(statement)[1])
                yield f"{self.text(self.bits(statement.lhs))} <= {value};"

    def _case(self, switch: _ast.Switch) -> Iterator[str]:
        yield f"case ({self.text(self.bits(switch.test))})"
        for patterns, body, _ in switch.cases:
            labels = (self.text(self._state(switch.test, int(each, 2))) for each in patterns or ())
            block = _block(f"{', '.join(labels) or 'default'}:", list(self._lines(body)))
            yield from (f"  {line}" for line in block)
        yield from ["  default: ;"] * (switch.cases[-1][0] is not None)
        yield "endcase"

    def _ifs(self, switch: _ast.Switch) -> list[str]:
        lines: list[str] = []
        last = max((index for index, (_, body, _) in enumerate(switch.cases) if body), default=-1)
        for patterns, body, _ in switch.cases[: last + 1]:
            self._subject = "test"
            head = f"if ({self.text(self._matches(switch.test, patterns))})"
            if lines:
                head = "end else" if patterns is None else f"end else {head}"
            lines[-1:] = _block(head, list(self._lines(body)))
            if patterns is None:
                break
        return lines

    def memory(self, memory: MemoryInstance, name: str) -> Iterator[str]:
        """A RAM of zeros is left blank, so that a four-state simulator shows a read before a write."""
        width, words = Shape.cast(memory._data.shape).width, memory._data.init._raw
        if not width:
            return
        yield f"{attributes(memory._attrs)}reg {span(width)}{name} [0:{len(words) - 1}];"
        for address, word in enumerate(words if any(words) else ()):
            yield f"initial {name}[{address}] = {self.text(constant(word, width))};"

        def word_of(port: Any) -> Bits:
            return Term(f"{name}[{self.text(self.bits(port._addr) or [0])}]", width).bits()

        def copy(enable: Value, target: Bits, source: Bits) -> Iterator[str]:
            step = width // len(enable)
            for low, bit in zip(range(0, width, step), self.bits(enable), strict=True):
                left, right = (self.text(each[low : low + step]) for each in (target, source))
                yield f"if ({self.text([bit])}) " * (bit != 1) + f"{left} <= {right};"

        for port in memory._write_ports:
            yield from self._always(port._domain, [*copy(port._en, word_of(port), self.bits(port._data))])
        for port in memory._read_ports:
            data = self.bits(port._data)
            if port._domain == "comb":
                yield f"assign {self.text(data)} = {self.text(word_of(port))};"
                continue
            body = [*copy(port._en, data, word_of(port))]
            for write in (memory._write_ports[index] for index in port._transparent_for):
                same = (port._en & (write._addr == port._addr)).replicate(len(write._en))
                body += copy(write._en & same, data, self.bits(write._data))
            yield from self._always(port._domain, body)


def _is_case(switch: _ast.Switch) -> bool:
    """Whether it tells distinct numbers apart, with any default last."""
    cases = [patterns for patterns, _, _ in switch.cases]
    numbers = [pattern for patterns in cases for pattern in patterns or ()]
    plain = "".join(numbers).isdigit() and len(set(numbers)) == len(numbers)
    return plain and len(switch.test) > 1 and all(cases[:-1]) and cases[-1] != ()


def static(statement: Any) -> Any:
    """An assignment to a place that is chosen as it runs becomes a switch among the places."""
    match statement:
        case _ast.Assign(lhs=_ast.Part() as part):
            starts = range(0, len(part.value), part.stride)[: 2 ** len(part.offset)]
            test, places = part.offset, [(n, part.value[low:][: part.width]) for n, low in enumerate(starts)]
        case _ast.Assign(lhs=_ast.SwitchValue() as array):
            test, places = array.test, array.cases
        case _ast.Assign() | _ast.Switch():
            return statement
        case _:
            raise NotImplementedError(f"no Verilog is written for {statement!r}")
    return _ast.Switch(test, [(patterns, place.eq(statement.rhs), None) for patterns, place in places])
