"""Between a stream of pixels and the stream of its square cells, whose side is a power of two."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.beats import BeatStream, Tag, in_frame, pass_tags
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, named, tree_depth
from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read
from latticeseg_hdl.lib.structs import struct


def cell_lanes(lanes: int, side: int) -> int:
    """The cells in a beat of cells."""
    return max(1, lanes // side)


def _leaves(beats: Any) -> list[Value]:
    return [value for lane in beats.data for value in lane]


def _column(m: Module, beats: Any, bits: int) -> Signal:
    """Which beat of its row this is, modulo 2^bits."""
    column = Signal(bits)
    with m.If(beats.valid):
        m.d.sync += column.eq(Mux(beats.tag.last, 0, column + 1))
    return column


def _row(m: Module, beats: Any, bits: int) -> Value:
    """Which row of its frame this is, modulo 2^bits."""
    following = Signal(bits, reset_less=True)
    row = named(m, "row", Mux(beats.tag.top, 0, following))
    with m.If(beats.valid & beats.tag.last):
        m.d.sync += following.eq(row + 1)
    return row


class CellSums(wiring.Component):
    """Sums each of a pixel's `count` values over each cell. Pixels outside the frame add nothing.

    A beat of cells comes `delay` clocks after the beat that completes it. Each pad row gives a pad row.
    """

    def __init__(self, lanes: int, side: int, bits: int, count: int, cell_beats: int) -> None:
        self.lanes, self.side, self.bits, self.count, self.cell_beats = lanes, side, bits, count, cell_beats
        sums = data.ArrayLayout(bits + 2 * tree_depth(side), count)
        super().__init__(
            {
                "i": In(BeatStream(lanes, data.ArrayLayout(bits, count))),
                "o": Out(BeatStream(cell_lanes(lanes, side), sums)),
            }
        )

    @staticmethod
    def delay(lanes: int, side: int) -> int:
        return 2 + tree_depth(min(lanes, side)) + tree_depth(side) * (LineBuffer.delay + 1)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        beats = self._across(m)
        # Rows are added in pairs, again and again. A running sum would not be back in time for a short row.
        for step in range(1, tree_depth(self.side) + 1):
            beats = self._down(m, beats, step)
        wiring.connect(m, beats, wiring.flipped(self.o))
        return m

    def _sums(self, name: str, doublings: int) -> Any:
        sums = data.ArrayLayout(self.bits + tree_depth(self.side) + doublings, self.count)
        return BeatStream(cell_lanes(self.lanes, self.side), sums).create(path=(name,))

    def _across(self, m: Module) -> Any:
        pipeline, i, group, o = Pipeline(m), self.i, min(self.lanes, self.side), self._sums("across", 0)
        summed = BeatStream(self.lanes, 0).create(path=("summed",))
        time = 1 + tree_depth(group)
        pass_tags(m, i, summed, time)
        within = _column(m, summed, tree_depth(self.side // group))
        tag = {flag: summed.tag[flag] for flag in ("top", "bottom", "pad", "last")}
        m.d.comb += [
            o.valid.eq(pipeline.register("whole", summed.valid & (within.all() | tag["last"]), reset=True)),
            o.tag.eq(pipeline.register("tag", struct(o.tag.shape(), **tag, keep=summed.tag.keep[::group]))),
        ]
        for cell, results in enumerate(o.data):
            for n, result in enumerate(results):
                kept = (
                    Timed(pipeline.register("kept", Mux(i.tag.keep[lane], i.data[lane][n], 0)), 1)
                    for lane in range(cell * group, (cell + 1) * group)
                )
                part = pipeline.at(pipeline.total("part", kept), time)
                total = Signal(len(result), reset_less=True)
                with m.If(summed.valid):
                    m.d.sync += total.eq(Mux(within.any(), total, 0) + part)
                m.d.comb += result.eq(total)
        return o

    def _down(self, m: Module, i: Any, step: int) -> Any:
        pipeline, o = Pipeline(m), self._sums(f"down_{step}", step)
        m.submodules[f"upper_{step}"] = upper = LineBuffer(i.data.shape().size, self.cell_beats)
        odd, after_top = _row(m, i, 1), Signal(reset_less=True)
        with m.If(i.valid & i.tag.last):
            m.d.sync += after_top.eq(i.tag.top)
        paired = BeatStream(len(i.data), 0).create(path=(f"paired_{step}",))
        m.d.comb += [
            upper.i.eq(i.data),
            upper.push.eq(in_frame(i) & ~odd & ~i.tag.bottom),
            upper.pop.eq(in_frame(i) & odd),
            paired.valid.eq(i.valid & (odd | i.tag.bottom | i.tag.pad)),
            paired.tag.eq(i.tag),
            paired.tag.top.eq(i.tag.top | (after_top & ~i.tag.pad)),
        ]
        pass_tags(m, paired, o, LineBuffer.delay + 1)
        popped = pipeline.at(Timed(upper.pop, name="popped"), LineBuffer.delay)
        above = (value for lane in i.data.shape()(upper.o) for value in lane)
        for first, second, result in zip(above, _leaves(i), _leaves(o), strict=True):
            late = pipeline.at(Timed(second, name="lower"), LineBuffer.delay)
            m.d.comb += result.eq(pipeline.register("pair", Mux(popped, first, 0) + late))
        return o


class CellSpread(wiring.Component):
    """Gives each pixel of the beats on `i` its cell's value, `delay` clocks later.

    The beat of `cells` must have come in an earlier clock, and fewer than `rows` rows of cells before.
    """

    delay = READ_DELAY + 1

    def __init__(self, lanes: int, side: int, bits: int, cell_beats: int, rows: int) -> None:
        self.lanes, self.side, self.cell_beats, self.rows = lanes, side, cell_beats, rows
        super().__init__(
            {
                "cells": In(BeatStream(cell_lanes(lanes, side), bits)),
                "i": In(BeatStream(lanes, 0)),
                "o": Out(data.ArrayLayout(bits, lanes)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        cells, group = self.cells, min(self.lanes, self.side)
        across, down = tree_depth(self.side // group), tree_depth(self.side)
        column_bits, row_bits = tree_depth(self.cell_beats), tree_depth(self.rows)
        m.submodules.ram = ram = memory.Memory(
            shape=cells.data.shape().size, depth=self.cell_beats << row_bits, init=[], attrs=BLOCK_RAM
        )
        write = ram.write_port()
        m.d.comb += [
            write.addr.eq(Cat(_row(m, cells, row_bits), _column(m, cells, column_bits))),
            write.data.eq(cells.data),
            write.en.eq(in_frame(cells)),
        ]
        place = Cat(
            _row(m, self.i, down + row_bits)[down:], _column(m, self.i, across + column_bits)[across:]
        )
        values = cells.data.shape()(read(m, ram, Pipeline(m).register("place", place)))
        m.d.comb += self.o.eq(Cat(values[lane // group] for lane in range(self.lanes)))
        return m


def later_rows(m: Module, source: Any, sink: Any, rows: int) -> None:
    """Drive the `valid` and `tag` of `sink` as those of `source` were `rows` rows before, a clock late."""
    pipeline, tag = Pipeline(m), source.tag
    passed = Signal(range(rows + 2), reset_less=True)
    pads = Signal(range(rows + 1), reset_less=True)
    with m.If(source.valid & tag.last):
        m.d.sync += [
            passed.eq(Mux(tag.top, 1, passed + (passed != rows + 1))),
            pads.eq(Mux(tag.pad, pads + (pads != rows), 0)),
        ]
    flags = {"top": passed == rows, "bottom": tag.pad & (pads == rows - 1), "pad": tag.pad & (pads == rows)}
    m.d.comb += [
        sink.valid.eq(pipeline.register("due", source.valid & ~tag.top & (passed >= rows), reset=True)),
        sink.tag.eq(
            pipeline.register("tag", struct(Tag(len(tag.keep)), **flags, last=tag.last, keep=tag.keep))
        ),
    ]
