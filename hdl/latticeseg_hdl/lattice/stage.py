"""The neuron array: stages of lanes of neurons."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts, neuron
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.arithmetic import largest_delay
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.window import Window

COST_LEAD = 8
"""How many clocks before its state a beat's costs may reach the array."""


class Costs(wiring.Signature):
    """The costs of a frame's beats, in order. They run apart from the states, so no register delays them."""

    def __init__(self, formats: Formats, lanes: int) -> None:
        super().__init__({"valid": Out(1), "data": Out(data.ArrayLayout(layouts.costs(formats), lanes))})


def stage_delay(formats: Formats) -> int:
    return Window.delay + neuron.delay(formats)


def label_delay(formats: Formats) -> int:
    return largest_delay(formats.classes) + 1


class Stage(wiring.Component):
    """One iteration of the whole lattice. It takes one line and `stage_delay` clocks."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats, geometry
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.state(formats))),
                "o": Out(BeatStream(lanes, layouts.outcome(formats))),
                "costs_i": In(Costs(formats, lanes)),
                "costs_o": Out(Costs(formats, lanes)),
                "delta": In(formats.activation_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry, lanes = self.formats, self.geometry, self.geometry.lanes
        m.submodules.window = window = Window(lanes, layouts.state(formats), geometry.line_beats)
        wiring.connect(m, wiring.flipped(self.i), window.i)
        pass_tags(m, window, self.o, neuron.delay(formats))

        if formats.data_term:
            capacity = geometry.line_beats + stage_delay(formats) + COST_LEAD
            m.submodules.costs = costs = LineBuffer(self.costs_i.data.shape().size, capacity)
            pipeline, wanted = Pipeline(m), Timed(in_frame(window), name="wanted", reset=True)
            m.d.comb += [
                costs.push.eq(self.costs_i.valid),
                costs.i.eq(self.costs_i.data),
                costs.pop.eq(pipeline.at(wanted, neuron.cost_time(formats) - LineBuffer.delay)),
                self.costs_o.valid.eq(pipeline.at(wanted, neuron.cost_time(formats))),
                self.costs_o.data.eq(costs.o),
            ]

        for lane in range(lanes):
            m.submodules[f"lane_{lane}"] = neurons = neuron.Neurons(formats)
            m.d.comb += [
                neurons.window.eq(Cat(row[lane + dx] for row in window.rows for dx in range(3))),
                neurons.costs.eq(self.costs_o.data[lane]),
                neurons.delta.eq(self.delta),
                self.o.data[lane].eq(neurons.o),
            ]
        return m


class NeuronArray(wiring.Component):
    """`stages` iterations. `outcome` is the last one's, and `labels` follows it by `label_delay`."""

    def __init__(self, formats: Formats, geometry: Geometry, stages: int) -> None:
        self.formats = formats
        self.stages = [Stage(formats, geometry) for _ in range(stages)]
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.state(formats))),
                "costs": In(Costs(formats, lanes)),
                "delta": In(formats.activation_bits),
                "outcome": Out(BeatStream(lanes, layouts.outcome(formats))),
                "labels": Out(BeatStream(lanes, formats.label_bits)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline = Pipeline(m)
        source, states, costs, delta = self.i, self.i.data, wiring.flipped(self.costs), self.delta
        for index, stage in enumerate(self.stages):
            m.submodules[f"stage_{index + 1}"] = stage
            # Handed from stage to stage, so that no net crosses the chip. It outruns the first beat.
            delta = pipeline.register("delta", delta)
            pass_tags(m, source, stage.i, 0)
            wiring.connect(m, costs, stage.costs_i)
            m.d.comb += [stage.i.data.eq(states), stage.delta.eq(delta)]
            source, states, costs = stage.o, Cat(lane.state for lane in stage.o.data), stage.costs_o

        wiring.connect(m, source, wiring.flipped(self.outcome))
        pass_tags(m, source, self.labels, label_delay(self.formats))
        for outcome, label in zip(source.data, self.labels.data, strict=True):
            found = neuron.label(pipeline, neuron.each_class(outcome.state.activations), Timed(outcome.wins))
            m.d.comb += label.eq(pipeline.at(found, label_delay(self.formats)))
        return m
