"""Walks a sweep's sites, and reads from the store what each of them is and hears."""

import dataclasses
import itertools
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts, packing
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.sweeps import Role, Sweep
from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.beats import BeatStream, Tag, pass_tags
from latticeseg_hdl.lib.block_store import QUARTERS, BlockStore
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, tree_depth
from latticeseg_hdl.lib.structs import row_of

_BLOCK_DELAY = 2
_READ = data.StructLayout({"role": 2, "level": 4, "zoom": 3, "dy": signed(5), "dx": signed(5), "mask": 4})


class Gather(wiring.Component):
    """Takes a clock for each read of sweep number `sweep`, from `begin` on and while there is `room`.

    `step` moves a raster of the sweep's grid on, whose beat `tag` and `final` describe. The site follows on
    `o` after `delay` clocks. The sites on `i` are kept, in order, for the same grid. `sweep` and `size` must
    have been steady for two clocks before `begin`, or before `rewind`, which readies only `i`.
    """

    delay = _BLOCK_DELAY + BlockStore.delay + 1 + tree_depth(len(QUARTERS)) + 1

    def __init__(self, formats: Formats, geometry: Geometry, sweeps: Sequence[Sweep]) -> None:
        self.formats, self.geometry, self.sweeps = formats, geometry, sweeps
        reads = [read for sweep in sweeps for read in sweep.reads]
        self.roles = max(Role.CHILDREN, *(read.role for read in reads))
        most = max(sum(read.mask.bit_count() for read in sweep.reads) for sweep in sweeps)
        sums = data.ArrayLayout(range(most * formats.one + 1), formats.classes)
        site = {"activations": layouts.activations(formats), "label": formats.label_bits}
        heard = {"sums": data.ArrayLayout(sums, self.roles), "frozen": 1}
        super().__init__(
            {
                "size": In(layouts.size(geometry)),
                "sweep": In(range(len(sweeps))),
                "rewind": In(1),
                "begin": In(1),
                "room": In(1),
                "step": Out(1),
                "tag": In(Tag(1)),
                "final": In(1),
                "i": In(BeatStream(1, data.StructLayout(site))),
                "o": Out(BeatStream(1, data.StructLayout(site | heard))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, geometry = Pipeline(m), self.geometry
        m.submodules.store = store = BlockStore(
            packing.kept(self.formats).size, geometry.max_width, geometry.max_height, geometry.levels
        )
        for axis, side in (("y", self.size.height), ("x", self.size.width)):
            m.d.comb += store.last[axis].eq(pipeline.register(f"last_{axis}", side - 1))
        plan = self._plan(pipeline)
        self._keep(m, store, plan)
        self._sum(m, store, *self._read(m, store, plan))
        return m

    def _plan(self, pipeline: Pipeline) -> data.View:
        ends = list(itertools.accumulate(len(sweep.reads) for sweep in self.sweeps))
        layout = data.StructLayout(
            {"first": range(ends[-1]), "final": range(ends[-1]), "level": 4, "spread": 2, "revisits": 1}
        )
        rows = [
            {
                "first": end - len(sweep.reads),
                "final": end - 1,
                "level": sweep.level,
                "spread": sweep.scale - sweep.level,
                "revisits": sweep.revisits,
            }
            for sweep, end in zip(self.sweeps, ends, strict=True)
        ]
        return layout(pipeline.register("plan", row_of(layout, rows, self.sweep)))

    def _place(self, m: Module, step: Value, last: Value, plan: data.View) -> tuple[Signal, Signal, Value]:
        """The row and column of a site on the sweep's grid, and whether it is frozen."""
        y = Signal(self.geometry.max_height.bit_length(), reset_less=True)
        x = Signal(self.geometry.max_width.bit_length(), reset_less=True)
        with m.If(self.rewind | self.begin):
            m.d.sync += [y.eq(0), x.eq(0)]
        with m.Elif(step):
            m.d.sync += [y.eq(y + last), x.eq(Mux(last, 0, x + 1))]
        return y, x, plan.revisits & ~y[0] & ~x[0]

    def _keep(self, m: Module, store: BlockStore, plan: data.View) -> None:
        pipeline, (site,) = Pipeline(m), self.i.data
        y, x, frozen = self._place(m, self.i.valid, self.i.tag.last, plan)
        m.d.comb += [
            store.push.eq(pipeline.register("push", self.i.valid & ~frozen, reset=True)),
            store.i.eq(pipeline.register("word", packing.keep(site.activations, site.label, self.formats))),
            store.cell.level.eq(plan.level),
            store.cell.y.eq(pipeline.register("cell_y", y << plan.spread)),
            store.cell.x.eq(pipeline.register("cell_x", x << plan.spread)),
        ]

    def _read(self, m: Module, store: BlockStore, plan: data.View) -> tuple[Timed, Timed]:
        """Whether a clock has a read, and that read's role."""
        pipeline, sweeping = Pipeline(m), Signal()
        number, last_read = Signal.like(plan.first, name="number", reset_less=True), Signal(reset_less=True)
        reading = sweeping & self.room
        m.d.comb += self.step.eq(reading & (last_read | self.tag.pad))
        m.d.sync += sweeping.eq(self.begin | (sweeping & ~(self.step & self.final)))
        with m.If(self.begin | self.step):
            m.d.sync += [number.eq(plan.first), last_read.eq(plan.first == plan.final)]
        with m.Elif(reading):
            m.d.sync += [number.eq(number + 1), last_read.eq(number + 1 == plan.final)]

        rows = [dataclasses.asdict(read) for sweep in self.sweeps for read in sweep.reads]
        read = _READ(pipeline.register("read", row_of(_READ, rows, number)))
        y, x, frozen = self._place(m, self.step, self.tag.last, plan)
        for axis, at, offset in (("y", y, read.dy), ("x", x, read.dx)):
            halves = (pipeline.register(f"site_{axis}", at) << read.zoom) + offset
            m.d.comb += store.block[axis].eq(pipeline.register(f"block_{axis}", halves.shift_right(1)))
        stepped = BeatStream(1, 0).create(path=("stepped",))
        pass_tags(m, stepped, self.o, self.delay)
        m.d.comb += [
            store.block.level.eq(pipeline.register("level", read.level)),
            store.mask.eq(pipeline.register("mask", read.mask)),
            stepped.valid.eq(self.step),
            stepped.tag.eq(self.tag),
            self.o.data[0].frozen.eq(pipeline.at(Timed(frozen, name="frozen"), self.delay)),
        ]
        return Timed(reading, name="reading"), Timed(read.role, 1, name="role")

    def _sum(self, m: Module, store: BlockStore, reading: Timed, role: Timed) -> None:
        pipeline, formats, (site,) = Pipeline(m), self.formats, self.o.data
        code, stored = packing.activation_code(formats), _BLOCK_DELAY + BlockStore.delay
        words = [packing.kept(formats)(word) for word in store.words]
        cells = [
            layouts.activations(formats)(
                pipeline.register("cell", Mux(here, code.unpack(word.activations), 0))
            )
            for here, word in zip(store.present, words, strict=True)
        ]
        totals = [
            pipeline.total("total", (Timed(each, stored + 1) for each in same))
            for same in zip(*cells, strict=True)
        ]
        label = Timed(select(store.present, (word.label for word in words)), stored, name="label")

        time = self.delay - 1
        found = [pipeline.at(total, time) for total in totals]
        own = Cat(total[: formats.activation_bits] for total in found)
        activations, own_label, sums = (
            Signal(site[name].shape(), name=name, reset_less=True)
            for name in ("activations", "label", "sums")
        )
        with m.If(pipeline.at(role, time) == Role.OWN):
            m.d.sync += [activations.eq(own), own_label.eq(pipeline.at(label, time)), sums.eq(0)]
        for number, of_role in enumerate(sums, Role.CHILDREN):
            with m.If(pipeline.at(reading, time) & (pipeline.at(role, time) == number)):
                m.d.sync += [each.eq(each + total) for each, total in zip(of_role, found, strict=True)]
        m.d.comb += [site.activations.eq(activations), site.label.eq(own_label), site.sums.eq(sums)]
