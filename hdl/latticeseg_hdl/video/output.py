"""The output port, and the FIFO that lets the datapath run on when the port stalls."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from latticeseg.palette import PALETTE
from latticeseg_hdl.lib.arithmetic import lookup, widen
from latticeseg_hdl.lib.beats import BeatStream, in_frame
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.video.formats import GBR, BeatFormat

_SLACK = 8
"""Beats that are under way while `room` travels back to the source."""


def fifo_depth(in_flight: int) -> int:
    """Half takes what is in flight when the source stops; half feeds the port until it is back."""
    return 1 << (2 * (in_flight + _SLACK) - 1).bit_length()


def fifo_entry(form: BeatFormat, label_bits: int) -> data.StructLayout:
    """Padding lanes go out as zeros: as label 0, or where that has a colour, by a `padding` flag."""
    labels = data.ArrayLayout(label_bits, form.lanes)
    padding = (form.lanes - 1) * (form.order == GBR)
    return data.StructLayout({"labels": labels, "user": 1, "last": 1, "bottom": 1, "padding": padding})


class Output(wiring.Component):
    """`room` falls while `in_flight` more beats still fit. `finished` follows a frame's last handshake.

    `tlast` ends each line with `line_last`, or else the frame. A colour format shows labels by the palette.
    """

    delay = 4

    def __init__(self, form: BeatFormat, label_bits: int, in_flight: int, *, line_last: bool) -> None:
        self.format, self.line_last = form, line_last
        self.entry = fifo_entry(form, label_bits)
        self.fifo = SyncFIFOBuffered(width=self.entry.size, depth=fifo_depth(in_flight) + 1)
        super().__init__(
            {
                "i": In(BeatStream(self.format.lanes, label_bits)),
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
        written = struct(
            self.entry,
            labels=labels,
            user=i.tag.top & ~within_row,
            last=i.tag.last,
            bottom=i.tag.bottom,
            padding=~i.tag.keep[1:][: self.entry["padding"].width],
        )
        under_half = pipeline.register("under_half", ~fifo.level[-2:].any())
        m.d.comb += [
            fifo.w_en.eq(pipeline.register("write", in_frame(i), reset=True)),
            fifo.w_data.eq(pipeline.register("entry", written)),
            self.room.eq(pipeline.register("room", under_half)),
        ]

        # A spare register keeps tready away from the RAM.
        entry = Signal(self.entry, reset_less=True)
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
            o.payload.last.eq(entry.last if self.line_last else ends_frame),
        ]
        return m

    def _pixel(self, entry: data.View, lane: int) -> Value:
        label = entry.labels[lane]
        if self.format.order != GBR:
            return widen(label, 8)
        colours = PALETTE[: 2 ** len(label)]
        colour = Cat(widen(lookup(colours[:, channel].tolist(), label), 8) for channel in self.format.order)
        return Mux(Cat(0, entry.padding)[lane], 0, colour)
