"""Turns whatever arrives at the input port into whole frames of the programmed size."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.control.registers import STREAM_ERRORS, layout_of
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.beats import BeatStream, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, named
from latticeseg_hdl.video.formats import BeatFormat
from latticeseg_hdl.video.raster import Raster


class Framer(wiring.Component):
    """Takes one frame after each `arm`, and follows it with `pad_rows` rows.

    Missing pixels become zeros and extra beats are dropped. `disarm` takes an `arm` back, unless the
    frame starts in that same clock; `started` tells which. No beat moves without `room`. With `packets`,
    `tlast` ends the frame, not each line.
    """

    delay = 2

    def __init__(self, form: BeatFormat, geometry: Geometry, pad_rows: int, *, packets: bool) -> None:
        self.geometry, self.packets = geometry, packets
        self.pad_rows = pad_rows
        self.format = form
        pixel = data.ArrayLayout(self.format.component_bits, len(self.format.order))
        super().__init__(
            {
                "i": In(self.format.signature()),
                "o": Out(BeatStream(self.format.lanes, pixel)),
                "size": In(layouts.size(geometry)),
                "room": In(1),
                "arm": In(1),
                "disarm": In(1),
                "armed": Out(1),
                "started": Out(1),
                "errors": Out(layout_of(STREAM_ERRORS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.raster = raster = Raster(self.geometry, self.pad_rows)
        i, tag, armed, packets = self.i, raster.tag, self.armed, self.packets

        taking = Signal()  # Within a frame, from the port.
        filling = Signal()  # Within a frame, with zeros or pad rows.
        abandoned = Signal()  # The port has no more of this frame.
        skipping = Signal()  # Dropping the end of a long line.
        parked = Signal()  # The input register holds the start of the next frame.
        after_last = Signal(init=1)
        held = Signal.like(i.payload, reset_less=True)

        with m.If(~parked):
            m.d.sync += held.eq(i.payload)
        m.d.comb += i.ready.eq(self.room & ~parked & (armed | taking))
        arrives = i.valid & i.ready
        first = i.payload.user | after_last if packets else i.payload.user

        starts = named(m, "starts", armed & self.room & (parked | (i.valid & first)))
        continues = named(m, "continues", taking & self.room & i.valid & ~first & ~skipping)
        fills = filling & self.room
        has_last = named(m, "has_last", Mux(parked, held.last, i.payload.last))
        needs_last = tag.last & tag.bottom if packets else tag.last
        m.d.comb += [
            raster.size.eq(self.size),
            raster.pad_rows.eq(self.pad_rows),
            raster.rewind.eq(self.arm),
            raster.step.eq(starts | continues | fills),
        ]

        m.d.sync += [
            self.errors.eq(0),
            self.started.eq(starts),
            armed.eq(self.arm | (armed & ~self.disarm & ~starts)),
        ]
        with m.If(arrives):
            m.d.sync += after_last.eq(i.payload.last)
            with m.If(i.payload.last | first):
                m.d.sync += skipping.eq(0)
            with m.If(armed & ~first & ~skipping):
                m.d.sync += self.errors.missing_start.eq(1)
            with m.If(taking & first):
                m.d.sync += [parked.eq(1), taking.eq(0), filling.eq(1), abandoned.eq(1)]
                m.d.sync += self.errors.early_start.eq(1)

        with m.If(starts | continues):
            short, long = has_last & ~needs_last, ~has_last & needs_last
            complete = tag.last & tag.bottom
            m.d.sync += [
                parked.eq(0),
                taking.eq(~short & ~complete),
                filling.eq(short | (complete & ~raster.final)),
                abandoned.eq(packets),
                skipping.eq(long),
                self.errors.short_line.eq(short),
                self.errors.long_line.eq(long),
            ]

        with m.If(fills & tag.last):
            resumes = ~abandoned & ~tag.bottom & ~tag.pad
            m.d.sync += [taking.eq(resumes), filling.eq(~resumes & ~raster.final)]

        pipeline = Pipeline(m)
        stepped = BeatStream(self.format.lanes, 0).create(path=("stepped",))
        m.d.comb += [stepped.valid.eq(raster.step), stepped.tag.eq(tag)]
        pass_tags(m, stepped, self.o, self.delay)
        blank = pipeline.register("blank", filling)
        m.d.comb += self.o.data.eq(
            pipeline.register("pixels", Mux(blank, 0, self._in_image_order(held.data)))
        )
        return m

    def _in_image_order(self, beat: Value) -> Value:
        order = self.format.order
        return Cat(
            beat.word_select(lane * len(order) + order.index(channel), self.format.component_bits)
            for lane in range(self.format.lanes)
            for channel in range(len(order))
        )
