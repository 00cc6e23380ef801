"""Lays each row under the one before, and keeps the beats in which either changes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import widen
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, named
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.objects.layouts import ENDS, Dimensions


class Changes(wiring.Component):
    """Takes a beat in each clock with `room`, and gives it `delay` clocks later if it changes or ends a row.

    A row that is shorter than the one above is filled up with nothing while the input waits. So is the
    empty row that follows each frame, and ends its last pieces.
    """

    delay = 6

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        super().__init__(
            {
                "i": In(stream.Signature(dimensions.beat)),
                "report": In(dimensions.classes),
                "room": In(1),
                "valid": Out(1),
                "o": Out(dimensions.change),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        dimensions, pipeline, beat = self.dimensions, Pipeline(m), self.i.payload
        layout, bits = dimensions.change, dimensions.code_bits
        m.submodules.line = line = LineBuffer(bits * dimensions.lanes, dimensions.line_beats)
        step, has_upper, ends = self._walk(m)

        reported = widen(self.report, 2 ** len(beat.labels[0]))
        codes = Cat(
            Mux(self.i.ready & keep & reported.bit_select(label, 1), ~widen(label, bits), 0)
            for keep, label in zip(beat.keep, beat.labels, strict=True)
        )
        lower = Timed(pipeline.register("lower", codes), 1, name="lower")
        m.d.comb += [
            line.i.eq(pipeline.at(lower, 1)),
            line.push.eq(pipeline.register("push", self.i.valid & self.i.ready, reset=True)),
            line.pop.eq(pipeline.at(has_upper, 1) & pipeline.at(step, 1)),
        ]
        upper = pipeline.step(
            "upper", lambda has, word: Mux(has, word, 0), has_upper, Timed(line.o, 1 + line.delay)
        )

        # Each row, after the code that came before this beat.
        now = upper.time
        before = [Signal(bits, name=f"{name}_before") for name in ("upper", "lower")]
        rows = [pipeline.at(row, now) for row in (upper, lower)]
        ends_row = ENDS(pipeline.at(ends, now)).row
        with m.If(pipeline.at(step, now)):
            m.d.sync += [
                code.eq(Mux(ends_row, 0, row[-bits:])) for code, row in zip(before, rows, strict=True)
            ]
        differs = [row ^ Cat(code, row[:-bits]) for code, row in zip(before, rows, strict=True)]
        either = named(m, "differs", differs[0] | differs[1])
        corners = pipeline.register(
            "corners", Cat(either.word_select(lane, bits).any() for lane in range(dimensions.lanes))
        )

        now += 1
        column = Signal(layout["column"].shape)
        stepped, ended = pipeline.at(step, now), ENDS(pipeline.at(ends, now))
        with m.If(stepped):
            m.d.sync += column.eq(Mux(ended.row, 0, column + 1))
        change = struct(
            layout,
            column=column,
            upper=pipeline.at(upper, now),
            lower=pipeline.at(lower, now),
            corners=corners,
            ends=struct(ENDS, row=ended.row, frame=ended.frame, aborted=ended.aborted & ended.frame),
        )
        assert now + 1 == self.delay
        m.d.comb += [
            self.valid.eq(pipeline.register("kept", stepped & (corners.any() | ended.row), reset=True)),
            self.o.eq(pipeline.register("change", change)),
        ]
        return m

    def _walk(self, m: Module) -> tuple[Timed, Timed, Timed]:
        """Whether this clock moves on by a beat, whether the upper row has that beat, and what ends."""
        beat = self.i.payload
        filling = Signal()  # The lower row has ended, or is the empty one.
        in_bottom = Signal()  # The row that is being filled up is the frame's last.
        flushing = Signal()  # The lower row is the empty one.
        aborted = Signal()
        has_upper = Signal()
        # Both are one less than a count of beats, so that the sign says when there are none.
        shape = signed(self.dimensions.line_beats.bit_length() + 1)
        behind = Signal(shape, init=-1)  # Of the lower row, before its latest.
        ahead = Signal(shape, init=-1)  # Of the upper row, after this one.

        m.d.comb += self.i.ready.eq(self.room & ~filling)
        step = named(m, "step", self.room & (filling | self.i.valid))
        lower_ended: Value = filling | beat.last
        ends_row = named(m, "ends_row", lower_ended & ahead[-1])
        bottom = Mux(filling, in_bottom, beat.bottom)
        with m.If(step):
            with m.If(~filling):
                m.d.sync += aborted.eq(beat.aborted)
            with m.If(ends_row):
                m.d.sync += [ahead.eq(behind), behind.eq(-1), has_upper.eq(~flushing)]
                m.d.sync += [filling.eq(bottom), flushing.eq(bottom), in_bottom.eq(0)]
            with m.Else():
                m.d.sync += [filling.eq(lower_ended), in_bottom.eq(bottom), has_upper.eq(~ahead[-1])]
                with m.If(~ahead[-1]):
                    m.d.sync += ahead.eq(ahead - 1)
                with m.If(~lower_ended):
                    m.d.sync += behind.eq(behind + 1)

        ends = struct(ENDS, row=ends_row, frame=ends_row & flushing, aborted=aborted)
        return (
            Timed(step, name="step", reset=True),
            Timed(has_upper, name="has_upper"),
            Timed(ends, name="ends"),
        )
