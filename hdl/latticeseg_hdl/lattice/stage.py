"""The neuron array: stages of lanes of neurons."""

from typing import Any

from amaranth import Cat, Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts, neuron
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.packing import activation_code
from latticeseg_hdl.lattice.queues import Entries, entry_queues
from latticeseg_hdl.lib.arithmetic import largest_delay
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.reset import late_reset
from latticeseg_hdl.lib.window import Window

COST_LEAD = 8
"""How many clocks before its state a beat's costs may reach the array."""


class Costs(Entries):
    """Each pixel's least cost must be zero, since the queues do not keep it."""

    def __init__(self, formats: Formats, lanes: int) -> None:
        super().__init__(layouts.costs(formats), lanes)


def stage_delay(formats: Formats, voters: int = 0) -> int:
    return Window.delay + neuron.delay(formats, voters)


def label_delay(formats: Formats) -> int:
    return largest_delay(formats.classes) + 1


class Stage(wiring.Component):
    """One iteration of the whole lattice. It takes one line and `stage_delay` clocks.

    A beat's `entries` are its costs or its ballots. They must follow `wanted` as its neurons need.
    """

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats, geometry
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.state(formats))),
                "o": Out(BeatStream(lanes, layouts.outcome(formats))),
                "wanted": Out(1),
                "entries": In(data.ArrayLayout(layouts.entry(formats, geometry), lanes)),
                "delta": In(formats.activation_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry, lanes = self.formats, self.geometry, self.geometry.lanes
        m.submodules.window = window = Window(
            lanes, layouts.state(formats), geometry.line_beats, activation_code(formats)
        )
        wiring.connect(m, wiring.flipped(self.i), window.i)
        pass_tags(m, window, self.o, neuron.delay(formats, geometry.voters))
        m.d.comb += self.wanted.eq(in_frame(window))

        for lane in range(lanes):
            m.submodules[f"lane_{lane}"] = neurons = neuron.Neurons(formats, geometry.voters)
            m.d.comb += [
                neurons.window.eq(Cat(row[lane + dx] for row in window.rows for dx in range(3))),
                (neurons.ballot if geometry.voters else neurons.costs).eq(self.entries[lane]),
                neurons.delta.eq(self.delta),
                self.o.data[lane].eq(neurons.o),
            ]
        return m


class NeuronArray(wiring.Component):
    """`stages` iterations. `outcome` is the last one's, and `labels` follows it by `label_delay`.

    The states on `i` must be one-hot, or have come from such under the same `delta`. If the geometry has
    voters, the array takes `ballots` as it would costs. A stage's `o` counts only while the array is `awake`.
    """

    def __init__(self, formats: Formats, geometry: Geometry, stages: int) -> None:
        self.formats, self.geometry = formats, geometry
        self.stages = [Stage(formats, geometry) for _ in range(stages)]
        lanes = geometry.lanes
        ballots = {"ballots": In(Entries(layouts.entry(formats, geometry), lanes))} if geometry.voters else {}
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.state(formats))),
                "costs": In(Costs(formats, lanes)),
                **ballots,
                "delta": In(formats.activation_bits),
                "outcome": Out(BeatStream(lanes, layouts.outcome(formats))),
                "awake": Out(1),
                "labels": Out(BeatStream(lanes, formats.label_bits)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, late = Pipeline(m), late_reset(m, self.awake)
        source, states, delta = self.i, self.i.data, self.delta
        for index, stage in enumerate(self.stages):
            m.submodules[f"stage_{index + 1}"] = late(stage)
            # Handed from stage to stage, so that no net crosses the chip. It outruns the first beat.
            delta = pipeline.register("delta", delta)
            pass_tags(m, source, stage.i, 0)
            m.d.comb += [stage.i.data.eq(states), stage.delta.eq(delta)]
            source, states = stage.o, Cat(lane.state for lane in stage.o.data)

        formats, geometry = self.formats, self.geometry
        if formats.data_term or geometry.voters:
            capacity = geometry.line_beats + stage_delay(formats, geometry.voters) + COST_LEAD
            entries = wiring.flipped(self.ballots if geometry.voters else self.costs)
            queues = entry_queues(formats, geometry, len(self.stages), capacity)
            for index, (stage, queue) in enumerate(zip(self.stages, queues, strict=True)):
                m.submodules[f"queue_{index + 1}"] = late(queue)
                wiring.connect(m, entries, queue.i)
                m.d.comb += [queue.wanted.eq(stage.wanted), stage.entries.eq(queue.due)]
                entries = queue.o

        m.d.comb += [
            self.outcome.valid.eq(source.valid & self.awake),
            self.outcome.tag.eq(source.tag),
            self.outcome.data.eq(source.data),
        ]
        pass_tags(m, self.outcome, self.labels, label_delay(self.formats))
        for outcome, label in zip(source.data, self.labels.data, strict=True):
            found = neuron.label(pipeline, neuron.each_class(outcome.state.activations), Timed(outcome.wins))
            m.d.comb += label.eq(pipeline.at(found, label_delay(self.formats)))
        return m
