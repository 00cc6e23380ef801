"""Valid/ready channels that move whole arrays through a simulator's ports."""

import ctypes
import dataclasses
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

_NUMBER, _POINTER = ctypes.c_int64, ctypes.c_void_p


class PortState(ctypes.Structure):
    _fields_ = (("read", _POINTER), ("write", _POINTER), ("words", _NUMBER))


class ClockState(ctypes.Structure):
    _fields_ = (
        ("level", _POINTER),
        ("before", _POINTER),
        *((name, _NUMBER) for name in ("period", "next_edge", "cycle")),
    )


class ChannelState(ctypes.Structure):
    _fields_ = (
        ("ports", _POINTER),
        *((name, _NUMBER) for name in ("port_count", "words", "is_source")),
        *((name, _POINTER) for name in ("clock", "valid", "ready", "pattern")),
        ("pattern_length", _NUMBER),
        ("rows", _POINTER),
        ("cycles", _POINTER),
        *((name, _NUMBER) for name in ("position", "limit", "waiting", "waits", "violations")),
    )


@dataclasses.dataclass(frozen=True, eq=False)
class Transfers:
    """What a sink took: each port's little-endian `(n, bytes)` values, and the clock of each transfer."""

    bytes: dict[str, np.ndarray]
    cycles: np.ndarray

    def __len__(self) -> int:
        return len(self.cycles)

    def __getitem__(self, port: str) -> np.ndarray:
        """The values of a port of under 64 bits."""
        values = self.bytes[port]
        padded = np.zeros((len(values), 8), np.uint8)
        padded[:, : values.shape[1]] = values
        return padded.view("<i8")[:, 0]


class Endpoint:
    """`Simulator.source` and `Simulator.sink` make these."""

    def __init__(self, ports: Mapping[str, tuple[int, PortState]], **state: Any) -> None:
        self._ports = (PortState * len(ports))(*(port for _, port in ports.values()))
        self._widths = {name: width for name, (width, _) in ports.items()}
        self._starts, words = {}, 0
        for name, (_, port) in ports.items():
            self._starts[name] = 4 * words
            words += port.words
        self.state = ChannelState(ctypes.addressof(self._ports), len(ports), words, **state)
        self._rows, self._cycles = np.zeros((0, 4 * words), np.uint8), np.zeros(0, np.int64)
        self._taken = 0
        self.pause([1])

    def pause(self, pattern: ArrayLike) -> None:
        """Rest in each clock for which the repeating `pattern` is false. An offer is never withdrawn."""
        self._pattern = np.array(pattern, bool)
        self.state.pattern, self.state.pattern_length = self._pattern.ctypes.data, len(self._pattern)

    @property
    def count(self) -> int:
        """Transfers so far."""
        return self.state.position

    @property
    def cycle(self) -> int:
        """Rising edges of this channel's clock so far."""
        return ClockState.from_address(self.state.clock).cycle

    @property
    def waits(self) -> int:
        """Clocks so far in which valid was high and ready low."""
        return self.state.waits

    @property
    def cycles(self) -> np.ndarray:
        """The clock of each transfer so far."""
        return self._cycles[: self.count]

    def _reserve(self, rows: int) -> None:
        if rows > len(self._cycles):
            more = max(rows - len(self._cycles), len(self._cycles), 64)
            self._rows = np.concatenate([self._rows, np.zeros((more, self._rows.shape[1]), np.uint8)])
            self._cycles = np.concatenate([self._cycles, np.zeros(more, np.int64)])
            self.state.rows, self.state.cycles = self._rows.ctypes.data, self._cycles.ctypes.data

    def _columns(self, port: str) -> slice:
        return slice(self._starts[port], self._starts[port] + -(-self._widths[port] // 8))


class Source(Endpoint):
    """Drives inputs. Between rows they hold their values or, if there is a valid, soon fall to zero."""

    def send(self, values: Mapping[str, ArrayLike], not_before: ArrayLike = 0) -> None:
        """Queue a row for each value: whole numbers, or little-endian `(n, bytes)` uint8 for a wide port.

        `not_before` is the first clock in which each row may be offered.
        """
        arrays = {port: np.atleast_1d(values[port]) for port in self._widths}
        start = self.state.limit
        stop = start + max(len(array) for array in arrays.values())
        self._reserve(stop)
        self._rows[start:stop] = 0
        for port, array in arrays.items():
            if array.ndim == 1:
                array = array.astype("<u8")[:, None].view(np.uint8)
            target = self._rows[start:stop, self._columns(port)]
            target[:, : array.shape[1]] = array[:, : target.shape[1]]
            target[:, -1] &= 0xFF >> (-self._widths[port] % 8)
        self._cycles[start:stop] = not_before
        self.state.limit = stop

    @property
    def queued(self) -> int:
        """Rows sent so far, taken or not."""
        return self.state.limit

    def clear(self) -> None:
        """Drop the rows that have not been taken, as a reset would."""
        self.state.limit, self.state.waiting = self.state.position, 0


class Sink(Endpoint):
    """Records ports."""

    def take(self) -> Transfers:
        """What has come since the last call."""
        rows, self._taken = slice(self._taken, self.count), self.count
        return Transfers(
            {port: self._rows[rows, self._columns(port)] for port in self._widths}, self._cycles[rows]
        )

    @property
    def violations(self) -> int:
        """How often an offer was changed or withdrawn before it was taken."""
        return self.state.violations

    def forget_offer(self) -> None:
        """Let the present offer be withdrawn, as a reset may."""
        self.state.waiting = 0

    def make_room(self) -> None:
        self._reserve(self.count + 1)
        self.state.limit = len(self._cycles)
