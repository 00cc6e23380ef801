"""The stop rule of `converge`."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import PASS_BITS, Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.pipeline import Pipeline


class StopRule(wiring.Component):
    """Pulse `judge` after each pass, when `energy` has been steady for a clock; `met` follows in two."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        super().__init__(
            {
                "settings": In(layouts.stop_rule(formats, geometry)),
                "energy": In(layouts.energy_bits(formats, geometry)),
                "clear": In(1),
                "judge": In(1),
                "met": Out(1),
                "passes": Out(PASS_BITS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        settings = self.settings
        lowest = Signal.like(self.energy, name="lowest")
        passes_since_lowest = Signal(PASS_BITS)
        improved = Pipeline(m).register("improved", self.energy < lowest)
        with m.If(self.clear):
            m.d.sync += [self.passes.eq(0), lowest.eq(-1)]
        with m.Elif(self.judge):
            m.d.sync += [
                self.passes.eq(self.passes + 1),
                passes_since_lowest.eq(Mux(improved, 0, passes_since_lowest + 1)),
                lowest.eq(Mux(improved, self.energy, lowest)),
            ]
        m.d.sync += self.met.eq(
            (self.energy <= settings.energy)
            | (passes_since_lowest >= settings.patience)
            | (self.passes >= settings.max_passes)
        )
        return m
