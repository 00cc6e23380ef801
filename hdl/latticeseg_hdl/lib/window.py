"""The 3×3 neighbourhood of every pixel of a stream."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.beats import BeatStream, Tag, in_frame
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.structs import struct


class Window(wiring.Component):
    """`rows[1 + dy][1 + lane + dx]` is a neighbour of the beat that `valid` and `tag` describe.

    Whatever lies outside the frame reads as zero. A window swallows one row: at a beat a clock, a
    beat comes out one line and `delay` clocks after it went in. A beat waits for its right-hand
    neighbour, but a row's last beat waits for nothing.
    """

    delay = 2 * LineBuffer.delay + 2

    def __init__(self, lanes: int, shape: Any, line_beats: int) -> None:
        self.lanes = lanes
        self.width = Shape.cast(shape).width
        self.line_beats = line_beats
        super().__init__(
            {
                "i": In(BeatStream(lanes, shape)),
                "valid": Out(1),
                "tag": Out(Tag(lanes)),
                "rows": Out(data.ArrayLayout(data.ArrayLayout(shape, lanes + 2), 3)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self._join_columns(m, *self._stack_rows(m))
        return m

    def _stack_rows(self, m: Module) -> tuple[Value, data.View, list[Value]]:
        """The beats above, at and below the centre, which is one row behind the input."""
        pipeline, i, word = Pipeline(m), self.i, self.lanes * self.width
        m.submodules.middle = middle = LineBuffer(word, self.line_beats)
        m.submodules.upper = upper = LineBuffer(word, self.line_beats)

        previous_row = Signal(Tag(self.lanes), reset_less=True)
        with m.If(i.valid & i.tag.last):
            m.d.sync += previous_row.eq(i.tag)
        valid = Timed(i.valid & ~i.tag.top, name="valid", reset=True)
        row = {flag: previous_row[flag] for flag in ("top", "bottom", "pad")}
        tag = Timed(struct(Tag(self.lanes), **row, last=i.tag.last, keep=i.tag.keep), name="tag")

        def tag_at(time: int) -> data.View:
            return Tag(self.lanes)(pipeline.at(tag, time))

        # `upper` runs two clocks behind `middle`, so that it has its word even when a line is one beat.
        half, full = LineBuffer.delay, 2 * LineBuffer.delay
        early_valid, early = pipeline.at(valid, half - 1), tag_at(half - 1)
        m.d.comb += [
            middle.i.eq(i.data),
            middle.push.eq(in_frame(i)),
            middle.pop.eq(pipeline.at(valid, 0) & ~previous_row.pad),
            upper.i.eq(middle.o),
            upper.push.eq(pipeline.register("push", early_valid & ~early.pad & ~early.bottom, reset=True)),
            upper.pop.eq(pipeline.register("pop", early_valid & ~early.pad & ~early.top, reset=True)),
        ]

        def masked(name: str, row: Timed, outside: Value) -> Value:
            cells, keep = pipeline.at(row, full), tag_at(full).keep
            lanes = (Mux(keep[n] & ~outside, cells.word_select(n, self.width), 0) for n in range(self.lanes))
            return pipeline.register(name, Cat(lanes))

        rows = [
            masked("above", Timed(upper.o, full), tag_at(full).top),
            masked("centre", Timed(middle.o, half, name="centre"), tag_at(full).pad),
            masked("below", Timed(i.data, name="below"), tag_at(full).bottom),
        ]
        return pipeline.at(valid, full + 1), tag_at(full + 1), rows

    def _join_columns(self, m: Module, valid: Value, tag: data.View, rows: list[Value]) -> None:
        holding = Signal()
        held_tag = Signal(Tag(self.lanes), reset_less=True)
        within_row = Signal()
        m.d.sync += holding.eq(valid | (holding & ~held_tag.last))
        with m.If(valid):
            m.d.sync += [held_tag.eq(tag), within_row.eq(~tag.last)]
        m.d.comb += [self.valid.eq(holding & (valid | held_tag.last)), self.tag.eq(held_tag)]

        for row, joined in zip(rows, self.rows, strict=True):
            held = Signal(len(row), reset_less=True)
            left = Signal(self.width, reset_less=True)
            with m.If(valid):
                m.d.sync += [held.eq(row), left.eq(Mux(within_row, held[-self.width :], 0))]
            m.d.comb += joined.eq(Cat(left, held, Mux(within_row, row[: self.width], 0)))
