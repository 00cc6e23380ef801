"""The output port, and the FIFO that lets the datapath run on when the port stalls."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.fifo import SyncFIFOBuffered
from amaranth.lib.wiring import In, Out

from latticeseg.palette import PALETTE
from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.beats import BeatStream, in_frame
from latticeseg_hdl.lib.elastic import Skid
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.video.formats import GBR, BeatFormat

_SLACK = 8
"""Beats that are under way while `room` travels back to the source."""


def fifo_depth(in_flight: int) -> int:
    """Half takes what is in flight when the source stops; half feeds the port until it is back."""
    return 1 << (2 * (in_flight + _SLACK) - 1).bit_length()


def shown_as(labels: Sequence[int], form: BeatFormat) -> list[int]:
    """The output pixel of each label: itself, or in a colour format its colour in the palette."""
    if form.order != GBR:
        return list(labels)
    return [int.from_bytes(PALETTE[label, list(form.order)].tobytes(), "little") for label in labels]


def fifo_entry(form: BeatFormat, label_bits: int) -> data.StructLayout:
    """`padding` marks the lanes after the first that lie past the row, and go out as zeros."""
    labels = data.ArrayLayout(label_bits, form.lanes)
    padding = form.lanes - 1
    return data.StructLayout({"labels": labels, "user": 1, "last": 1, "bottom": 1, "padding": padding})


class Output(wiring.Component):
    """`room` falls while `in_flight` more beats still fit. `finished` follows a frame's last handshake.

    `tlast` ends each line with `line_last`, or else the frame. `shown` is each class's pixel. With no
    `label_bits` there is none, and `i` has the pixels themselves.
    """

    delay = 4

    def __init__(self, form: BeatFormat, label_bits: int | None, in_flight: int, *, line_last: bool) -> None:
        self.format, self.line_last = form, line_last
        self.entry = fifo_entry(form, label_bits or form.pixel_bits)
        self.fifo = SyncFIFOBuffered(width=self.entry.size, depth=fifo_depth(in_flight) + 1)
        shown = data.ArrayLayout(form.pixel_bits, 2**label_bits if label_bits else 0)
        super().__init__(
            {
                "i": In(BeatStream(self.format.lanes, label_bits or form.pixel_bits)),
                "o": Out(self.format.signature()),
                "shown": In(shown, init=shown_as(range(shown.length), form)),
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
        written = struct(
            self.entry,
            labels=i.data,
            user=i.tag.top & ~within_row,
            last=i.tag.last,
            bottom=i.tag.bottom,
            padding=~i.tag.keep[1:],
        )
        under_half = pipeline.register("under_half", ~fifo.level[-2:].any())
        m.d.comb += [
            fifo.w_en.eq(pipeline.register("write", in_frame(i), reset=True)),
            fifo.w_data.eq(pipeline.register("entry", written)),
            self.room.eq(pipeline.register("room", under_half)),
        ]

        # It keeps tready away from the RAM.
        m.submodules.skid = skid = Skid(self.entry.size)
        wiring.connect(m, fifo.r_stream, skid.i)
        m.d.comb += [o.valid.eq(skid.o.valid), skid.o.ready.eq(o.ready)]

        entry = self.entry(skid.o.payload)
        ends_frame = entry.last & entry.bottom
        m.d.sync += self.finished.eq(o.valid & o.ready & ends_frame)
        pixels = (
            select(((label == k) & ~pad for k in range(len(self.shown))), self.shown)
            if len(self.shown)
            else Mux(pad, 0, label)
            for label, pad in zip(entry.labels, Cat(0, entry.padding), strict=True)
        )
        m.d.comb += [
            o.payload.data.eq(Cat(pixels)),
            o.payload.user.eq(entry.user),
            o.payload.last.eq(entry.last if self.line_last else ends_frame),
        ]
        return m
