"""Follows the writes to a core's control port under cocotb, and tells the oracle of each commit."""

import collections
import dataclasses
from collections.abc import Callable
from typing import Any

from latticeseg_hdl.control.registers import Access, Ram
from latticeseg_hdl.lib.axi_lite import ADDRESS_BITS
from latticeseg_sim.oracle import Oracle, Settings


class ControlWatcher:
    """Lives from one reset to the next. A commit must load one of the `known` settings, at any size."""

    def __init__(
        self, dut: Any, prefix: str, oracle: Oracle, known: list[Settings], faults: list[str]
    ) -> None:
        self._dut, self._prefix, self._oracle, self._known, self._faults = dut, prefix, oracle, known, faults
        design = oracle.design
        self._table = {register.address: register for register in design.registers}
        self._values = {register.name: register.reset for register in design.registers}
        self._rams = {ram.word.name: ram for ram in design.banks.rams.values()}
        self._words = {name: dict(enumerate(ram.content.words)) for name, ram in self._rams.items()}
        self._addresses: collections.deque[int] = collections.deque()
        self._data: collections.deque[tuple[int, int]] = collections.deque()

    def sample(self, catch_up: Callable[[], None]) -> None:
        """A write counts from its response. `catch_up` first gives the oracle the beats until then."""
        if self._moves("aw"):
            self._addresses.append(int(self._port("awaddr").value) % 2**ADDRESS_BITS & ~3)
        if self._moves("w"):
            self._data.append((int(self._port("wdata").value), int(self._port("wstrb").value)))
        if self._moves("b") and self._addresses and self._data:
            catch_up()
            self._write(self._addresses.popleft(), *self._data.popleft())

    def _port(self, name: str) -> Any:
        return getattr(self._dut, f"{self._prefix}_{name}")

    def _moves(self, channel: str) -> bool:
        return self._port(f"{channel}valid").value == 1 and self._port(f"{channel}ready").value == 1

    def _write(self, address: int, word: int, strobes: int) -> None:
        if not strobes or (register := self._table.get(address)) is None:
            return
        name, mask = register.name, sum(0xFF << 8 * byte for byte in range(4) if strobes >> byte & 1)
        if register.access in (Access.SETTING, Access.CONTROL):
            self._values[name] = (word & mask | self._values[name] & ~mask) % 2**register.bits
        if ram := self._rams.get(name):
            self._words[name][self._values[ram.index.name]] = word % 2**register.bits
            self._values[ram.index.name] += 1
        if ram or register.access is Access.SETTING:
            self._oracle.withdraw()
        elif name == "control":
            self._oracle.frozen = bool(register.unpack(self._values[name])["freeze"])
        elif name == "abort" and word & mask & 1:
            self._oracle.abort()
        elif name == "commit" and (command := register.unpack(word & mask))["apply"]:
            self._commit(bool(command["keep_model"]))

    def _commit(self, keep_model: bool) -> None:
        if any(each.legal and self._values[each.name] not in each.legal for each in self._table.values()):
            self._oracle.withdraw()  # The core refuses it.
            return
        shape = self._values["height"], self._values["width"]
        for known in reversed(self._known):
            for settings in (known, dataclasses.replace(known, shape=shape)):
                if not self._differing(settings):
                    self._oracle.commit(settings, keep_model)
                    return
        names = self._differing(dataclasses.replace(self._known[-1], shape=shape))
        self._faults.append(
            f"a commit changed {', '.join(names[:4])}; announce new settings with Scoreboard.settings first"
        )

    def _differing(self, settings: Settings) -> list[str]:
        def holds(name: str, value: int | Ram) -> bool:
            if isinstance(value, Ram):
                return dict(enumerate(value.content.words)).items() <= self._words[value.word.name].items()
            return self._values[name] == value

        return [name for name, value in settings.banks().staged().items() if not holds(name, value)]
