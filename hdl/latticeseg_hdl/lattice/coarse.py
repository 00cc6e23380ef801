"""The coarse lattice, whose labels start the fine one, as in the fixed engine."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg.methods.levels import COARSE_ITERATIONS
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.costs import cheapest
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.stage import Costs, NeuronArray, label_delay, stage_delay
from latticeseg_hdl.lattice.start import one_hot_state
from latticeseg_hdl.lattice.table import entry, packed, unpacked
from latticeseg_hdl.lib.arithmetic import chosen, largest_delay, select
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.cells import CellSpread, CellSums, cell_lanes, later_rows
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, tree_depth

_INHERIT_DELAY = 2


def coarse_rows(cell: int) -> int:
    """The rows that pixels wait for their cell's label: the cell's own, and a cell for each iteration."""
    return (COARSE_ITERATIONS + 1) * cell


def _cell_cost_delay(formats: Formats) -> int:
    return largest_delay(formats.classes) + 3


def _labelled(formats: Formats, geometry: Geometry, cell: int) -> int:
    """The clocks from the beat that lets a cell have its label until that can be read."""
    array = COARSE_ITERATIONS * stage_delay(formats) + label_delay(formats)
    return CellSums.delay(geometry.lanes, cell) + _cell_cost_delay(formats) + array


def coarse_delay(formats: Formats, geometry: Geometry, cell: int) -> int:
    return _labelled(formats, geometry, cell) + CellSpread.delay + _INHERIT_DELAY


def cell_costs(pipeline: Pipeline, sums: Sequence[Timed], cell: int) -> tuple[Timed, list[Timed]]:
    """A mask of a cell's cheapest class, and its mean costs above that."""
    wins, bits = cheapest(pipeline, sums), 2 * tree_depth(cell)
    least = chosen(pipeline, wins, sums)
    above = (pipeline.step("above", lambda a, b: (a - b)[bits - 1 : len(a)], each, least) for each in sums)
    return wins, [pipeline.step("mean", lambda half: (half[1:] + half[0])[:-1], each) for each in above]


def inherited(pipeline: Pipeline, start: Timed, costs: Timed, parent: Timed, sure: Value) -> Timed:
    """A mask of the parent's label, or `start` where that label costs `sure` or more."""
    classes = len(start.delayed[0])
    mask = pipeline.step("parent", lambda label: Cat(label == k for k in range(classes)), parent)
    doubts = pipeline.step(
        "doubts", lambda costs: Cat(costs.word_select(k, len(sure)) < sure for k in range(classes)), costs
    )
    return pipeline.step(
        "inherited", lambda start, mask, doubts: Mux(select(mask, doubts), mask, start), start, mask, doubts
    )


class CoarseStart(wiring.Component):
    """Takes start masks with their costs, and gives the fine lattice its start state with the same costs.

    It takes `coarse_rows` rows and `coarse_delay` clocks. `costs_i` comes in the same clock as `i`.
    """

    def __init__(self, formats: Formats, geometry: Geometry, cell: int) -> None:
        self.formats, self.geometry, self.cell = formats, geometry, cell
        lanes = geometry.lanes
        super().__init__(
            {
                "i": In(BeatStream(lanes, formats.classes)),
                "costs_i": In(data.ArrayLayout(layouts.costs(formats), lanes)),
                "o": Out(BeatStream(lanes, layouts.state(formats))),
                "costs": Out(Costs(formats, lanes)),
                "delta": In(formats.activation_bits),
                "sure": In(formats.cost_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, geometry, cell = Pipeline(m), self.formats, self.geometry, self.cell
        lanes, rows, labelled = geometry.lanes, coarse_rows(cell), _labelled(formats, geometry, cell)
        cells = dataclasses.replace(
            geometry, lanes=cell_lanes(lanes, cell), max_width=-(-geometry.max_width // cell)
        )
        m.submodules.parents = parents = CellSpread(
            lanes, cell, formats.label_bits, cells.line_beats, COARSE_ITERATIONS + 3
        )
        wiring.connect(m, self._relax(m, cells), parents.cells)

        # The pixels wait, packed. They leave as late as the last label that they may need.
        waited = BeatStream(lanes, 0).create(path=("waited",))
        later_rows(m, self.i, waited, rows)
        pass_tags(m, waited, parents.i, labelled - 1)
        pass_tags(m, parents.i, self.o, CellSpread.delay + _INHERIT_DELAY)
        entries = data.ArrayLayout(entry(formats), lanes)
        capacity = min(rows, geometry.max_height) * geometry.line_beats + labelled
        m.submodules.waiting = waiting = LineBuffer(entries.size, capacity)
        stored = (
            packed(start, list(costs), formats)
            for start, costs in zip(self.i.data, self.costs_i, strict=True)
        )
        m.d.comb += [
            waiting.push.eq(pipeline.register("push", in_frame(self.i), reset=True)),
            waiting.i.eq(pipeline.register("entries", Cat(stored))),
            waiting.pop.eq(in_frame(parents.i)),
            self.costs.valid.eq(in_frame(self.o)),
        ]
        for lane, waiter in enumerate(entries(waiting.o)):
            start, costs = (
                Timed(value, LineBuffer.delay + 1) for value in unpacked(pipeline, waiter, formats)
            )
            parent = Timed(parents.o[lane], CellSpread.delay)
            mask = inherited(pipeline, start, costs, parent, pipeline.register("sure", self.sure))
            m.d.comb += [
                one_hot_state(self.o.data[lane], pipeline.at(mask, CellSpread.delay + _INHERIT_DELAY)),
                self.costs.data[lane].eq(pipeline.at(costs, CellSpread.delay + _INHERIT_DELAY)),
            ]
        return m

    def _relax(self, m: Module, cells: Geometry) -> Any:
        """The stream of the cells' labels."""
        pipeline, formats, delay = Pipeline(m), self.formats, _cell_cost_delay(self.formats)
        m.submodules.sums = sums = CellSums(
            self.geometry.lanes, self.cell, formats.cost_bits, formats.classes, cells.line_beats
        )
        m.submodules.array = array = NeuronArray(formats, cells, COARSE_ITERATIONS)
        pass_tags(m, self.i, sums.i, 0)
        pass_tags(m, sums.o, array.i, delay)
        m.d.comb += [
            sums.i.data.eq(self.costs_i),
            array.costs.valid.eq(in_frame(array.i)),
            array.delta.eq(self.delta),
        ]
        for summed, state, costs in zip(sums.o.data, array.i.data, array.costs.data, strict=True):
            wins, means = cell_costs(pipeline, [Timed(each, name="sum") for each in summed], self.cell)
            m.d.comb += [
                one_hot_state(state, pipeline.at(wins, delay)),
                costs.eq(Cat(pipeline.at(mean, delay) for mean in means)),
            ]
        return array.labels
