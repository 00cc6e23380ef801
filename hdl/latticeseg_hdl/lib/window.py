"""The 3×3 neighbourhood of every pixel of a stream."""

from typing import Any

from amaranth import Cat, Module, Mux, Shape, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.beats import BeatStream, Tag, in_frame
from latticeseg_hdl.lib.codes import Code
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, named
from latticeseg_hdl.lib.structs import struct


class Window(wiring.Component):
    """`rows[1 + dy][1 + lane + dx]` is a neighbour of the beat that `valid` and `tag` describe.

    Whatever lies outside the frame reads as zero. A window swallows one row: at a beat a clock, a
    beat comes out one line and `delay` clocks after it went in. A beat waits for its right-hand
    neighbour, but a row's last beat waits for nothing. The low bits of a cell are kept in `code`.
    """

    delay = 2 * LineBuffer.delay + 2

    def __init__(self, lanes: int, shape: Any, line_beats: int, code: Code | None = None) -> None:
        self.lanes = lanes
        self.width = Shape.cast(shape).width
        self.line_beats = line_beats
        self.code = code or Code(self.width)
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
        pipeline, i, code = Pipeline(m), self.i, self.code
        cells = (Value.cast(cell) for cell in i.data)
        word = named(m, "word", Cat(Cat(code.pack(cell[: code.width]), cell[code.width :]) for cell in cells))
        m.submodules.middle = middle = LineBuffer(len(word), self.line_beats)
        m.submodules.upper = upper = LineBuffer(len(word), self.line_beats)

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
            middle.i.eq(word),
            middle.push.eq(in_frame(i)),
            middle.pop.eq(pipeline.at(valid, 0) & ~previous_row.pad),
            upper.i.eq(middle.o),
            upper.push.eq(pipeline.register("push", early_valid & ~early.pad & ~early.bottom, reset=True)),
            upper.pop.eq(pipeline.register("pop", early_valid & ~early.pad & ~early.top, reset=True)),
        ]

        def masked(name: str, row: Timed, outside: str) -> Value:
            packed = data.ArrayLayout(len(word) // self.lanes, self.lanes)(pipeline.at(row, full))
            # Worked out a clock ahead, since a row's lanes may lie far apart.
            ahead = tag_at(full - 1)
            blanks = pipeline.register("blanks", Cat(~keep | ahead[outside] for keep in ahead.keep))
            lanes = (
                Mux(~blank, Cat(code.unpack(cell[: code.bits]), cell[code.bits :]), 0)
                for blank, cell in zip(blanks, packed, strict=True)
            )
            return pipeline.register(name, Cat(lanes))

        rows = [
            masked("above", Timed(upper.o, full), "top"),
            masked("centre", Timed(middle.o, half, name="centre"), "pad"),
            masked("below", Timed(word, name="below"), "bottom"),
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
