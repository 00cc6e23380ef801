"""What the stream and frame cores share: class costs, the neuron array and the sums over a frame."""

from typing import Any, ClassVar

from amaranth import Module, Value
from amaranth.lib import wiring

from latticeseg.fixed.model import FixedModel
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl.control import banks
from latticeseg_hdl.control.registers import Bank, RegisterMap
from latticeseg_hdl.datapaths.kind import CoreKind, Engine
from latticeseg_hdl.lattice.estimation import Estimator
from latticeseg_hdl.lattice.stage import NeuronArray, label_delay, stage_delay
from latticeseg_hdl.lattice.start import StartState, state_delay, state_rows
from latticeseg_hdl.lattice.statistics import ClassSums, EnergySum
from latticeseg_hdl.lattice.terms import refresh_cycles
from latticeseg_hdl.lib.structs import fill


class LatticeKind(CoreKind):
    methods: ClassVar[tuple[str, ...]] = ("mrf", "csnn", "boundary")

    def refusals(self) -> dict[str, Any]:
        spec, methods = self.spec, ", ".join(self.methods)
        return {
            f"{spec.method} runs in software only; this core has {methods}": spec.method not in self.methods,
            "reject, coarse and taught models run in software only": spec.reject
            or spec.coarse > 1
            or spec.pricing != "gaussians",
        }

    @property
    def sums_energy(self) -> bool:
        return self.spec.statistics or self.keeps_frame

    def _settings(self, pixels: int, model: ClassModel) -> dict[str, Bank]:
        formats = self.formats
        settings = {"delta": banks.delta(formats)}
        if formats.data_term:
            settings["gain"] = banks.gain(formats)
        if formats.edges:
            settings["edge_threshold"] = banks.edge_threshold(formats)
        return settings | {"model": banks.class_model(formats, FixedModel.quantize(model, formats))}

    def _results(self) -> dict[str, Bank]:
        results = {"energy": banks.energy(self.formats, self.geometry)} if self.sums_energy else {}
        if self.spec.statistics:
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
        self.reports_statistics = kind.spec.statistics
        self.start = StartState(formats, geometry)
        self.array = NeuronArray(formats, geometry, kind.spec.stages)
        self.energy = EnergySum(formats, geometry) if kind.sums_energy else None
        self.sums = ClassSums(formats, geometry) if self.reports_statistics or kind.reestimates else None
        self.estimator = Estimator(formats, geometry) if kind.reestimates else None

    def add_blocks(self, m: Module, **results: Value) -> None:
        """Add the blocks, and join them wherever both cores do so alike. `results` are the core's own."""
        class_costs, settings, live = self.start.class_costs, self.settings, {}
        m.submodules.start, m.submodules.array = self.start, self.array
        wiring.connect(m, class_costs.costs, self.array.costs)
        m.d.comb += [
            class_costs.model.eq(settings.model if self.estimator is None else self.estimator.model),
            self.array.delta.eq(settings.delta),
        ]
        if self.formats.data_term:
            m.d.comb += class_costs.gain.eq(settings.gain)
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
