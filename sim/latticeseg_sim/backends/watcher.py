"""A passive monitor of one AXI4-Stream, for cocotb."""

from typing import Any

import numpy as np

from latticeseg_sim.backends.ports import payload
from latticeseg_sim.stimulus.vectors import Beats


class Watcher:
    """Call `sample` at each rising edge. Unknown values and broken handshakes are added to `faults`.

    A stream with no `tuser` has it low.
    """

    def __init__(self, dut: Any, prefix: str, faults: list[str]) -> None:
        self._prefix, self._faults = prefix, faults
        self._valid, self._ready = (getattr(dut, f"{prefix}_{name}") for name in ("tvalid", "tready"))
        self._payload = [getattr(dut, name, None) for name in payload(prefix)]
        self._size = len(getattr(dut, f"{prefix}_tdata")) // 8
        self._offer: list[int] | None = None
        self.beats: list[list[int]] = []
        """Those that have moved since the last `take`."""
        self.cycles: list[int] = []
        """The clock of each beat so far."""
        self.waits = 0

    def sample(self, cycle: int, resetting: bool = False) -> bool:
        """Whether a beat moved. In reset an offer may be withdrawn."""
        valid, ready = self._number(self._valid), self._number(self._ready)
        now = [self._number(port) for port in self._payload] if valid else None
        if self._offer is not None and self._offer != now and not resetting:
            self._faults.append(f"{self._prefix} changed or withdrew an offer before it was taken")
        self._offer = None if ready or resetting else now
        self.waits += bool(valid and not ready)
        if now is None or not ready:
            return False
        self.beats.append(now)
        self.cycles.append(cycle)
        return True

    def forget_offer(self) -> None:
        """Let the present offer be withdrawn, as a reset may."""
        self._offer = None

    def take(self) -> Beats:
        taken, self.beats = self.beats, []
        data = b"".join(number.to_bytes(self._size, "little") for number, _, _ in taken)
        user, last = (np.array([beat[n] for beat in taken], bool) for n in (1, 2))
        return Beats(np.frombuffer(data, np.uint8).reshape(-1, self._size), user, last)

    def _number(self, port: Any) -> int:
        try:
            return 0 if port is None else int(port.value)
        except ValueError:
            self._faults.append(f"{port._name} is unknown (X)")
            return 0
