"""The colour table: each pixel's start label and costs are looked up, as in the fixed engine."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.table import ColourTable
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.packing import packed_costs, unpack_costs
from latticeseg_hdl.lattice.stage import Costs
from latticeseg_hdl.lib.arithmetic import encode
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.loaded_ram import Content, LoadedRam
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import struct

_WORD_BITS = 32


def entry(formats: Formats) -> data.StructLayout:
    """Packed costs, whose `free` class is the start label. With no data term there is only that."""
    return packed_costs(formats) if formats.data_term else data.StructLayout({"free": formats.label_bits})


def packed(start: Value, costs: Sequence[Value], formats: Formats) -> data.View:
    """The entry of a start mask and its costs."""
    others = (Mux(start[: k + 1].any(), costs[k + 1], costs[k]) for k in range(formats.classes - 1))
    return struct(entry(formats), free=encode(start), others=Cat(others))


def unpacked(pipeline: Pipeline, stored: data.View, formats: Formats) -> tuple[Value, Value]:
    """An entry's start mask and costs, a clock later."""
    mask = pipeline.register("start", Cat(stored.free == k for k in range(formats.classes)))
    return mask, pipeline.register(
        "costs", unpack_costs(stored.as_value(), formats)
    ) if formats.data_term else Cat()


def entry_words(formats: Formats) -> int:
    """The control port's words that an entry is cut into: a power of two."""
    return 1 << ((entry(formats).size - 1) // _WORD_BITS).bit_length()


@functools.lru_cache(16)
def table_content(formats: Formats, model: ClassModel) -> Content:
    """The entries in the order of their cells. Each is `entry_words` words, the lowest first."""
    table, words = ColourTable.of(model.all_colours(), formats), entry_words(formats)
    entries = table.starts.astype(object) << entry(formats)["free"].offset
    bits = -(-entry(formats).size // words)
    for k in range(formats.classes - 1 if formats.data_term else 0):
        other = np.where(table.starts <= k, table.costs[k + 1], table.costs[k])
        entries |= other.astype(object) << k * formats.cost_bits
    cut = np.stack([entries >> word * bits & 2**bits - 1 for word in range(words)], axis=1)
    return Content(bits, cut.size, tuple(cut.ravel().tolist()))


class ColourCosts(wiring.Component):
    """`start` and `costs` follow a pixel by `delay` clocks. Each lane has its own copy of the table."""

    delay = 1 + LoadedRam.delay + 1

    def __init__(self, formats: Formats, geometry: Geometry, content: Content, *, writable: bool) -> None:
        self.formats, self.content, self.writable = formats, content, writable
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.pixel(formats))),
                "start": Out(BeatStream(lanes, formats.classes)),
                "costs": Out(Costs(formats, lanes)),
                "load": In(content.load),
                "refresh": In(1),
                "busy": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, words = Pipeline(m), self.formats, entry_words(self.formats)
        pass_tags(m, self.i, self.start, self.delay)
        m.d.comb += self.costs.valid.eq(in_frame(self.start))
        for lane, pixel in enumerate(self.i.data):
            m.submodules[f"table_{lane}"] = table = LoadedRam(self.content, words, writable=self.writable)
            cell = pipeline.register("cell", Cat(level[-formats.index_bits :] for level in pixel))
            stored = entry(formats)(table.words.as_value()[: entry(formats).size])
            start, costs = unpacked(pipeline, stored, formats)
            m.d.comb += [
                table.load.eq(self.load),
                table.addresses.eq(cell.replicate(words)),
                self.start.data[lane].eq(start),
                self.costs.data[lane].eq(costs),
            ]
        return m
