"""The stream core: one pass through the stages, as the pixels arrive."""

from typing import Any

from amaranth import Module
from amaranth.lib import wiring

from latticeseg_hdl.control.registers import RegisterMap
from latticeseg_hdl.datapaths.kind import Engine
from latticeseg_hdl.datapaths.lattice_core import LatticeEngine, LatticeKind
from latticeseg_hdl.lattice.costs import start_delay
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
        return self.lattice_rows + super().pad_rows

    @property
    def _label_delay(self) -> int:
        return self.pixel_delay + self.lattice_delay


class StreamEngine(LatticeEngine):
    """The pixels are not kept, so the statistics go by their start labels."""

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
            pixels = Pipeline(m).at(
                Timed(self.i.data, name="pixels"), start_delay(self.formats, self.geometry)
            )
            m.d.comb += [self.sums.pixels.eq(pixels), self.sums.clear.eq(self.clear)]
        if self.estimator is not None:
            m.d.comb += [
                self.estimator.start.eq(self.adapt),
                self.busy.eq(class_costs.busy | self.estimator.busy),
            ]
        return m
