"""What the stream and frame cores share: class costs, the neuron array and the sums over a frame."""

from typing import Any, ClassVar

from amaranth import Module, Value
from amaranth.lib import wiring

from latticeseg.fixed.model import FixedModel
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl.control import banks
from latticeseg_hdl.control.registers import Bank, Ram, RegisterMap
from latticeseg_hdl.datapaths.kind import CoreKind, Engine
from latticeseg_hdl.lattice.adaptation import Adapter
from latticeseg_hdl.lattice.costs import ClassCosts, reject_total
from latticeseg_hdl.lattice.estimation import Estimator
from latticeseg_hdl.lattice.stage import NeuronArray, label_delay, stage_delay
from latticeseg_hdl.lattice.start import StartState, state_delay, state_rows
from latticeseg_hdl.lattice.statistics import ClassSums, EnergySum
from latticeseg_hdl.lattice.table import ColourCosts
from latticeseg_hdl.lattice.terms import refresh_cycles
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import fill


class LatticeKind(CoreKind):
    methods: ClassVar[tuple[str, ...]] = ("mrf", "csnn", "boundary")

    def refusals(self) -> dict[str, Any]:
        spec, methods = self.spec, ", ".join(self.methods)
        return {
            f"{spec.method} runs in software only; this core has {methods}": spec.method not in self.methods,
            "adapt and converge refit Gaussians, which a core of a taught model or of costs lacks;"
            " leave them out, or set pricing gaussians": self.reestimates and not self.has_gaussians,
            "coarse needs the stream core; leave it or converge out": self.coarse and self.keeps_frame,
            "costs say which class is likelier, not whether any fits; leave reject out": spec.reject
            and spec.pricing == "input",
        }

    @property
    def has_gaussians(self) -> bool:
        return self.spec.pricing == "gaussians"

    @property
    def coarse(self) -> bool:
        """Whether a coarse lattice gives the start."""
        return self.spec.coarse > 1 and self.formats.data_term

    @property
    def sums_energy(self) -> bool:
        return self.spec.statistics or self.keeps_frame

    def _settings(self, pixels: int, model: ClassModel) -> dict[str, Bank]:
        formats = self.formats
        settings = {"delta": banks.delta(formats)}
        if formats.data_term and formats.pricing != "colours":
            settings["gain"] = banks.gain(formats)
        if formats.edges:
            settings["edge_threshold"] = banks.edge_threshold(formats)
        if self.coarse:
            settings["sure"] = banks.sure(formats)
        if self.has_gaussians:
            settings["model"] = banks.class_model(formats, FixedModel.quantize(model, formats))
            if formats.reject:
                settings["reject"] = banks.reject(formats)
        return settings

    def _rams(self, model: ClassModel) -> dict[str, Ram]:
        return {"table": banks.colour_table(self.formats, model)} if self.spec.pricing == "colours" else {}

    def _results(self) -> dict[str, Bank]:
        results = {"energy": banks.energy(self.formats, self.geometry)} if self.sums_energy else {}
        if self.spec.statistics:
            results["counts"] = banks.counts(self.formats, self.geometry)
            if self.has_gaussians:
                results["statistics"] = banks.statistics(self.formats, self.geometry)
        return results

    @property
    def lattice_rows(self) -> int:
        """The rows swallowed on the way to the lattice's labels."""
        return state_rows(self.formats) + self.spec.stages

    @property
    def lattice_delay(self) -> int:
        """The clocks that this takes besides."""
        formats = self.formats
        return (
            state_delay(formats, self.geometry)
            + self.spec.stages * stage_delay(formats)
            + label_delay(formats)
        )

    @property
    def refresh_cycles(self) -> int:
        return refresh_cycles(self.formats, self.geometry)


class LatticeEngine(Engine):
    def __init__(self, kind: LatticeKind, registers: RegisterMap) -> None:
        super().__init__(kind, registers)
        formats, geometry = kind.formats, kind.geometry
        self.reports_counts = kind.spec.statistics
        self.reports_statistics = kind.spec.statistics and kind.has_gaussians
        class_costs = (
            ColourCosts(formats, geometry, registers.rams["table"].content, writable=kind.spec.control)
            if formats.pricing == "colours"
            else ClassCosts(formats, geometry)
        )
        self.start = StartState(formats, geometry, class_costs)
        self.array = NeuronArray(formats, geometry, kind.spec.stages)
        self.energy = EnergySum(formats, geometry) if kind.sums_energy else None
        self.sums = None
        if self.reports_statistics or kind.reestimates:
            self.sums = ClassSums(formats, geometry, squares=self.reports_statistics or not kind.spec.adapt)
        self.estimator = None
        if kind.reestimates:
            self.estimator = (Adapter if kind.spec.adapt else Estimator)(formats, geometry)

    @property
    def costs(self) -> Any:
        """Those that the array hears."""
        return self.start.class_costs.costs

    def add_blocks(self, m: Module, **results: Value) -> None:
        """Add the blocks, and join them wherever both cores do so alike. `results` are the core's own."""
        settings, live = self.settings, {}
        m.submodules.start, m.submodules.array = self.start, self.array
        wiring.connect(m, self.costs, self.array.costs)
        m.d.comb += self.array.delta.eq(settings.delta)
        self._set_prices(m)
        if self.reports_counts:
            results["counts"] = self.areas
        if self.formats.edges:
            m.d.comb += self.start.edge_threshold.eq(settings.edge_threshold)
        if self.energy is not None:
            m.submodules.energy = self.energy
            wiring.connect(m, self.array.outcome, self.energy.i)
            results["energy"] = self.energy.o
        if self.sums is not None:
            m.submodules.sums = self.sums
            if self.reports_statistics:
                results["statistics"] = self.sums.o
            if self.estimator is not None:
                m.submodules.estimator = self.estimator
                m.d.comb += [
                    self.estimator.initial.eq(settings.model),
                    self.estimator.load.eq(self.load),
                    self.estimator.statistics.eq(self.sums.o),
                ]
                live["model"] = self.estimator.model
        m.d.comb += [fill(self.results, **results), fill(self.live, **live)]

    def _set_prices(self, m: Module) -> None:
        class_costs, settings, formats = self.start.class_costs, self.settings, self.formats
        if formats.pricing == "colours":
            m.d.comb += class_costs.load.eq(self.loads.table)
        elif formats.data_term:
            m.d.comb += class_costs.gain.eq(settings.gain)
        if formats.pricing == "gaussians":
            m.d.comb += class_costs.model.eq(
                settings.model if self.estimator is None else self.estimator.model
            )
            if formats.reject:
                m.d.comb += class_costs.flat.eq(reject_total(Pipeline(m), settings.model, settings.reject))
