"""From pixels to the lattice's start state."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.costs import ClassCosts, start_delay
from latticeseg_hdl.lattice.edges import EdgeDetector
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.table import ColourCosts
from latticeseg_hdl.lib.beats import BeatStream, pass_tags


def state_rows(formats: Formats) -> int:
    """The rows swallowed on the way to the start state."""
    return int(formats.edges)


def state_delay(formats: Formats, geometry: Geometry) -> int:
    return start_delay(formats, geometry) + state_rows(formats) * EdgeDetector.delay


def one_hot_state(state: data.View, mask: Value) -> Any:
    """The assignment that makes one class of a state fully active."""
    return Cat(activation[-1] for activation in state.activations).eq(mask)


class StartState(wiring.Component):
    """Turns the start masks of `class_costs` into one-hot activations, with edges for `boundary`."""

    def __init__(self, formats: Formats, geometry: Geometry, class_costs: ClassCosts | ColourCosts) -> None:
        self.formats, self.geometry = formats, geometry
        self.class_costs = class_costs
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, layouts.pixel(formats))),
                "o": Out(BeatStream(lanes, layouts.state(formats))),
                "edge_threshold": In(formats.gradient_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry = self.formats, self.geometry
        m.submodules.class_costs = self.class_costs
        wiring.connect(m, wiring.flipped(self.i), self.class_costs.i)
        starts = self.class_costs.start

        if state_rows(formats):
            m.submodules.edges = detector = EdgeDetector(formats, geometry, start_delay(formats, geometry))
            wiring.connect(m, starts, detector.i)
            m.d.comb += [detector.pixels.eq(self.i.data), detector.threshold.eq(self.edge_threshold)]
            m.d.comb += Cat(state.edge for state in self.o.data).eq(detector.edges)
            starts = detector.o

        pass_tags(m, starts, self.o, 0)
        for start, state in zip(starts.data, self.o.data, strict=True):
            m.d.comb += one_hot_state(state, start)
        return m
