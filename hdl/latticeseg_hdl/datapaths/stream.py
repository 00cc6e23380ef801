"""The stream core: one pass through the stages, as the pixels arrive."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from latticeseg_hdl.control.registers import RegisterMap
from latticeseg_hdl.datapaths.kind import Engine
from latticeseg_hdl.datapaths.lattice_core import LatticeEngine, LatticeKind
from latticeseg_hdl.lattice.adaptation import in_runs
from latticeseg_hdl.lattice.coarse import CoarseStart, coarse_delay, coarse_rows
from latticeseg_hdl.lattice.costs import cost_lag, start_delay
from latticeseg_hdl.lib.beats import pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Timed


class StreamKind(LatticeKind):
    def refusals(self) -> dict[str, Any]:
        return super().refusals() | {"converge needs the frame core; use core frame": self.spec.converge}

    def engine(self, registers: RegisterMap) -> Engine:
        return StreamEngine(self, registers)

    @property
    def reestimates(self) -> bool:
        return self.spec.adapt

    @property
    def pad_rows(self) -> int:
        return self.coarse * coarse_rows(self.spec.coarse) + self.lattice_rows + super().pad_rows

    @property
    def _label_delay(self) -> int:
        formats, geometry = self.formats, self.geometry
        coarse = cost_lag(formats, geometry) + coarse_delay(formats, geometry, self.spec.coarse)
        return self.pixel_delay + self.coarse * coarse + self.lattice_delay


class StreamEngine(LatticeEngine):
    """The pixels are not kept, so the statistics go by their start labels."""

    def __init__(self, kind: StreamKind, registers: RegisterMap) -> None:
        super().__init__(kind, registers)
        self.coarse = CoarseStart(kind.formats, kind.geometry, kind.spec.coarse) if kind.coarse else None

    @property
    def costs(self) -> Any:
        return super().costs if self.coarse is None else self.coarse.costs

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        self.add_blocks(m)
        class_costs = self.start.class_costs
        wiring.connect(m, wiring.flipped(self.i), self.start.i)
        wiring.connect(
            m, self.start.o if self.coarse is None else self._start_coarsely(m, self.coarse), self.array.i
        )
        wiring.connect(m, self.array.labels, wiring.flipped(self.o))
        m.d.comb += [class_costs.refresh.eq(self.refresh), self.busy.eq(class_costs.busy)]

        if self.energy is not None:
            m.d.comb += self.energy.clear.eq(self.clear)
        if self.sums is not None:
            starts = class_costs.start
            pass_tags(m, starts, self.sums.i, 0)
            m.d.comb += self.sums.i.data.eq(starts.data if self.estimator is None else in_runs(m, starts))
            pixels = Pipeline(m).at(
                Timed(self.i.data, name="pixels"), start_delay(self.formats, self.geometry)
            )
            m.d.comb += [self.sums.pixels.eq(pixels), self.sums.clear.eq(self.clear)]
        if self.estimator is not None:
            m.d.comb += [
                self.estimator.start.eq(self.adapt),
                self.estimator.areas.eq(self.areas),
                self.estimator.rule.eq(self.settings.adaptation),
                self.busy.eq(class_costs.busy | self.estimator.busy),
            ]
        return m

    def _start_coarsely(self, m: Module, coarse: CoarseStart) -> Any:
        m.submodules.coarse = coarse
        class_costs, lag = self.start.class_costs, cost_lag(self.formats, self.geometry)
        pass_tags(m, class_costs.start, coarse.i, lag)
        m.d.comb += [
            coarse.i.data.eq(Pipeline(m).at(Timed(class_costs.start.data, name="start"), lag)),
            coarse.costs_i.eq(class_costs.costs.data),
            coarse.delta.eq(self.settings.delta),
            coarse.sure.eq(self.settings.sure),
        ]
        return coarse.o
