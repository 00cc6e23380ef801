"""A whole core: input port, shading, engine, regulariser, output port and registers, a frame at a time."""

from typing import Any

from amaranth import Module, Signal
from amaranth.lib import wiring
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
from latticeseg_hdl.video.framer import Framer
from latticeseg_hdl.video.output import Output


class Core(wiring.Component):
    """`i` takes pixels and `o` gives labels, a beat a clock; `timing` has the latency.

    With the option `control` it has `ctrl` and `irq`. With `camera`, it has `overflow`
    and `height`, which join those of a `Camera`.
    """

    def __init__(self, design: Design) -> None:
        spec, kind, banks = design.params, design.kind, design.banks
        self.design = design
        self.engine = kind.engine(banks)
        self.framer = Framer(kind.input_format, kind.geometry, kind.pad_rows, packets=spec.tlast == "packet")
        self.output = Output(
            kind.output_format, kind.formats.label_bits, kind.in_flight, line_last=spec.tlast == "line"
        )
        self.control = Control(design.registers, banks) if spec.control else FixedSettings(banks)
        members = {"i": In(kind.input_format.signature()), "o": Out(kind.output_format.signature())}
        if spec.control:
            members |= {"ctrl": In(AXI_LITE), "irq": Out(1)}
        if spec.camera:
            members |= {"overflow": In(1), "height": Out(SIZE_BITS)}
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
        wiring.connect(m, labels, output.i)
        if self.design.kind.counts_labels:
            m.submodules.areas = areas = Areas(self.design.formats, self.design.kind.geometry)
            wiring.connect(m, labels, areas.i)
            m.d.comb += [areas.clear.eq(framer.arm), engine.areas.eq(areas.o)]
        wiring.connect(m, output.o, wiring.flipped(self.o))

        # The FIFO is at the far end of the chip, so its flag gets a clock for the journey.
        room = Pipeline(m).register("room", output.room)
        m.d.comb += [
            framer.size.eq(control.settings.size),
            framer.room.eq(room),
            engine.room.eq(room),
            output.shown.eq(control.settings.labels),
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
        self._sequence(m)
        return m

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

            with m.State("run"), m.If(self.output.finished):
                m.d.sync += engine.adapt.eq(spec.adapt & ~control.freeze)
                m.next = "finish"

            with m.State("finish"), m.If(~engine.adapt & ~engine.busy):
                m.d.sync += [control.finished.eq(1), control.busy.eq(0), reload.eq(0)]
                m.next = "load" if spec.adapt else "idle"
