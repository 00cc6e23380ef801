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
from latticeseg_hdl.video.decoder import PixelDecoder
from latticeseg_hdl.video.formats import BeatFormat
from latticeseg_hdl.video.raster import Raster


class Framer(wiring.Component):
    """Takes one frame after each `arm`, and follows it with `pad_rows` rows.

    Missing pixels become zeros and extra beats are dropped. `disarm` takes an `arm` back, unless the
    frame starts in that same clock; `started` tells which. No beat moves without `room`. `abort`, in a clock
    with none, gives the frame up as an early start does; after either, `cut_short` holds until `arm`.

    With `packets`, `tlast` ends the frame, not each line, and bytes that `keep` lacks are missing. A `keep`
    of all zeros, as from a port left open, lacks nothing.

    With `line_scan`, any line may start a frame. When an `endless` one is given up, a row of zeros ends it.
    """

    delay = 2
    """Besides the `decoder_delay` of a pixel format."""

    def __init__(
        self, form: BeatFormat, geometry: Geometry, pad_rows: int, *, packets: bool, line_scan: bool = False
    ) -> None:
        self.geometry, self.packets, self.line_scan = geometry, packets, line_scan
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
                "abort": In(1),
                "armed": Out(1),
                "started": Out(1),
                "cut_short": Out(1),
                "errors": Out(layout_of(STREAM_ERRORS)),
                **({"keep": In(form.bits // 8)} if packets else {}),
                **({"endless": In(1)} if line_scan else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.raster = raster = Raster(self.geometry, self.pad_rows, line_scan=self.line_scan)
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
        may_start = first | after_last if self.line_scan else first

        starts = named(m, "starts", armed & self.room & (parked | (i.valid & may_start)))
        continues = named(m, "continues", taking & self.room & i.valid & ~first & ~skipping)
        fills = filling & self.room
        gives_up = named(m, "gives_up", (arrives & taking & first) | (self.abort & (taking | filling)))
        has_last = named(m, "has_last", Mux(parked, held.last, i.payload.last))
        needs_last = tag.last & tag.bottom if packets else tag.last
        m.d.comb += [
            raster.size.eq(self.size),
            raster.pad_rows.eq(self.pad_rows),
            raster.rewind.eq(self.arm),
            raster.step.eq(starts | continues | fills),
        ]
        if self.line_scan:
            m.d.comb += [raster.endless.eq(self.endless), raster.cut.eq(gives_up)]

        m.d.sync += [
            self.errors.eq(0),
            self.started.eq(starts),
            armed.eq(self.arm | (armed & ~self.disarm & ~starts)),
            self.cut_short.eq((self.cut_short & ~self.arm) | (gives_up & ~tag.pad)),
        ]
        with m.If(arrives):
            m.d.sync += after_last.eq(i.payload.last)
            with m.If(i.payload.last | first):
                m.d.sync += skipping.eq(0)
            with m.If(armed & ~may_start & ~skipping):
                m.d.sync += self.errors.missing_start.eq(1)
            with m.If(taking & first):
                m.d.sync += [parked.eq(1), self.errors.early_start.eq(1)]

        with m.If(gives_up):
            m.d.sync += [taking.eq(0), filling.eq(1), abandoned.eq(1)]
        # An aborted DMA engine starts afresh, but a line-scan camera goes on with its line.
        if packets or self.line_scan:
            with m.If(self.abort):
                m.d.sync += [after_last.eq(1), skipping.eq(0)] if packets else skipping.eq(~after_last)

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
        framed = self._decoded(m)
        pass_tags(m, stepped, framed, self.delay)
        blank = pipeline.register("blank", filling)
        beat = self._kept(m, held.data, parked, starts | continues, tag.keep) if packets else held.data
        m.d.comb += framed.data.eq(pipeline.register("pixels", Mux(blank, 0, self._in_image_order(beat))))
        return m

    def _decoded(self, m: Module) -> Any:
        """The stream that leads to `o`: itself, or the words of a pixel format."""
        form = self.format
        if form.coding == "native":
            return self.o
        m.submodules.decoder = decoder = PixelDecoder(form.coding, form.lanes, len(form.order))
        wiring.connect(m, decoder.o, wiring.flipped(self.o))
        return decoder.i

    def _kept(self, m: Module, held: Value, parked: Value, used: Value, lanes: Value) -> Value:
        """`held` with zeros for its null bytes. One that belongs to any of `lanes` makes the line short."""
        pipeline = Pipeline(m)
        nulls = Signal(len(self.keep), reset_less=True)
        with m.If(~parked):
            m.d.sync += nulls.eq(0)
            with m.If(self.keep.any()):
                m.d.sync += nulls.eq(~self.keep)
        needed = Cat(used & lanes[8 * byte // self.format.pixel_bits] for byte in range(len(nulls)))
        with m.If((nulls & pipeline.register("needed", needed, reset=True)).any()):
            m.d.sync += self.errors.short_line.eq(1)
        return Cat(Mux(null, 0, held.word_select(byte, 8)) for byte, null in enumerate(nulls))

    def _in_image_order(self, beat: Value) -> Value:
        order = self.format.order
        if self.format.coding != "native":
            return beat
        return Cat(
            beat.word_select(lane * len(order) + order.index(channel), self.format.component_bits)
            for lane in range(self.format.lanes)
            for channel in range(len(order))
        )
