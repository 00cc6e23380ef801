"""Sums over a frame: the energy of Eq. 1, the class statistics of Eqs. 10 and 11, and the areas."""

from collections.abc import Iterable
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts, neuron
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.beats import BeatStream, in_frame
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, tree_depth


def settle_cycles(formats: Formats, geometry: Geometry) -> int:
    """Clocks after a frame's last beat by which both kinds of sum are complete."""
    return 4 + tree_depth(formats.classes) + tree_depth(geometry.lanes)


def areas(formats: Formats, geometry: Geometry) -> data.ArrayLayout:
    return data.ArrayLayout(geometry.count_bits, formats.classes)


def _accumulate(
    pipeline: Pipeline, result: Value, clear: Value, lanes: Iterable[tuple[Timed, Timed]]
) -> None:
    """Add to `result` each lane's value, where that lane counts."""
    counted = (pipeline.step("counted", lambda counts, value: Mux(counts, value, 0), *lane) for lane in lanes)
    addend = pipeline.total("addend", counted)
    total = Signal(len(result), reset_less=True)
    pipeline.m.d.sync += total.eq(Mux(clear, 0, total + pipeline.at(addend, addend.time)))
    pipeline.m.d.comb += result.eq(total)


class EnergySum(wiring.Component):
    """Sums the energy of a stage's outcomes since `clear`."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        outcomes = BeatStream(geometry.lanes, layouts.outcome(formats))
        super().__init__(
            {"i": In(outcomes), "clear": In(1), "o": Out(layouts.energy_bits(formats, geometry))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline = Pipeline(m)
        lanes = [
            (
                Timed(in_frame(self.i) & keep, name="counts", reset=True),
                neuron.energy(
                    pipeline, neuron.each_class(lane.before), neuron.each_class(lane.state.activations)
                ),
            )
            for keep, lane in zip(self.i.tag.keep, self.i.data, strict=True)
        ]
        _accumulate(pipeline, self.o, self.clear, lanes)
        return m


class Areas(wiring.Component):
    """Counts the pixels of each label since `clear`. It is done before the last has left the output."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        labels = BeatStream(geometry.lanes, formats.label_bits)
        super().__init__({"i": In(labels), "clear": In(1), "o": Out(areas(formats, geometry))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline = Pipeline(m)
        counts = [Timed(in_frame(self.i) & keep) for keep in self.i.tag.keep]
        for k, area in enumerate(self.o):
            members = (Timed(label == k) for label in self.i.data)
            _accumulate(pipeline, area, self.clear, zip(counts, members, strict=True))
        return m


class ClassSums(wiring.Component):
    """Sums `pixels` since `clear`, by the class masks on `i`. Without `squares`, those stay 0."""

    def __init__(self, formats: Formats, geometry: Geometry, *, squares: bool = True) -> None:
        self.formats, self.squares = formats, squares
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, formats.classes)),
                "pixels": In(data.ArrayLayout(layouts.pixel(formats), lanes)),
                "clear": In(1),
                "o": Out(layouts.statistics(formats.modelled, geometry)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats = Pipeline(m), self.formats
        levels = [[Timed(pixel[c], name="level") for pixel in self.pixels] for c in range(formats.channels)]
        squared = levels if self.squares else []
        squares = [[pipeline.step("square", lambda x: x * x, level) for level in lanes] for lanes in squared]

        for k, sums in enumerate(self.o):
            members = [
                Timed(pipeline.register("member", in_frame(self.i) & keep & mask[k], reset=True), 1)
                for keep, mask in zip(self.i.tag.keep, self.i.data, strict=True)
            ]
            results = [sums.count, *sums.sums, *(sums.squares if self.squares else ())]
            for result, values in zip(results, [members, *levels, *squares], strict=True):
                _accumulate(pipeline, result, self.clear, zip(members, values, strict=True))
        return m
