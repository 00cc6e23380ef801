"""The registers' behaviour."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.control.registers import STREAM_ERRORS, Access, Register, register_table
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lib.axi_lite import AXI_LITE, AxiLite
from latticeseg_hdl.lib.pipeline import Pipeline


def _signature(formats: Formats) -> dict[str, Any]:
    return {
        "settings": Out(layouts.settings(formats)),
        "enable": Out(1),
        "freeze": Out(1),
        "pending": Out(1),
        "keep_model": Out(1),
        "apply": In(1),
        "busy": In(1),
        "finished": In(1),
        "stream_errors": In(len(STREAM_ERRORS)),
        "overflow": In(1),
        "results": In(layouts.results(formats)),
        "live_model": In(layouts.class_model(formats)),
    }


def _wide(name: str, value: Value) -> Iterator[tuple[str, Value]]:
    yield f"{name}_lo", value[:32]
    yield f"{name}_hi", value[32:]


def _model_by_name(prefix: str, classes: data.View) -> Iterator[tuple[str, Value]]:
    for k, model in enumerate(classes):
        yield f"{prefix}offset_{k}", model.offset
        for c, (mean, scale) in enumerate(zip(model.means, model.scales, strict=True)):
            yield f"{prefix}mean_{k}_{c}", mean
            yield f"{prefix}scale_{k}_{c}", scale


def _settings_by_name(settings: data.View) -> Iterator[tuple[str, Value]]:
    yield from ((name, settings.size[name]) for name in ("width", "height"))
    yield from (
        (name, settings[name]) for name in ("delta", "gain", "edge_threshold", "patience", "max_passes")
    )
    yield from _wide("stop_energy", settings.stop_energy)
    yield from _model_by_name("", settings.model)


def _results_by_name(results: data.View) -> Iterator[tuple[str, Value]]:
    yield "passes", results.passes
    yield from _wide("energy", results.energy)
    for k, sums in enumerate(results.statistics):
        yield f"count_{k}", sums.count
        for c, (total, squares) in enumerate(zip(sums.sums, sums.squares, strict=True)):
            yield from _wide(f"sum_{k}_{c}", total)
            yield from _wide(f"squares_{k}_{c}", squares)


class FixedSettings(wiring.Component):
    """Stands in for `Control` in a core with no control port: the reset values, for ever."""

    def __init__(self, design: Design) -> None:
        self.table = register_table(design)
        super().__init__(_signature(design.formats))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        settings = dict(_settings_by_name(self.settings))
        m.d.comb += [
            settings[each.name].eq(each.reset) for each in self.table if each.access is Access.SETTING
        ]
        m.d.comb += self.enable.eq(1)
        return m


class Control(wiring.Component):
    """While a commit is `pending`, `apply` copies every setting at once. `finished` latches `results`."""

    def __init__(self, design: Design) -> None:
        self.formats = design.formats
        self.table = {register.name: register for register in register_table(design)}
        super().__init__({"bus": In(AXI_LITE), "irq": Out(1), **_signature(design.formats)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.port = port = AxiLite([register.address for register in self.table.values()])
        wiring.connect(m, wiring.flipped(self.bus), port.bus)
        selected = dict(zip(self.table, port.selected, strict=True))
        values = {
            name: self._storage(m, register, selected[name], port) for name, register in self.table.items()
        }
        m.d.comb += [value.eq(values[name]) for name, value in zip(self.table, port.values, strict=True)]

        def written(name: str) -> Value:
            return Mux(selected[name] & port.strobes[0], port.word[: self.table[name].bits], 0)

        settings = [name for name, register in self.table.items() if register.access is Access.SETTING]
        touched = Cat(selected[name] for name in settings).any() & port.strobes.any()
        refused = self._commit(m, {name: values[name] for name in settings}, written("commit"), touched)

        errors = Cat(self.stream_errors, refused, self.overflow)
        for name, events in (("errors", errors), ("interrupts", Cat(self.finished, errors.any()))):
            m.d.sync += values[name].eq(values[name] & ~written(name) | events)
        m.d.sync += self.irq.eq((values["interrupts"] & values["interrupt_enable"]).any())

        with m.If(self.finished):
            m.d.sync += values["frame_count"].eq(values["frame_count"] + 1)
            m.d.sync += [
                values[name].eq(value) for name, value in _results_by_name(self.results) if name in values
            ]
        m.d.comb += [
            values[name].eq(value)
            for name, value in _model_by_name("live_", self.live_model)
            if name in values
        ]
        m.d.comb += [
            values["status"].eq(Cat(self.busy, self.pending)),
            Cat(self.enable, self.freeze).eq(values["control"]),
        ]
        return m

    def _storage(self, m: Module, register: Register, selected: Value, port: AxiLite) -> Signal:
        value = Signal(register.bits, init=register.reset, name=f"register_{register.name}")
        if register.access in (Access.CONTROL, Access.SETTING):
            for low in range(0, register.bits, 8):
                with m.If(selected & port.strobes[low // 8]):
                    m.d.sync += value[low : low + 8].eq(port.word[low : low + 8])
        return value

    def _commit(self, m: Module, staged: dict[str, Signal], command: Value, touched: Value) -> Value:
        """Returns the pulse of a refused commit."""
        pipeline, params = Pipeline(m), self.formats.params
        limits = {"width": params.max_width, "height": params.max_height, "delta": self.formats.one}
        # Transfers are several clocks apart, so these are up to date when the commit comes.
        in_range = [
            pipeline.register("in_range", _within(staged[name], limit))
            for name, limit in limits.items()
            if name in staged
        ]
        legal = Cat(in_range).all()
        commits, keeps_model = command

        with m.If(self.apply | touched):
            m.d.sync += self.pending.eq(0)
        with m.If(commits):
            m.d.sync += [self.pending.eq(legal), self.keep_model.eq(keeps_model)]

        ports = dict(_settings_by_name(self.settings))
        for name, value in staged.items():
            port = ports[name]
            committed = Signal(len(port), init=value.init, name=f"committed_{name}")
            m.d.comb += port.eq(committed)
            with m.If(self.apply):
                m.d.sync += committed.eq(value)
        return pipeline.register("refused", commits & ~legal, reset=True)


def _within(word: Value, limit: int) -> Value:
    low = word[: limit.bit_length()]
    return ~word[len(low) :].any() & low.any() & (low <= limit)
