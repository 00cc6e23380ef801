"""The output port, and the FIFO that lets the datapath run on when the port stalls."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg.palette import PALETTE
from latticeseg_hdl.lib.arithmetic import lookup, widen
from latticeseg_hdl.lib.beats import BeatStream, in_frame
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.ports import output_format

_SLACK = 8
"""Beats that are under way while `room` travels back to the source."""


def fifo_depth(in_flight: int) -> int:
    """Half takes what is in flight when the source stops; half feeds the port until it is back."""
    return 1 << (2 * (in_flight + _SLACK) - 1).bit_length()


def fifo_entry(formats: Formats) -> data.StructLayout:
    """Padding lanes go out as zeros: as label 0, or where that has a colour, by a `padding` flag."""
    lanes = formats.params.lanes
    labels = data.ArrayLayout(formats.label_bits, lanes)
    padding = (lanes - 1) * formats.params.palette
    return data.StructLayout({"labels": labels, "user": 1, "last": 1, "bottom": 1, "padding": padding})


class Output(wiring.Component):
    """`room` falls while `in_flight` more beats still fit. `finished` follows a frame's last handshake."""

    delay = 4

    def __init__(self, formats: Formats, in_flight: int) -> None:
        self.formats = formats
        self.format = output_format(formats.params)
        self.fifo = SyncFIFOBuffered(width=fifo_entry(formats).size, depth=fifo_depth(in_flight) + 1)
        super().__init__(
            {
                "i": In(BeatStream(self.format.lanes, formats.label_bits)),
                "o": Out(self.format.signature()),
                "room": Out(1),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.fifo = fifo = self.fifo
        pipeline, i, o = Pipeline(m), self.i, self.o

        within_row = Signal()
        with m.If(i.valid):
            m.d.sync += within_row.eq(~i.tag.last)
        labels = Cat(Mux(keep, label, 0) for keep, label in zip(i.tag.keep, i.data, strict=True))
        flags = Cat(i.tag.top & ~within_row, i.tag.last, i.tag.bottom)
        under_half = pipeline.register("under_half", ~fifo.level[-2:].any())
        m.d.comb += [
            fifo.w_en.eq(pipeline.register("write", in_frame(i), reset=True)),
            fifo.w_data.eq(pipeline.register("entry", Cat(labels, flags, ~i.tag.keep[1:]))),
            self.room.eq(pipeline.register("room", under_half)),
        ]

        # A spare register keeps tready away from the RAM.
        entry = Signal(fifo_entry(self.formats), reset_less=True)
        spare = Signal.like(entry, reset_less=True)
        spare_full = Signal()
        m.d.comb += fifo.r_en.eq(~spare_full)
        with m.If(~spare_full):
            m.d.sync += spare.eq(fifo.r_data)
        with m.If(o.ready | ~o.valid):
            m.d.sync += [
                entry.eq(Mux(spare_full, spare, fifo.r_data)),
                o.valid.eq(spare_full | fifo.r_rdy),
                spare_full.eq(0),
            ]
        with m.Elif(fifo.r_rdy):
            m.d.sync += spare_full.eq(1)

        ends_frame = entry.last & entry.bottom
        m.d.sync += self.finished.eq(o.valid & o.ready & ends_frame)
        m.d.comb += [
            o.payload.data.eq(Cat(self._pixel(entry, lane) for lane in range(self.format.lanes))),
            o.payload.user.eq(entry.user),
            o.payload.last.eq(entry.last if self.formats.params.tlast == "line" else ends_frame),
        ]
        return m

    def _pixel(self, entry: data.View, lane: int) -> Value:
        label = entry.labels[lane]
        if not self.formats.params.palette:
            return widen(label, 8)
        colours = PALETTE[: 2 ** len(label)]
        colour = Cat(widen(lookup(colours[:, channel].tolist(), label), 8) for channel in self.format.order)
        return Mux(Cat(0, entry.padding)[lane], 0, colour)
