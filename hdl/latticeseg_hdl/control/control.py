"""The registers' behaviour."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.control.registers import STREAM_ERRORS, Access, Bank, Register, RegisterMap, layout_of
from latticeseg_hdl.lib.axi_lite import AXI_LITE, AxiLite
from latticeseg_hdl.lib.pipeline import Pipeline, named
from latticeseg_hdl.lib.structs import fill, leaves, struct


def _signature(banks: RegisterMap) -> dict[str, Any]:
    return {
        "enable": Out(1),
        "freeze": Out(1),
        "abort": Out(1),
        "pending": Out(1),
        "keep_model": Out(1),
        "apply": In(1),
        "busy": In(1),
        "finished": In(1),
        "stream_errors": In(layout_of(STREAM_ERRORS)),
        "overflow": In(1),
        **banks.members(settings=Out, results=In),
    }


def _bound(banks: Mapping[str, Bank], port: data.View) -> Iterator[tuple[Register, Value]]:
    """Each register with its bits of `port`. Every register must have a value, and every value a register."""
    for name, bank in banks.items():
        values = dict(leaves(port[name]))
        held = {each.path for each in bank.registers}
        if strays := held ^ values.keys():
            raise KeyError(f"the registers and the values of the bank {name} differ in {strays}")
        for each in bank.registers:
            yield each, values[each.path][each.low_bit :][: each.bits]


class FixedSettings(wiring.Component):
    """Stands in for `Control` in a core with no control port: the reset values, for ever."""

    def __init__(self, banks: RegisterMap) -> None:
        self.banks = banks
        super().__init__(_signature(banks))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.d.comb += [port.eq(each.reset) for each, port in _bound(self.banks.settings, self.settings)]
        m.d.comb += self.enable.eq(1)
        return m


class Control(wiring.Component):
    """While a commit is `pending`, `apply` copies every setting at once. `finished` latches `results`."""

    def __init__(self, table: Sequence[Register], banks: RegisterMap) -> None:
        self.table, self.banks = {register.name: register for register in table}, banks
        if not len(table) == len(self.table) == len({register.address for register in table}):
            raise KeyError("two registers have one name or one address")
        super().__init__({"bus": In(AXI_LITE), "irq": Out(1), **_signature(banks)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.port = port = AxiLite([register.address for register in self.table.values()])
        wiring.connect(m, wiring.flipped(self.bus), port.bus)
        selected = dict(zip(self.table, port.selected, strict=True))
        values = {name: self._storage(m, each, selected[name], port) for name, each in self.table.items()}
        m.d.comb += [value.eq(values[name]) for name, value in zip(self.table, port.values, strict=True)]
        unbound = {name for name, each in self.table.items() if each.access is not Access.CONSTANT}

        def value(name: str) -> Signal:
            unbound.discard(name)
            return values[name]

        def fields(name: str) -> data.View:
            return layout_of(self.table[name].fields)(value(name))

        def written(name: str) -> Value:
            bits = Mux(selected[name] & port.strobes[0], port.word[: len(value(name))], 0)
            return named(m, f"written_{name}", bits)

        settings = [
            (each, value(each.name), bits) for each, bits in _bound(self.banks.settings, self.settings)
        ]
        staging = [*(each for each, _, _ in settings), *(ram.word for ram in self.banks.rams.values())]
        touched = Cat(selected[each.name] for each in staging).any() & port.strobes.any()
        for name, ram in self.banks.rams.items():
            unbound.discard(ram.word.name)
            write = selected[ram.word.name] & port.strobes.any()
            self._load(m, self.loads[name], ram.content.depth, value(ram.index.name), write, port.word)
        refused = self._commit(m, settings, fields("commit").shape()(written("commit")), touched)

        stream_errors = {error.name: self.stream_errors[error.name] for error in STREAM_ERRORS}
        errors = struct(
            fields("errors").shape(), **stream_errors, bad_settings=refused, overflow=self.overflow
        )
        events = struct(fields("interrupts").shape(), frame_done=self.finished, error=errors.as_value().any())
        for name, raised in (("errors", errors), ("interrupts", events)):
            m.d.sync += value(name).eq(value(name) & ~written(name) | raised.as_value())
        m.d.sync += self.abort.eq(written("abort"))
        m.d.sync += self.irq.eq((value("interrupts") & value("interrupt_enable")).any())

        with m.If(self.finished):
            m.d.sync += value("frame_count").eq(value("frame_count") + 1)
            m.d.sync += [value(each.name).eq(bits) for each, bits in _bound(self.banks.results, self.results)]
        m.d.comb += [value(each.name).eq(bits) for each, bits in _bound(self.banks.live, self.live)]
        m.d.comb += [
            fill(fields("status"), busy=self.busy, pending=self.pending),
            self.enable.eq(fields("control").enable),
            self.freeze.eq(fields("control").freeze),
        ]
        if unbound:
            raise KeyError(f"nothing is bound to the registers {sorted(unbound)}")
        return m

    def _storage(self, m: Module, register: Register, selected: Value, port: AxiLite) -> Signal:
        value = Signal(register.bits, init=register.reset, name=f"register_{register.name}")
        if register.access in (Access.CONTROL, Access.SETTING):
            for low in range(0, register.bits, 8):
                with m.If(selected & port.strobes[low // 8]):
                    m.d.sync += value[low : low + 8].eq(port.word[low : low + 8])
        return value

    def _load(self, m: Module, load: data.View, depth: int, index: Signal, write: Value, word: Value) -> None:
        """Words past the end are dropped. The RAM may be far off, so `load` comes a clock late."""
        pipeline = Pipeline(m)
        stores = named(m, "stores", write & pipeline.register("has_room", index < depth))
        with m.If(stores):
            m.d.sync += index.eq(index + 1)
        m.d.comb += fill(
            load,
            write=pipeline.register("stored", stores, reset=True),
            index=pipeline.register("stored_at", index[: len(load.index)]),
            word=word[: len(load.word)],
            apply=pipeline.register("applied", self.apply, reset=True),
        )

    def _commit(
        self, m: Module, settings: list[tuple[Register, Signal, Value]], command: data.View, touched: Value
    ) -> Value:
        """Returns the pulse of a refused commit."""
        pipeline = Pipeline(m)
        # Transfers are several clocks apart, so these are up to date when the commit comes.
        legal = Cat(
            pipeline.register("in_range", _within(staged, each.legal))
            for each, staged, _ in settings
            if each.legal
        ).all()
        with m.If(self.apply | touched):
            m.d.sync += self.pending.eq(0)
        with m.If(command.apply):
            m.d.sync += [self.pending.eq(legal), self.keep_model.eq(command.keep_model)]
        for each, staged, port in settings:
            committed = Signal(len(port), init=each.reset, name=f"committed_{each.name}")
            m.d.comb += port.eq(committed)
            with m.If(self.apply):
                m.d.sync += committed.eq(staged)
        return pipeline.register("refused", command.apply & ~legal, reset=True)


def _within(word: Value, legal: range) -> Value:
    low = word[: legal[-1].bit_length()]
    return ~word[len(low) :].any() & (low >= legal[0] if legal[0] > 1 else low.any()) & (low <= legal[-1])
