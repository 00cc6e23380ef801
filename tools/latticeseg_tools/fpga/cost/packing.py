"""How Yosys packs a memory into a family's RAMs, and a product into its multipliers."""

import dataclasses
import math
from collections.abc import Sequence

from latticeseg_tools.fpga.chips import Family, RamMode

_MUX_COST = 0.5
_READ_FIRST_COST = 12
"""What Yosys adds for the logic that gives a block RAM a rule for reading the word being written."""


@dataclasses.dataclass(frozen=True)
class Memory:
    """With one port to read. Only its `read` bits are ever looked at."""

    width: int
    depth: int
    read: Sequence[int] | None = None
    forced: bool = True
    """Whether it must be block RAM."""
    may_collide: bool = False
    parts: int = 1
    """The parts of a word that are written apart."""
    clocked: bool = True


def pack(memory: Memory, family: Family) -> dict[str, int]:
    """By the cheapest mode. The words of all banks lie end to end across the cells, in whole bytes."""

    def layout(mode: RamMode) -> tuple[int, int]:
        part = math.ceil(memory.width / memory.parts / mode.byte) * mode.byte
        return math.ceil(memory.depth / mode.depth), part * memory.parts

    def bypassed(mode: RamMode) -> bool:
        return memory.may_collide and mode.brams > 0 and not mode.reads_first

    def cost(mode: RamMode) -> float:
        banks, stride = layout(mode)
        cells: float = math.ceil(banks * stride / mode.width) * (mode.cost - mode.cost_by_width)
        cells += mode.cost_by_width * banks * memory.width / mode.width
        muxes = (banks - 1) * memory.width + banks * (banks > 1) * memory.parts
        return cells + _MUX_COST * muxes + _READ_FIRST_COST * bypassed(mode)

    modes = [mode for mode in family.rams if (memory.clocked if mode.brams else not memory.forced)]
    mode, size = min(modes, key=cost, default=None), memory.width * memory.depth
    if mode is None or (size < cost(mode) and not memory.forced):
        return {"ffs": size + memory.width * memory.clocked, "luts": size}
    banks, stride = layout(mode)
    read, gaps = range(memory.width) if memory.read is None else memory.read, stride - memory.width
    places = [bit + bit * memory.parts // memory.width * gaps // memory.parts for bit in read]
    cells = len({(bank * stride + place) // mode.width for bank in range(banks) for place in places})
    # A LUT of four inputs chooses among one and a half more banks, and one of six among three.
    choice = math.ceil((banks - 1) / (0.75 * family.lut_inputs - 1.5)) * len(read) + banks - 1
    # A bypass delays the write by a clock, and answers a read of that word itself.
    bypass = (len(read) + memory.depth.bit_length()) * bypassed(mode)
    word = len(read) * (bypassed(mode) if mode.brams else memory.clocked)
    return {
        "brams": cells * mode.brams,
        "luts": cells * mode.luts + choice + bypass,
        "ffs": (banks - 1).bit_length() * bool(mode.brams) + bypass + word,
    }


def multipliers(a_bits: int, b_bits: int, family: Family) -> int:
    """The DSPs of an unsigned product. A small product, or a sliver of a large one, is left to LUTs."""
    widest, least_result = family.multiplier_bits, family.least_product_bits

    def slices(bits: int, size: int) -> list[int]:
        return [min(size, bits - first) for first in range(0, bits, size)]

    wide, narrow = sorted((a_bits, b_bits), reverse=True)
    parts = [(a, b) for a in slices(wide, widest[0]) for b in slices(narrow, widest[1])]
    return family.has_dsps * sum(min(a, b) > 1 and a + b >= least_result for a, b in parts)
