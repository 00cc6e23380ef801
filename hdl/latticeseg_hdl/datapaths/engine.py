"""What lies between a core's input and its labels: the part that the kinds of core differ in."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.design import reestimates
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.costs import start_delay
from latticeseg_hdl.lattice.estimation import Estimator
from latticeseg_hdl.lattice.stage import NeuronArray
from latticeseg_hdl.lattice.start import StartState
from latticeseg_hdl.lattice.statistics import ClassSums, EnergySum
from latticeseg_hdl.lib.beats import BeatStream, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.ports import input_format


class Engine(wiring.Component):
    """The core pulses these, each only while the engine is not `busy`:

    `load`     take the class model from `settings`
    `refresh`  the class model has changed
    `clear`    a frame may start
    `adapt`    the frame is over; refit the class model to it
    """

    def __init__(self, formats: Formats) -> None:
        self.formats = formats
        beat = input_format(formats.params)
        super().__init__(
            {
                "i": In(BeatStream(beat.lanes, data.ArrayLayout(beat.component_bits, len(beat.order)))),
                "o": Out(BeatStream(beat.lanes, formats.label_bits)),
                "room": In(1),
                "settings": In(layouts.settings(formats)),
                "load": In(1),
                "refresh": In(1),
                "clear": In(1),
                "adapt": In(1),
                "busy": Out(1),
                "results": Out(layouts.results(formats)),
                "model": Out(layouts.class_model(formats)),
            }
        )


class LabelEngine(Engine):
    """Takes labels, a byte each. One past the last class counts as the last class."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, last = Pipeline(m), self.formats.params.classes - 1
        pass_tags(m, self.i, self.o, 1)
        for (byte,), label in zip(self.i.data, self.o.data, strict=True):
            m.d.comb += label.eq(pipeline.register("label", Mux(byte > last, last, byte)[: len(label)]))
        return m


class LatticeEngine(Engine):
    """The blocks that the stream and frame cores share."""

    def __init__(self, formats: Formats) -> None:
        super().__init__(formats)
        params = formats.params
        self.start = StartState(formats)
        self.array = NeuronArray(formats)
        self.energy = EnergySum(formats) if params.statistics or params.core == "frame" else None
        self.sums = ClassSums(formats) if params.statistics or reestimates(params) else None
        self.estimator = Estimator(formats) if reestimates(params) else None

    def add_blocks(self, m: Module) -> None:
        """Add the blocks, and join them wherever both cores do so alike."""
        class_costs, settings = self.start.class_costs, self.settings
        m.submodules.start, m.submodules.array = self.start, self.array
        wiring.connect(m, class_costs.costs, self.array.costs)
        m.d.comb += [
            self.start.edge_threshold.eq(settings.edge_threshold),
            class_costs.model.eq(self.model),
            class_costs.gain.eq(settings.gain),
            self.array.delta.eq(settings.delta),
            self.model.eq(settings.model if self.estimator is None else self.estimator.model),
        ]
        if self.energy is not None:
            m.submodules.energy = self.energy
            wiring.connect(m, self.array.outcome, self.energy.i)
            m.d.comb += self.results.energy.eq(self.energy.o)
        if self.sums is not None:
            m.submodules.sums = self.sums
            m.d.comb += self.results.statistics.eq(self.sums.o)
        if self.estimator is not None:
            m.submodules.estimator = self.estimator
            m.d.comb += [
                self.estimator.initial.eq(settings.model),
                self.estimator.load.eq(self.load),
                self.estimator.statistics.eq(self.results.statistics),
            ]


class StreamEngine(LatticeEngine):
    """One pass, as the pixels arrive. They are not kept, so the statistics go by their start labels."""

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self.add_blocks(m)
        class_costs = self.start.class_costs
        wiring.connect(m, wiring.flipped(self.i), self.start.i)
        wiring.connect(m, self.start.o, self.array.i)
        wiring.connect(m, self.array.labels, wiring.flipped(self.o))
        m.d.comb += [class_costs.refresh.eq(self.refresh), self.busy.eq(class_costs.busy)]

        if self.energy is not None:
            m.d.comb += self.energy.clear.eq(self.clear)
        if self.sums is not None:
            wiring.connect(m, class_costs.start, self.sums.i)
            pixels = Pipeline(m).at(Timed(self.i.data, name="pixels"), start_delay(self.formats))
            m.d.comb += [self.sums.pixels.eq(pixels), self.sums.clear.eq(self.clear)]
        if self.estimator is not None:
            m.d.comb += [
                self.estimator.start.eq(self.adapt),
                self.busy.eq(class_costs.busy | self.estimator.busy),
            ]
        return m
