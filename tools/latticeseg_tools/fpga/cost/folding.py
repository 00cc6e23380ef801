"""What synthesis keeps of a circuit: constants are folded, equal cells merged, and unread ones left out."""

import collections
import sys
from typing import Any

from latticeseg_tools.fpga.cost.circuit import Circuit
from latticeseg_tools.fpga.cost.gates import Bits


class Folded:
    """`cells` are as a circuit's nodes, but with no wires, and their inputs are plain nets."""

    def __init__(self, circuit: Circuit, any_reset: bool) -> None:
        self.cells: list[Any] = [(("zero",),)]
        self.origins = [0]
        """The first node that each cell stands for."""
        self._nodes, self._any_reset = circuit.nodes, any_reset
        self._found, self._at = [0] + [-1] * len(circuit.nodes), 0
        self._known: dict[Any, int] = {}
        self._waiting: list[tuple[int, int]] = []
        # Yosys drops a RAM's constant bits once, so the constants that this makes spare no further RAM.
        self._late, self._lates = set[int](), 0
        limit = sys.getrecursionlimit()
        sys.setrecursionlimit(limit + 4 * len(circuit.nodes))
        self.roots = [self._net(net) for net in circuit.roots]
        for own, index in self._waiting:
            kind, *inputs = self._nodes[index]
            self.cells[own >> 1] = (kind, *[self._stored(2 * index + each, own) for each in inputs])
        sys.setrecursionlimit(limit)

    def readers(self) -> dict[int, list[int]]:
        """Of each cell that a root depends on. Cell 0 reads the roots."""
        readers = {net >> 1: [0] for net in self.roots}
        for index in (live := list(readers)):
            for net in self.cells[index][1:]:
                if net >> 1 not in readers:
                    live.append(net >> 1)
                readers.setdefault(net >> 1, []).append(index)
        return readers

    def share_controls(self, least_enabled: int, least_reset: int) -> None:
        """Turn an enable or a reset of fewer flip-flops back into multiplexers."""
        ffs = {index: self.cells[index] for index in self.readers() if self.cells[index][0][0] == "ff"}
        enables = collections.Counter(enable for _, _, enable, _, _ in ffs.values())
        resets = collections.Counter(reset for _, _, _, reset, _ in ffs.values())
        for index, (kind, value, enable, reset, level) in ffs.items():
            self._at = self.origins[index]
            if enables[enable] < least_enabled:
                value, enable = self._mux(enable, value, 2 * index), 1
            if resets[reset] < least_reset:
                value, enable, reset = self._mux(reset, level, value), self._mux(reset, 1, enable), 0
            self.cells[index] = (kind, value, enable, reset, level)

    def _net(self, net: int) -> int:
        while type(node := self._nodes[net >> 1]) is int:
            net = ((net & -2) + node) ^ (net & 1)
        index, lates = net >> 1, self._lates
        if (found := self._found[index]) < 0:
            found = self._found[index] = self._fold(index, node)
            if found > 1:
                self._lates = lates
            elif self._lates > lates:
                self._late.add(index)
        elif found < 2 and index in self._late:
            self._lates += 1
        return found ^ (net & 1)

    def _stored(self, net: int, otherwise: int) -> int:
        lates = self._lates
        return otherwise if (found := self._net(net)) < 2 and self._lates > lates else found

    def _fold(self, index: int, node: Any) -> int:
        kind, here = node[0], 2 * index
        if type(kind) is str:
            inputs = [self._net(here + each) for each in node[1:]]
            self._at = index
            return _GATES[kind](self, *inputs)
        if kind[0] == "zero":
            return 0
        # A loop that leads back here meets this cell.
        self._found[index] = own = 2 * len(self.cells)
        self.cells.append((kind,))
        self.origins.append(index)
        if kind[0] in ("ram", "box"):
            self._waiting.append((own, index))
            return own
        inputs = [
            self._stored(here + each, own) if kind[0] == "read" else self._net(here + each)
            for each in node[1:]
        ]
        self._at = index
        if kind[0] == "ff":
            inputs = self._flip_flop(own, inputs[0], *kind[1:3])
        self.cells[own >> 1] = cell = (kind, *inputs)
        match kind[0], inputs:
            case "ff", [value, enable, _, level] if level == kind[1] and (value == level or not enable):
                return level
            case "read" | "like", [_, 0 | 1 as value]:
                self._lates += kind[0] == "read"
                return value
            case "digit", [product] if (digit := self._digit(product, kind[1])) is not None:
                return digit
        return self._merged(cell, own)

    def _merged(self, cell: Any, own: int) -> int:
        net = self._known.setdefault(cell, own)
        if net != own and self._at < self.origins[net >> 1]:
            self.origins[net >> 1] = self._at
        return net

    def _cell(self, *cell: Any) -> int:
        net = self._merged(cell, own := 2 * len(self.cells))
        if net == own:
            self.cells.append(cell)
            self.origins.append(self._at)
        return net

    def _lut(self, net: int) -> int:
        return net if net < 2 else self._cell("lut", net)

    def _and(self, a: int, b: int) -> int:
        a, b = (a, b) if a < b else (b, a)
        return 0 if a in (0, b ^ 1) else b if a in (1, b) else self._cell("and", a, b)

    def _xor(self, a: int, b: int) -> int:
        flip, a, b = (a ^ b) & 1, min(a, b) & -2, max(a, b) & -2
        return flip ^ (0 if a == b else b if a == 0 else self._cell("xor", a, b))

    def _mux(self, select: int, one: int, zero: int) -> int:
        if select & 1:
            select, one, zero = select ^ 1, zero, one
        if select == 0 or one == zero:
            return zero
        return select ^ zero if one + zero == 1 else self._cell("mux", select, one, zero)

    def _sum(self, *inputs: int) -> int:
        a, b, c = sorted(inputs)
        return a ^ b ^ c if b < 2 else self._cell("sum", *inputs)

    def _carry(self, *inputs: int) -> int:
        a, b, c = sorted(inputs)
        return b if b in (a, c) else c if a == b ^ 1 else a if b == c ^ 1 else self._cell("carry", *inputs)

    def _flip_flop(self, own: int, value: int, initial: int, has_reset: bool) -> Bits:
        """Its value, enable, reset and reset level. As in Yosys, these take the place of multiplexers."""
        free = self._any_reset and not has_reset
        value, reset, level = self._reset(value, initial, free)
        value, enable = self._enable(value, own)
        if not (reset or has_reset):
            value, reset, level = self._reset(value, initial, free)
        return [value, enable, reset, level]

    def _reset(self, value: int, level: int, free: bool) -> tuple[int, int, int]:
        reset = 0
        while not value & 1 and (cell := self.cells[value >> 1])[0] == "mux":
            if free and not reset and level ^ 1 in cell[2:]:
                level ^= 1
            if level not in cell[2:]:
                break
            value, chosen = (cell[3], cell[1]) if cell[2] == level else (cell[2], cell[1] ^ 1)
            reset = self._and(reset ^ 1, chosen ^ 1) ^ 1
        return value, reset, level

    def _enable(self, value: int, own: int) -> tuple[int, int]:
        cell = self.cells[value >> 1]
        if value & 1 or value <= own or cell[0] != "mux":
            return value, int(value != own)
        (one, one_on), (zero, zero_on) = (self._enable(arm, own) for arm in cell[2:])
        value = self._mux(cell[1], one, zero) if one_on and zero_on else one if one_on else zero
        return value, self._mux(cell[1], one_on, zero_on)

    def _digit(self, product: int, bit: int) -> int | None:
        """Of a product by zero or a power of two, or past its top."""
        (_, operator, split), *nets = self.cells[product >> 1]
        if operator != "*" or not nets:
            return None
        for factor, other in ((nets[:split], nets[split:]), (nets[split:], nets[:split])):
            if max(factor) < 2 and sum(factor) < 2:
                return [*[0] * factor.index(1), *other, *[0] * bit][bit] if any(factor) else 0
        return None


_GATES: dict[str, Any] = {
    name: getattr(Folded, f"_{name}") for name in ("lut", "and", "xor", "mux", "sum", "carry")
}
