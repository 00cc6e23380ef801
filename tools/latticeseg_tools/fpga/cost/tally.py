"""Counts what a design needs of a chip family."""

import collections
import dataclasses
from collections.abc import Iterator
from typing import Any

from latticeseg_tools.fpga.chips import LEAST_ENABLED, LEAST_RESET, Family
from latticeseg_tools.fpga.cost.circuit import Circuit
from latticeseg_tools.fpga.cost.folding import Folded
from latticeseg_tools.fpga.cost.packing import multipliers, pack

_GATES = ("lut", "and", "xor", "mux")


def tally(top: Any, family: Family) -> dict[str, float]:
    """Block RAMs, DSPs, flip-flops and LUTs, and these, which each family pays for in its own way:

    `sums`, `steps`   bits of a carry chain that add two variables, or a variable and a constant
    `compares`        bits of one whose sum is not read
    `chains`          chains of the first two kinds
    `inverted`, `fed` operands of a chain that are subtracted, or come from a LUT
    `gated`           sums that could share a LUT with the gate that reads them
    `product_ffs`     flip-flops just after a multiplier
    """
    circuit = Circuit(top, family.soft_bits)
    folded, counts = Folded(circuit, family.any_reset), collections.defaultdict[str, float](float)
    if family.place:
        folded.share_controls(LEAST_ENABLED, LEAST_RESET)
    for index, name, count in _counts(folded.cells, folded.readers(), family):
        counts[name] += count * circuit.copies[folded.origins[index]]
    return counts


def _counts(
    cells: list[Any], readers: dict[int, list[int]], family: Family
) -> Iterator[tuple[int, str, float]]:
    def gates(indices: list[int]) -> bool:
        return all(cells[index][0] in _GATES for index in indices)

    luts, operands = collections.defaultdict(list), {0, 1}
    for index, cut in _cover(cells, readers, family.lut_inputs).items():
        # Synthesis regroups the LUTs within a tree so as to use all their inputs.
        within = len(readers[index]) == 1 and gates(readers[index])
        yield index, "luts", (len(cut) - 1) / (family.lut_inputs - 1) if within else 1
        for source in cut:
            luts[source].append(cut)

    sums = {cells[index][1:] for index in readers if cells[index][0] == "sum"}
    for index in readers:
        match cells[index]:
            case ("ff", *_), value, *_:
                after_dsp = family.has_dsps and cells[value >> 1][0][0] == "digit"
                yield index, "product_ffs" if after_dsp else "ffs", 1
            case "sum", a, b, carry:
                yield index, "sums" if min(a, b) > 1 else "steps", 1
                yield index, "chains", cells[carry >> 1][0] != "carry"
                own = {index, *(net >> 1 for net in (a, b, carry) if not net & 1)}
                yield (
                    index,
                    "gated",
                    gates(readers[index]) and [len(cut - own) < 2 for cut in luts[index]] == [True],
                )
            case "carry", a, b, carry:
                yield index, "compares", (a, b, carry) not in sums
                for net in {a, b} - operands:
                    operands.add(net)
                    yield (index, "fed", 1) if gates([net >> 1]) else (index, "inverted", net & 1)
            case ("ram", shape), *inputs:
                kept = [bit for bit in range(shape.width) if inputs[bit] > 1]
                read = {cells[each][0][1] for each in readers[index]}
                places = [place for place, bit in enumerate(kept) if bit in read]
                packed = pack(dataclasses.replace(shape, width=len(kept), read=places), family)
                yield from ((index, *item) for item in packed.items())
            case ("product", operator, split), *inputs:
                a, b = _width(inputs[:split]), _width(inputs[split:])
                dsps = multipliers(a, b, family) * (operator == "*")
                yield (index, "dsps", dsps) if dsps else (index, "luts", 2 * a * b)


def _width(nets: list[int]) -> int:
    """Without the zeros at both ends, and the copies of a sign."""
    used = [bit for bit, net in enumerate(nets) if net == 1 or (net and nets[bit - 1 : bit] != [net])]
    return used[-1] - used[0] + 1 if used else 0


def _cover(cells: list[Any], readers: dict[int, list[int]], size: int) -> dict[int, set[int]]:
    """Each LUT's last gate, and its inputs. A gate takes in those before it where that spares most area."""
    cuts: dict[int, set[int]] = {}
    areas: dict[int, float] = collections.defaultdict(float)
    for index in sorted(index for index in readers if cells[index][0] in _GATES):
        options = [set[int]()]
        for source in {net >> 1 for net in cells[index][1:] if net > 1}:
            ways = [{source}, cuts[source]] if source in cuts else [{source}]
            options = [cut for old in options for way in ways if len(cut := old | way) <= size]
        area, _, cuts[index] = min((sum(map(areas.__getitem__, cut)), len(cut), cut) for cut in options)
        areas[index] = (1 + area) / len(readers[index])
    ends = {index for index in cuts if any(reader not in cuts for reader in readers[index])}
    for index in reversed(cuts):
        if index in ends:
            ends.update(source for source in cuts[index] if source in cuts)
    return {index: cuts[index] for index in ends}
