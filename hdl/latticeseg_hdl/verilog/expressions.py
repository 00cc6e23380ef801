"""Amaranth's values as Verilog expressions.

Every operand is written at the width of its result, so Verilog's rules for widths and signs never act.
"""

import functools
import operator
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from amaranth import Const, Mux, Signal, Value
from amaranth.hdl import _ast

_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NAME, _BRACED = "name", "braced"


class Term(NamedTuple):
    """A name, or an expression with its outermost operator."""

    text: str
    width: int
    operator: str = _NAME

    def bits(self) -> "Bits":
        return [(self, index) for index in range(self.width)]


Bits = list[Any]
"""From the lowest: each 0, 1, or a `Term` and an index into it."""


def constant(number: int, width: int) -> Bits:
    return [number >> index & 1 for index in range(width)]


def _number(bits: Bits, unknown: int = 0) -> int:
    return sum((bit if bit in (0, 1) else unknown) << index for index, bit in enumerate(bits))


class Expressions:
    """`read` gives a signal's bits. `hold` names an expression, since Verilog can slice only a name."""

    def __init__(self, read: Callable[[Signal], Bits], hold: Callable[[Term], Term]) -> None:
        self._read, self._hold = read, hold

    def bits(self, value: Value, width: int | None = None) -> Bits:
        """`value`, cut or extended to `width`."""
        size, signed = value.shape().width, value.shape().signed
        width = size if width is None else width
        bits = self._lowest(value, min(width, size))[:width] if size and width else []
        return bits + (bits[-1:] if signed else [0]) * (width - len(bits))

    def _lowest(self, value: Value, width: int) -> Bits:
        """At least `width` bits."""
        match value:
            case Const():
                return constant(value.value, width)
            case Signal():
                return self._read(value)
            case _ast.Slice():
                return self.bits(value.value)[value.start : value.stop]
            case _ast.Concat():
                return [bit for part in value.parts for bit in self.bits(part)]
            case _ast.Part():
                offset = value.offset * value.stride if value.stride > 1 else value.offset
                return self.bits(value.value >> offset, width)
            case _ast.SwitchValue(cases=((_, low), (None, high))) if value.cases[0][0] == (
                "0" * len(value.test),
            ):
                return self.choose(
                    self.bits(value.test.bool()), self.bits(high, width), self.bits(low, width)
                )
            case _ast.SwitchValue() if all(patterns is not None for patterns, _ in value.cases):
                # An array's element. At most one case holds, so they need no priority.
                cases = (Mux(value.test.matches(*patterns), each, 0) for patterns, each in value.cases)
                return self.join("|", (self.bits(case, width) for case in cases))
            case _ast.Operator(operands=(operand,)):
                return self._unary(value.operator, operand, width)
            case _ast.Operator(operands=(left, right)) if value.operator not in ("//", "%"):
                return self._binary(value.operator, left, right, width)
        raise NotImplementedError(f"no Verilog is written for {value!r}")

    def _unary(self, sign: str, operand: Value, width: int) -> Bits:
        if sign in ("s", "u"):
            return self.bits(operand, width)
        if sign == "~":
            return self.invert(self.bits(operand, width))
        if sign == "-":
            return Term(f"-{self._operand(self.bits(operand, width))}", width, "negate").bits()
        sign = "|" if sign == "b" else sign[-1]
        neutral = int(sign == "&")
        bits = [bit for bit in self.bits(operand) if bit != neutral] or [neutral]
        return Term(f"{sign}{self._operand(bits)}", 1, "reduce").bits() if len(bits) > 1 else bits

    def _binary(self, sign: str, left: Value, right: Value, width: int) -> Bits:
        both = (left | right).shape()
        if sign in ("<<", ">>"):
            width, amount = width if sign == "<<" else len(left), self._operand(self.bits(right) or [0])
            if sign == ">>" and left.shape().signed:
                return Term(f"{{$signed({self.text(self.bits(left))}) >>> {amount}}}", width, _BRACED).bits()
            return Term(f"{self._operand(self.bits(left, width))} {sign} {amount}", width, sign).bits()
        compares = sign in ("==", "!=", *_ORDERS)
        a, b = (self.bits(each, (both.width or 1) if compares else width) for each in (left, right))
        if both.signed and sign in ("*", *_ORDERS):
            text = f"{{$signed({self.text(a)}) {sign} $signed({self.text(b)})}}"
            return Term(text, width, _BRACED).bits()
        if sign in _ORDERS:
            extremes = {int(_ORDERS[sign](_number(a, fill), _number(b, 1 - fill))) for fill in (0, 1)}
            if len(extremes) == 1:
                return list(extremes)
        return self.compare(sign, a, b) if compares else self.join(sign, [a, b])

    def compare(self, sign: str, a: Bits, b: Bits) -> Bits:
        if (sign, b) in (("==", [0]), ("==", [1])):
            return a if b[0] else self.invert(a)
        return Term(f"{self._operand(a)} {sign} {self._operand(b)}", 1, sign).bits()

    def join(self, sign: str, operands: Iterable[Bits]) -> Bits:
        def pair(a: Bits, b: Bits) -> Bits:
            for one, other in ((a, b), (b, a)):
                if sign in "&|^+" and set(one) == {int(sign == "&")}:
                    return other
                if sign in "&|" and set(one) == {int(sign == "|")}:
                    return one
            return Term(f"{self._operand(a, sign, '~')} {sign} {self._operand(b, '~')}", len(a), sign).bits()

        return functools.reduce(pair, operands)

    def invert(self, bits: Bits) -> Bits:
        if set(bits) <= {0, 1}:
            return [1 - bit for bit in bits]
        return Term(f"~{self._operand(bits)}", len(bits), "~").bits()

    def choose(self, condition: Bits, high: Bits, low: Bits) -> Bits:
        if condition in ([0], [1]) or high == low:
            return low if condition == [0] else high
        if low == [0] or high == [1]:
            return self.join("&", [condition, high]) if low == [0] else self.join("|", [condition, low])
        parts = self._operand(condition, "~"), self._operand(high, "~"), self._operand(low, "~", "?")
        return Term("{} ? {} : {}".format(*parts), len(high), "?").bits()

    def text(self, bits: Bits) -> str:
        return self._term(bits).text

    def _operand(self, bits: Bits, *bare: str) -> str:
        term = self._term(bits)
        return term.text if term.operator in (_NAME, _BRACED, *bare) else f"({term.text})"

    def _term(self, bits: Sequence[Any]) -> Term:
        runs: list[Bits] = []
        for before, bit in zip([None, *bits], bits, strict=False):
            if before in (0, 1) if bit in (0, 1) else before == (bit[0], bit[1] - 1):
                runs[-1].append(bit)
            else:
                runs.append([bit])
        parts: list[tuple[Term, int]] = []
        for term in map(self._run, reversed(runs)):
            parts.append((term, parts.pop()[1] + 1 if parts and parts[-1][0] == term else 1))
        if len(runs) == 1:
            return parts[0][0]
        texts = [term.text if count == 1 else f"{{{count}{{{term.text}}}}}" for term, count in parts]
        return Term(texts[0] if len(texts) == 1 else f"{{{', '.join(texts)}}}", len(bits), _BRACED)

    def _run(self, run: Bits) -> Term:
        width = len(run)
        if run[0] in (0, 1):
            number = _number(run)
            digits = f"b{number}" if width == 1 else f"d{number}" if number < 10_000 else f"h{number:x}"
            return Term(f"{width}'{digits}", width)
        term, low = run[0]
        if width == term.width:
            return term
        name = (term if term.operator == _NAME else self._hold(term)).text
        return Term(f"{name}[{low + width - 1}:{low}]" if width > 1 else f"{name}[{low}]", width)
