"""A whole core: its input port, shading, engine, regulariser, outputs and registers, a frame at a time."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.hopfield import SizeTerm
from latticeseg_hdl.control.control import Control, FixedSettings
from latticeseg_hdl.control.registers import SIZE_BITS
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice.hopfield import Regularizer
from latticeseg_hdl.lattice.shading import EvenLight
from latticeseg_hdl.lattice.statistics import Areas
from latticeseg_hdl.lib.axi_lite import AXI_LITE
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.objects.layouts import RECORD_BEAT
from latticeseg_hdl.objects.port import ObjectPort
from latticeseg_hdl.video.framer import Framer
from latticeseg_hdl.video.output import Output
from latticeseg_hdl.video.overlay import Overlay


class Core(wiring.Component):
    """`i` takes pixels and `o` gives labels, a beat a clock; `timing` has the latency.

    With the option `control` it has `ctrl` and `irq`. With `camera`, it has `overflow`
    and `height`, which join those of a `Camera`. With `objects`, the stream `objects` gives records.
    With packets, `keep` is the input's tkeep, and may be left open.
    """

    def __init__(self, design: Design) -> None:
        spec, kind, banks = design.params, design.kind, design.banks
        self.design = design
        self.engine = kind.engine(banks)
        self.framer = Framer(
            kind.input_format,
            kind.geometry,
            kind.pad_rows,
            packets=spec.tlast == "packet",
            line_scan=spec.line_scan,
        )
        self.object_port = ObjectPort(kind.objects, kind.in_flight) if spec.objects else None
        label_bits = None if spec.overlay else kind.formats.label_bits
        self.output = Output(kind.output_format, label_bits, kind.in_flight, line_last=spec.tlast == "line")
        self.control = Control(design.registers, banks) if spec.control else FixedSettings(banks)
        members = {"i": In(kind.input_format.signature()), "o": Out(kind.output_format.signature())}
        if spec.control:
            members |= {"ctrl": In(AXI_LITE), "irq": Out(1)}
        if spec.camera:
            members |= {"overflow": In(1), "height": Out(SIZE_BITS)}
        if spec.objects:
            members["objects"] = Out(stream.Signature(RECORD_BEAT))
        if spec.tlast == "packet":
            members["keep"] = In(kind.input_format.bits // 8)
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        spec = self.design.params
        framer, engine, output, control = self.framer, self.engine, self.output, self.control
        m.submodules.framer, m.submodules.engine = framer, engine
        m.submodules.labels_out, m.submodules.control = output, control

        wiring.connect(m, wiring.flipped(self.i), framer.i)
        wiring.connect(m, self._even_light(m, framer.o) if self.design.kind.shaded else framer.o, engine.i)
        labels = engine.o
        if spec.regularize:
            m.submodules.hopfield = hopfield = Regularizer(
                spec.neurons, SizeTerm.of(spec), self.design.kind.geometry, spec.regularize
            )
            wiring.connect(m, labels, hopfield.i)
            labels = hopfield.o
        wiring.connect(m, self._tint(m, labels) if spec.overlay else labels, output.i)
        if not spec.overlay:
            m.d.comb += output.shown.eq(control.settings.labels)
        if self.design.kind.counts_labels:
            m.submodules.areas = areas = Areas(self.design.formats, self.design.kind.geometry)
            wiring.connect(m, labels, areas.i)
            m.d.comb += [areas.clear.eq(framer.arm), engine.areas.eq(areas.o)]
        wiring.connect(m, output.o, wiring.flipped(self.o))

        # The FIFO is at the far end of the chip, so its flag gets a clock for the journey.
        # An abort takes a clock in which no beat moves.
        pipeline = Pipeline(m)
        has_room = output.room & self._find_objects(m, labels) if spec.objects else output.room
        room = pipeline.register("room", has_room & ~control.abort)
        m.d.comb += [
            framer.size.eq(control.settings.size),
            framer.room.eq(room),
            engine.room.eq(room),
            framer.abort.eq(pipeline.register("abort", control.abort, reset=True)),
            engine.settings.eq(control.settings),
            engine.loads.eq(control.loads),
            control.stream_errors.eq(framer.errors),
            control.results.eq(engine.results),
            control.live.eq(engine.live),
        ]
        if spec.control:
            wiring.connect(m, wiring.flipped(self.ctrl), control.bus)
            m.d.comb += self.irq.eq(control.irq)
        if spec.camera:
            m.d.comb += [control.overflow.eq(self.overflow), self.height.eq(control.settings.size.height)]
        if spec.tlast == "packet":
            m.d.comb += framer.keep.eq(self.keep)
        if spec.line_scan:
            m.d.comb += framer.endless.eq(control.settings.endless)
        self._sequence(m)
        return m

    def _tint(self, m: Module, labels: Any) -> Any:
        """The picture is the input's, with its light as it came."""
        spec, settings, pixels = self.design.params, self.control.settings, self.framer.o
        m.submodules.overlay = overlay = Overlay(
            spec.lanes, pixels.data.shape().elem_shape, spec.neurons, self.design.kind.overlay_beats
        )
        wiring.connect(m, pixels, overlay.pixels)
        wiring.connect(m, labels, overlay.i)
        m.d.comb += [overlay.colours.eq(settings.labels), overlay.opacities.eq(settings.opacities)]
        return overlay.o

    def _find_objects(self, m: Module, labels: Any) -> Value:
        """Returns whether the finder has room."""
        port, settings, held = self.object_port, self.control.settings, self.design.banks.settings
        assert port is not None
        m.submodules.objects_out = port
        wiring.connect(m, labels, port.i)
        wiring.connect(m, port.o, wiring.flipped(self.objects))
        m.d.comb += [
            port.settings.eq(settings.objects),
            port.numbers.eq(settings.numbers if "numbers" in held else settings.labels),
            port.aborted.eq(self.framer.cut_short),
            port.endless.eq(settings.endless if "endless" in held else 0),
        ]
        return port.room

    def _all_out(self, m: Module) -> Value:
        """Whether the frame's last beat has left each output stream."""
        if self.object_port is None:
            return self.output.finished
        finished = Cat(self.output.finished, self.object_port.finished)
        earlier = Signal(len(finished), name="finished_earlier")
        m.d.sync += earlier.eq(Mux(self.framer.arm, 0, earlier | finished))
        return (earlier | finished).all()

    def _even_light(self, m: Module, pixels: Any) -> Any:
        design, control = self.design, self.control
        content, writable = design.banks.rams["shading"].content, design.params.control
        m.submodules.shading = block = EvenLight(
            design.formats, design.kind.geometry, content, writable=writable
        )
        wiring.connect(m, pixels, block.i)
        m.d.comb += [
            block.clear.eq(self.framer.arm),
            block.settings.eq(control.settings.shading),
            block.load.eq(control.loads.shading),
        ]
        return block.o

    def _sequence(self, m: Module) -> None:
        """Settings and the class model change only here, between frames, while the input is not ready."""
        spec = self.design.params
        framer, engine, control = self.framer, self.engine, self.control
        reload = Signal(init=1)
        m.d.sync += [pulse.eq(0) for pulse in (engine.load, engine.refresh, engine.adapt, control.finished)]
        m.d.comb += engine.clear.eq(framer.arm)
        all_out = self._all_out(m)

        with m.FSM():
            with m.State("load"):
                m.d.sync += [engine.load.eq(reload), engine.refresh.eq(1)]
                m.next = "refresh"

            with m.State("refresh"), m.If(~engine.refresh & ~engine.busy):
                m.next = "idle"

            with m.State("idle"):
                with m.If(control.pending):
                    m.d.comb += control.apply.eq(1)
                    m.d.sync += reload.eq(~(control.keep_model & spec.adapt))
                    m.next = "load"
                with m.Elif(control.enable):
                    m.d.comb += framer.arm.eq(1)
                    m.next = "armed"

            with m.State("armed"):
                m.d.comb += framer.disarm.eq(control.pending | ~control.enable)
                with m.If(framer.started):
                    m.d.sync += control.busy.eq(1)
                    m.next = "run"
                with m.Elif(~framer.armed):
                    m.next = "idle"

            with m.State("run"), m.If(all_out):
                m.d.sync += engine.adapt.eq(spec.adapt & ~control.freeze)
                m.next = "finish"

            with m.State("finish"), m.If(~engine.adapt & ~engine.busy):
                m.d.sync += [control.finished.eq(1), control.busy.eq(0), reload.eq(0)]
                m.next = "load" if spec.adapt else "idle"
