"""The frame core: it keeps the frame, and passes it through the stages until it settles."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data

from latticeseg.lattice import stopping
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl.control import banks
from latticeseg_hdl.control.registers import Bank, RegisterMap
from latticeseg_hdl.datapaths.kind import Engine
from latticeseg_hdl.datapaths.lattice_core import LatticeEngine, LatticeKind
from latticeseg_hdl.lattice.estimation import estimate_cycles
from latticeseg_hdl.lattice.hopfield import regularizer_rows
from latticeseg_hdl.lattice.packing import activation_code, keep, kept
from latticeseg_hdl.lattice.stage import label_delay
from latticeseg_hdl.lattice.statistics import settle_cycles
from latticeseg_hdl.lattice.stopping import StopRule
from latticeseg_hdl.lib.beats import BeatStream, ends_frame, in_frame, pass_tags
from latticeseg_hdl.lib.frame_store import FrameStore
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.video.output import Output
from latticeseg_hdl.video.raster import Raster

MAX_PIXELS = 1920 * 1080


class FrameKind(LatticeKind):
    keeps_frame = True

    def refusals(self) -> dict[str, Any]:
        too_large = self.spec.max_width * self.spec.max_height > MAX_PIXELS
        return super().refusals() | {
            "adapt needs the stream core; turn adapt off": self.spec.adapt,
            f"the frame core holds at most {MAX_PIXELS} pixels; use the stream core": too_large,
        }

    def engine(self, registers: RegisterMap) -> Engine:
        return FrameEngine(self, registers)

    @property
    def reestimates(self) -> bool:
        return self.formats.data_term

    def _settings(self, pixels: int, model: ClassModel) -> dict[str, Bank]:
        rule = banks.stop_rule(self.formats, self.geometry, stopping.StopRule.of(self.spec, pixels))
        return super()._settings(pixels, model) | {"stop_rule": rule}

    def _results(self) -> dict[str, Bank]:
        return super()._results() | {"passes": banks.passes()}

    @property
    def pad_rows(self) -> int:
        return 0

    @property
    def _label_delay(self) -> int:
        return FrameStore.delay

    def most_passes(self, width: int, height: int) -> int:
        return stopping.StopRule.of(self.spec, width * height).max_passes

    def latency(self, width: int, height: int, passes: int) -> int:
        beats, refresh = self.geometry.beats(width), self.refresh_cycles + 2
        sweep = beats * height + FrameStore.delay + settle_cycles(self.formats, self.geometry) + 1
        relax = sweep + self.lattice_rows * beats + FrameStore.delay + self.lattice_delay + 2
        refit = self.reestimates * (sweep + estimate_cycles(self.formats) + refresh)
        load = beats * height + self.pixel_delay + 2 + self.reestimates * refresh
        emit = regularizer_rows(self.spec.regularize) * beats + self.in_flight + Output.delay
        survey = (self.spec.statistics and self.has_gaussians) * sweep
        return load + passes * relax + (passes - 1) * refit + survey + emit


class FrameEngine(LatticeEngine):
    """Reads the frame in three kinds of sweep, each at a beat a clock:

    relax   the pixels and the kept state go through the stages, and the new state is kept
    survey  the pixels are summed by their kept labels, for re-estimation
    emit    the kept labels go out, followed by `pad_rows` rows
    """

    def __init__(self, kind: FrameKind, registers: RegisterMap) -> None:
        super().__init__(kind, registers)
        self.lattice_rows, self.pad_rows = kind.lattice_rows, regularizer_rows(kind.spec.regularize)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry, lanes = self.formats, self.geometry, self.geometry.lanes
        stop_rule = StopRule(formats, geometry)
        self.add_blocks(m, passes=stop_rule.passes)
        depth = geometry.line_beats * geometry.max_height
        m.submodules.raster = raster = Raster(geometry, max(self.lattice_rows, self.pad_rows))
        m.submodules.pixels = pixels = FrameStore(self.i.data.shape().size, depth)
        m.submodules.states = states = FrameStore(lanes * kept(formats).size, depth)
        m.submodules.stop_rule = stop_rule

        relaxing, surveying, emitting, begin = (
            Signal(name=name) for name in ("relax", "survey", "emit", "begin")
        )
        sweeping = Signal()
        with m.If(begin):
            m.d.sync += sweeping.eq(1)
        with m.Elif(raster.step & raster.final):
            m.d.sync += sweeping.eq(0)

        swept, fetched = (BeatStream(lanes, 0).create(path=(name,)) for name in ("swept", "fetched"))
        pass_tags(m, swept, fetched, FrameStore.delay)
        m.d.comb += [
            raster.size.eq(self.settings.size),
            raster.pad_rows.eq(Mux(relaxing, self.lattice_rows, Mux(emitting, self.pad_rows, 0))),
            raster.rewind.eq(begin),
            raster.step.eq(sweeping & self.room),
            swept.valid.eq(raster.step),
            swept.tag.eq(raster.tag),
            pixels.rewind.eq(begin | self.clear),
            pixels.push.eq(self.i.valid),
            pixels.i.eq(self.i.data),
            pixels.pop.eq(in_frame(swept)),
            states.rewind.eq(begin),
            states.pop.eq(Mux(relaxing, in_frame(self.start.o), in_frame(swept))),
            stop_rule.settings.eq(self.settings.stop_rule),
            stop_rule.energy.eq(self.results.energy),
            stop_rule.clear.eq(self.clear),
        ]

        def feed(sink: Any, wanted: Value, lane_data: Value) -> None:
            m.d.comb += [
                sink.valid.eq(fetched.valid & wanted),
                sink.tag.eq(fetched.tag),
                sink.data.eq(lane_data),
            ]

        stored = data.ArrayLayout(kept(formats), lanes)(states.o)
        feed(self.start.i, relaxing, pixels.o)
        feed(self.o, emitting, Cat(lane.label for lane in stored))
        self._relax(m, states, stored, Pipeline(m).register("first_pass", stop_rule.passes == 0))
        if self.sums is not None:
            masks = Cat(lane.label == k for lane in stored for k in range(formats.classes))
            feed(self.sums.i, surveying, masks)
            m.d.comb += [self.sums.pixels.eq(pixels.o), self.sums.clear.eq(begin & surveying)]
        assert self.energy is not None
        m.d.comb += self.energy.clear.eq(begin & relaxing)

        sweep_over = Mux(relaxing, ends_frame(self.array.labels), ends_frame(fetched))
        self._sequence(m, Cat(relaxing, surveying, emitting), begin, sweep_over, stop_rule)
        return m

    def _relax(self, m: Module, states: FrameStore, stored: data.View, first_pass: Value) -> None:
        """Feed the array from the start state or the kept one. Writes trail reads: one store serves."""
        pipeline, array, code = Pipeline(m), self.array, activation_code(self.formats)
        pass_tags(m, self.start.o, array.i, FrameStore.delay)
        starts = self.start.o.data.shape()(
            pipeline.at(Timed(self.start.o.data, name="start"), FrameStore.delay)
        )
        for start, old, state in zip(starts, stored, array.i.data, strict=True):
            m.d.comb += state.activations.eq(Mux(first_pass, start.activations, code.unpack(old.activations)))
            m.d.comb += state.edge.eq(start.edge)

        news = (Timed(lane.state.activations, name="activations") for lane in array.outcome.data)
        word = Cat(
            keep(pipeline.at(new, label_delay(self.formats)), label, self.formats)
            for new, label in zip(news, array.labels.data, strict=True)
        )
        m.d.comb += [states.push.eq(in_frame(array.labels)), states.i.eq(word)]

    def _sequence(
        self, m: Module, sweep: Value, begin: Signal, sweep_over: Value, stop_rule: StopRule
    ) -> None:
        pipeline, class_costs = Pipeline(m), self.start.class_costs
        settled = pipeline.at(
            Timed(sweep_over, name="over", reset=True), settle_cycles(self.formats, self.geometry)
        )
        judged = pipeline.at(Timed(stop_rule.judge, name="judged", reset=True), 2)
        loaded = pipeline.register("loaded", ends_frame(self.i), reset=True)
        relaxing, surveying, emitting = sweep

        def start(kind: Value, state: str) -> None:
            m.d.sync += [sweep.eq(0), kind.eq(1), begin.eq(1)]
            m.next = state

        m.d.sync += begin.eq(0)
        m.d.comb += [class_costs.refresh.eq(self.refresh), self.busy.eq(class_costs.busy)]
        with m.FSM():
            with m.State("load"):
                with m.If(loaded):
                    if self.estimator is None:
                        start(relaxing, "relax")
                    else:
                        # Every frame starts from the committed model.
                        m.d.comb += self.estimator.load.eq(1)
                        m.next = "estimate"

            with m.State("relax"):
                m.d.comb += stop_rule.judge.eq(settled)
                with m.If(judged & stop_rule.met):
                    if self.reports_statistics:
                        start(surveying, "survey")
                    else:
                        start(emitting, "emit")
                with m.Elif(judged):
                    if self.estimator is not None:
                        start(surveying, "survey")
                    else:
                        start(relaxing, "relax")

            with m.State("survey"):
                with m.If(settled & stop_rule.met):
                    start(emitting, "emit")
                if self.estimator is not None:
                    with m.Elif(settled):
                        m.d.comb += self.estimator.start.eq(1)
                        m.next = "estimate"

            if self.estimator is not None:
                with m.State("estimate"), m.If(~self.estimator.busy):
                    m.d.comb += class_costs.refresh.eq(1)
                    m.next = "refresh"

                with m.State("refresh"), m.If(~class_costs.busy):
                    start(relaxing, "relax")

            with m.State("emit"), m.If(self.clear):
                m.next = "load"
