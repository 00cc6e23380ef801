"""Takes a frame through a list of sweeps, and repeats each pass until it settles."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import PASS_BITS, Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.statistics import settle_cycles
from latticeseg_hdl.lattice.stopping import StopRule
from latticeseg_hdl.lattice.sweeps import Sweep, SweepJob
from latticeseg_hdl.lib.beats import Tag
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.structs import row_of
from latticeseg_hdl.video.raster import Raster

_JUDGE_DELAY = 2


def turn_cycles(formats: Formats, geometry: Geometry) -> int:
    """From `over` to the next sweep's `begin`."""
    return settle_cycles(formats, geometry) + _JUDGE_DELAY + Sequencer.choice_delay + 1


class Sequencer(wiring.Component):
    """`clear` goes to the first sweep, and `over` ends one. `begin` starts each of the others.

    `plan` describes sweep number `sweep`. `step`, `tag` and `final` are those of a raster of its grid.
    """

    choice_delay = 4
    """The clocks that it takes to ready a sweep, or to pass over one in which no site can move."""

    def __init__(
        self,
        formats: Formats,
        geometry: Geometry,
        sweeps: Sequence[Sweep],
        pad_rows: Sequence[int],
        *,
        converge: bool,
    ) -> None:
        self.formats, self.geometry, self.converge = formats, geometry, converge
        self.sweeps, self.pad_rows = sweeps, pad_rows
        flags = dict.fromkeys(("apart", "revisits", "opens", "closes"), 1)
        plan = {"jobs": len(SweepJob), "scale": 4, "pad_rows": range(max(pad_rows) + 1), **flags}
        rule = {
            "energy": In(layouts.energy_bits(formats, geometry)),
            "rule": In(layouts.stop_rule(formats, geometry)),
        }
        super().__init__(
            {
                "size": In(layouts.size(geometry)),
                "clear": In(1),
                "over": In(1),
                "begin": Out(1),
                "sweep": Out(range(len(sweeps))),
                "plan": Out(data.StructLayout(plan)),
                "passes": Out(PASS_BITS),
                "step": In(1),
                "tag": Out(Tag(1)),
                "final": Out(1),
                **(rule if converge else {}),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, plan = Pipeline(m), self.plan
        names = plan.shape().members.keys() - {"jobs", "pad_rows"}
        rows = [
            {"jobs": 1 << sweep.job, "pad_rows": pad_rows} | {name: getattr(sweep, name) for name in names}
            for sweep, pad_rows in zip(self.sweeps, self.pad_rows, strict=True)
        ]
        m.d.comb += plan.eq(pipeline.register("planned", row_of(plan.shape(), rows, self.sweep)))
        empty = plan.revisits & self._count_sites(m)

        over = Timed(self.over, name="over", reset=True)
        settle = settle_cycles(self.formats, self.geometry)
        passed = pipeline.at(over, settle) & plan.closes
        judged, moves_on = pipeline.at(over, settle + _JUDGE_DELAY), Signal()
        chosen = pipeline.at(Timed(moves_on, name="chosen", reset=True), self.choice_delay)
        m.d.comb += moves_on.eq(judged | (chosen & empty))
        m.d.sync += [self.begin.eq(chosen & ~empty), self.passes.eq(self.passes + passed)]
        with m.If(moves_on):
            m.d.sync += self.sweep.eq(self.sweep + 1)
        if self.converge:
            self._repeat_passes(m, passed, judged & plan.closes)
        with m.If(self.clear):
            m.d.sync += [self.sweep.eq(0), self.passes.eq(0)]
        return m

    def _count_sites(self, m: Module) -> Value:
        """Run the raster, and return whether its grid is a single site."""
        pipeline = Pipeline(m)
        m.submodules.raster = raster = Raster(self.geometry, max(self.pad_rows))
        for side in ("width", "height"):
            last = pipeline.register(f"last_of_{side}", (self.size[side] - 1)[:-1])
            m.d.comb += raster.size[side].eq(pipeline.register(side, (last >> self.plan.scale) + 1))
        m.d.comb += [
            raster.pad_rows.eq(self.plan.pad_rows),
            raster.rewind.eq(self.begin),
            raster.step.eq(self.step),
            self.tag.eq(raster.tag),
            self.final.eq(raster.final),
        ]
        return pipeline.register("single", (raster.size.width == 1) & (raster.size.height == 1))

    def _repeat_passes(self, m: Module, passed: Value, judged: Value) -> None:
        m.submodules.stop_rule = stop_rule = StopRule(self.formats, self.geometry)
        opener = Signal.like(self.sweep, name="opener", reset_less=True)
        m.d.comb += [
            stop_rule.settings.eq(self.rule),
            stop_rule.energy.eq(self.energy),
            stop_rule.judge.eq(passed),
            stop_rule.clear.eq(self.clear | (judged & stop_rule.met)),
        ]
        with m.If(self.plan.opens & self.begin):
            m.d.sync += opener.eq(self.sweep)
        with m.If(judged & ~stop_rule.met):
            m.d.sync += self.sweep.eq(opener)
