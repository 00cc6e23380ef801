"""A pixel's activations and costs in fewer bits, for block RAM. Nothing is lost."""

import dataclasses
import functools

import numpy as np
from amaranth import Cat, Mux, Value
from amaranth.lib import data

from latticeseg.fixed import neuron as fixed
from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lib.arithmetic import encode
from latticeseg_hdl.lib.codes import Code, ListedCode
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.structs import struct

_MOST_LISTED = 16
"""With no more states than this, one LUT unpacks each bit."""
_LEAST_SAVING = 1 / 20
"""Unpacking costs takes a LUT and a register for each bit, which a smaller saving does not repay."""


def reachable_states(formats: Formats, most: int) -> set[tuple[int, ...]] | None:
    """All that can follow a one-hot start, under any δ that the register takes; None if over `most`."""
    classes = formats.classes
    starts = {tuple(row) for row in (formats.one * np.eye(classes, dtype=int)).tolist()}
    states = set(starts)
    for delta in range(1, formats.one + 1):
        stepping, seen, fresh = dataclasses.replace(formats, delta=delta), set(starts), starts
        while fresh:
            before = np.array(list(fresh)).repeat(classes, axis=0).T[:, None]
            wins = np.tile(np.eye(classes, dtype=bool), len(fresh))[:, None]
            fresh = set(map(tuple, fixed.update(before, wins, stepping)[:, 0].T.tolist())) - seen
            seen |= fresh
            states |= fresh
            if len(states) > most:
                return None
    return states


@dataclasses.dataclass(frozen=True)
class FullFlagCode(Code):
    """Only an activation of 1.0 has its top bit set, and then the others are zero.

    So one flag stands for all the top bits, and that class's lowest bit says whose it is.
    """

    classes: int

    @property
    def bits(self) -> int:
        return self.width - self.classes + 1

    def pack(self, word: Value) -> Value:
        each = [word.word_select(k, self.width // self.classes) for k in range(self.classes)]
        return Cat(*(Cat(one[0] | one[-1], one[1:-1]) for one in each), Cat(one[-1] for one in each).any())

    def unpack(self, packed: Value) -> Value:
        each = [packed.word_select(k, self.width // self.classes - 1) for k in range(self.classes)]
        return Cat(Cat(one[0] & ~packed[-1], one[1:], one[0] & packed[-1]) for one in each)


@functools.cache
def activation_code(formats: Formats) -> Code:
    """The shortest of the codes that hold every reachable state."""
    width, bits = layouts.activations(formats).size, formats.activation_bits
    codes = [Code(width)]
    # Eq. 3 rounds a second class up beside a full one only if the two had summed to 2.0.
    if bits > 1 and (formats.update == "clamp" or formats.classes // 2 < formats.one):
        codes.append(FullFlagCode(width, formats.classes))
    if states := reachable_states(formats, _MOST_LISTED):
        words = {sum(value << k * bits for k, value in enumerate(state)) for state in states}
        codes.append(ListedCode.of(width, words, sorted(range(width), key=lambda bit: bit % bits)))
    return min(codes, key=lambda code: code.bits)


def kept(formats: Formats) -> data.StructLayout:
    """What a frame core stores of a pixel between passes."""
    return data.StructLayout({"activations": activation_code(formats).bits, "label": formats.label_bits})


def keep(activations: Value, label: Value, formats: Formats) -> data.View:
    return struct(
        kept(formats), activations=activation_code(formats).pack(Value.cast(activations)), label=label
    )


def packed_costs(formats: Formats) -> data.StructLayout:
    """The first class that costs nothing, and the costs of the others."""
    others = data.ArrayLayout(formats.cost_bits, formats.classes - 1)
    return data.StructLayout({"others": others, "free": formats.label_bits})


def packs_costs(formats: Formats) -> bool:
    return packed_costs(formats).size <= (1 - _LEAST_SAVING) * layouts.costs(formats).size


def pack_costs(pipeline: Pipeline, costs: Timed, formats: Formats) -> Timed:
    each = layouts.costs(formats)

    def packed(word: Value, zeros: Value) -> Value:
        plain, places = each(word), range(formats.classes - 1)
        others = Cat(Mux(zeros[: k + 1].any(), plain[k + 1], plain[k]) for k in places)
        first = Cat(zeros[0], *(Cat(zeros, 1)[k + 1] & ~zeros[: k + 1].any() for k in places))
        return struct(packed_costs(formats), others=others, free=encode(first)).as_value()

    zeros = pipeline.pause("zeros", lambda word: Cat(cost == 0 for cost in each(word)[:-1]), costs)
    return pipeline.pause("packed", packed, costs, zeros)


def unpack_costs(packed: Value, formats: Formats) -> Value:
    fields = packed_costs(formats)(packed)
    others, free, last = fields.others, fields.free, formats.classes - 1

    def cost(k: int) -> Value:
        at_or_after = Mux(free == k, 0, others[k - 1]) if k else 0
        return Mux(free > k, others[k], at_or_after) if k < last else at_or_after

    return Cat(cost(k) for k in range(formats.classes))
