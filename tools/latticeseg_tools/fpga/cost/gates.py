"""Amaranth's expressions as gates of one bit."""

from collections.abc import Iterable, Sequence
from typing import Any

from amaranth.hdl import _ast

Bits = list[int]
"""Nets, the lowest bit first. A net is twice the index of its node, plus 1 if it is inverted."""


class Gates:
    """Each of the `nodes` is a wire, or a kind and its inputs. Node 0 is zero, so nets 0 and 1 are constants.

    A node counts its inputs from its own net, so a run of nodes means the same wherever it is copied to.
    Sums of up to `soft_bits` are plain gates; wider ones are carry chains.
    """

    def __init__(self, soft_bits: int) -> None:
        self.soft_bits = soft_bits
        self.nodes: list[Any] = [(("zero",),)]
        self.reset_less: set[int] = set()
        self._known: dict[int, tuple[Bits, bool, Any]] = {}

    def node(self, kind: Any, *inputs: int) -> int:
        here = 2 * len(self.nodes)
        self.nodes.append((kind, *[net - here for net in inputs]))
        return here

    def all(self, nets: Iterable[int]) -> int:
        return self._tree("and", list(nets) or [1])

    def any(self, nets: Iterable[int]) -> int:
        return self.all(net ^ 1 for net in nets) ^ 1

    def _tree(self, kind: str, nets: Bits) -> int:
        while len(nets) > 1:
            nets = [*nets[2:], self.node(kind, *nets[:2])]
        return nets[0]

    def cases(self, test: Any, cases: Iterable[Any]) -> list[tuple[int, Any]]:
        """Each case, the last first, with whether it is chosen. A case starts with its patterns, or None."""
        nets, chosen, earlier = self.bits(test)[::-1], [], Bits()
        for case in cases:
            patterns = ["-"] if case[0] is None else case[0]
            found = self.any(
                self.all(net ^ (bit == "0") for net, bit in zip(nets, pattern, strict=False) if bit != "-")
                for pattern in patterns
            )
            first = self.any(earlier) ^ 1 if "-" in "".join(patterns) else 1
            chosen.append((self.all([found, first]), case))
            earlier.append(found)
        return chosen[::-1]

    def bits(self, value: Any, width: int | None = None) -> Bits:
        """Extended or cut to `width`."""
        if id(value) not in self._known:
            # The value is kept, so that no other gets its id.
            self._known[id(value)] = *self._lowered(value), value
        nets, signed, _ = self._known[id(value)]
        if width is None:
            return nets
        return nets[:width] + [nets[-1] if signed else 0] * (width - len(nets))

    def _lowered(self, value: Any) -> tuple[Bits, bool]:
        match value:
            case _ast.Slice():
                return self.bits(value.value)[value.start : value.stop], False
            case _ast.Concat():
                return [net for part in value.parts for net in self.bits(part)], False
        width, signed = (shape := value.shape()).width, shape.signed
        match value:
            case _ast.Const():
                nets = [value.value >> bit & 1 for bit in range(width)]
            case _ast.Signal():
                first = 2 * len(self.nodes)
                nets = list(range(first, first + 2 * width, 2))
                self.nodes += [(value.init >> bit & 1) - net for bit, net in enumerate(nets)]
                self.reset_less.update(nets * value.reset_less)
            case _ast.Operator():
                nets = self._operator(value.operator, value.operands, width)
            case _ast.Part():
                nets = self._shifted(self.bits(value.value), self.bits(value.offset), value.stride, width)
            case _ast.SwitchValue():
                nets = [0] * width
                for chosen, (patterns, case) in self.cases(value.test, value.cases):
                    new = self.bits(case, width)
                    nets = new if patterns is None else self._mux(chosen, new, nets)
            case _:  # A clock or a reset, by its domain's name.
                nets = [self.node(("box",)) + 2]
                self.nodes.append(-2)
        return nets, signed

    def _mux(self, select: int, ones: Bits, zeros: Bits) -> Bits:
        return [a if a == b else self.node("mux", select, a, b) for a, b in zip(ones, zeros, strict=True)]

    def _shifted(self, nets: Bits, offset: Bits, stride: int, width: int) -> Bits:
        for bit, select in reversed(list(enumerate(offset))):
            step = stride << bit
            wanted = min(len(nets), width + step - stride)
            nets = self._mux(select, (nets[step:] + [0] * wanted)[:wanted], nets[:wanted])
        return (nets + [0] * width)[:width]

    def _operator(self, operator: str, operands: Sequence[Any], width: int) -> Bits:
        a, b = self.bits(operands[0]), self.bits(operands[-1])
        match operator:
            case "u" | "s":
                return a
            case "~":
                return [net ^ 1 for net in a]
            case "b" | "r|":
                return [self.any(a)]
            case "r&":
                return [self.all(a)]
            case "r^":
                return [self._tree("xor", a or [0])]
            case ">>":
                return self._shifted(a, b, 1, width)
            case "<<":
                return self._shifted(self.bits(operands[0], width)[::-1], b, 1, width)[::-1]
            case "*" | "//" | "%":
                product = self.node(("product", operator, len(a)), *a, *b)
                return [self.node(("digit", bit), product) for bit in range(width)]
        if compares := operator in ("==", "!=", "<", ">=", ">", "<="):
            shape = _ast.Shape._unify(operand.shape() for operand in operands)
            width = shape.width
        a, b = self.bits(operands[0], width) if operands[1:] else [0] * width, self.bits(operands[-1], width)
        if operator in "&|":
            return [(self.all if operator == "&" else self.any)(pair) for pair in zip(a, b, strict=True)]
        differ = [self.node("xor", *pair) for pair in zip(a, b, strict=True) if operator not in "+-"]
        if operator in ("^", "==", "!="):
            return [self.any(differ) ^ (operator == "==")] if compares else differ
        # A carry chain has no LUT before it to invert an operand in.
        a, b = (
            [self.node("lut", net) if net & 1 and width > self.soft_bits else net for net in each]
            for each in (a, b)
        )
        if compares and shape.signed:
            a[-1], b[-1] = a[-1] ^ 1, b[-1] ^ 1
        carry = borrow = int(operator != "+")
        sums = []
        for x, y in zip(a, (net ^ borrow for net in b), strict=True):
            if width <= self.soft_bits:
                half = self.node("xor", x, y)
                total, carry = self.node("xor", half, carry), self.node("mux", half, carry, x)
            else:
                total, carry = self.node("sum", x, y, carry), self.node("carry", x, y, carry)
            sums.append(total)
        if operator in (">", "<="):  # Yosys does not swap the operands to spare this test.
            carry = self.all([carry, self.any(differ)])
        return [carry ^ (operator in ("<", "<="))] if compares else sums
