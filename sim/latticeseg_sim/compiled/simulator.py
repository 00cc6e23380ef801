"""A running instance of a compiled module."""

import contextlib
import ctypes
import weakref
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from latticeseg._support.files import atomic_write
from latticeseg_sim.compiled.channels import ClockState, Endpoint, PortState, Sink, Source
from latticeseg_sim.compiled.library import Library

PERIOD_PS = 10_000
ALWAYS = range(2**62)
# Python regains control this often, so that an interrupt is prompt and a recording stays small.
_BURST_CYCLES = 1 << 12
_NUMBER, _POINTER = ctypes.c_int64, ctypes.c_void_p


class Simulator:
    """`simulator[port]` reads a port and `simulator[port] = value` sets an input; all start at 0.

    `clocks` names the clock, or gives each clock's period in picoseconds; `run` counts the first. A
    channel drives its ports just before its clock's rising edge, and samples them at the edge.
    """

    def __init__(self, library: Library, clocks: str | Mapping[str, int]) -> None:
        self.library = library
        self._code = code = ctypes.CDLL(str(library.path))
        code.create.restype = _POINTER
        code.run.argtypes = [
            _POINTER,
            _POINTER,
            _NUMBER,
            _POINTER,
            _NUMBER,
            _NUMBER,
            _POINTER,
            _NUMBER,
            _NUMBER,
        ]
        ports, edges = (PortState * len(library.widths))(), (_POINTER * len(library.edges))()
        self._model = _POINTER(code.create(ports, edges))
        weakref.finalize(self, code.destroy, self._model)
        self._ports = dict(zip(library.widths, ports, strict=True))

        periods = {clocks: PERIOD_PS} if isinstance(clocks, str) else clocks
        self._unused_edge = ctypes.c_uint32()
        before = dict.fromkeys(periods, ctypes.addressof(self._unused_edge))
        before.update(zip(library.edges, edges, strict=True))
        self._clock_array = (ClockState * len(periods))(
            *(ClockState(self._ports[name].write, before[name], ps, ps) for name, ps in periods.items())
        )
        self._clocks = dict(zip(periods, self._clock_array, strict=True))
        self._channels: list[Endpoint] = []
        self._recording: IO[bytes] | None = None
        self._window = ALWAYS

    @property
    def cycle(self) -> int:
        """Rising edges of the first clock so far."""
        return self._clock_array[0].cycle

    def __getitem__(self, name: str) -> int:
        port = self._ports[name]
        self._code.settle(self._model)
        return int.from_bytes(ctypes.string_at(port.read, 4 * port.words), "little")

    def __setitem__(self, name: str, value: int) -> None:
        port = self._ports[name]
        size = 4 * port.words
        ctypes.memmove(
            port.write, (int(value) % 2 ** self.library.widths[name]).to_bytes(size, "little"), size
        )

    def source(
        self,
        ports: Sequence[str],
        valid: str | None = None,
        ready: str | None = None,
        clock: str | None = None,
    ) -> Source:
        """A channel that drives `ports` and `valid`. With no `ready` it moves a row in every clock."""
        return self._add(
            Source, ports, clock, is_source=1, valid=self._at(valid).write, ready=self._at(ready).read
        )

    def sink(
        self,
        ports: Sequence[str],
        valid: str | None = None,
        ready: str | None = None,
        clock: str | None = None,
    ) -> Sink:
        """A channel that records `ports` and drives `ready`. With no `valid` it records every clock."""
        return self._add(Sink, ports, clock, valid=self._at(valid).read, ready=self._at(ready).write)

    def run(self, cycles: int, until: Endpoint | None = None, count: int = 0) -> bool:
        """Run `cycles` clocks, or only until a channel has made `count` transfers in all; say if it has."""
        end = self.cycle + cycles
        states = (_POINTER * len(self._channels))(*(ctypes.addressof(each.state) for each in self._channels))
        watched = ctypes.addressof(until.state) if until else None
        while self.cycle < end and not (until and until.count >= count):
            for channel in self._channels:
                if isinstance(channel, Sink):
                    channel.make_room()
            window = self._window
            stop = min(
                n for n in (end, self.cycle + _BURST_CYCLES, window.start, window.stop) if n > self.cycle
            )
            recording = self._recording if self.cycle in window else None
            self._code.run(
                *(self._model, self._clock_array, len(self._clock_array), states, len(states)),
                *(stop, watched, count, recording is not None),
            )
            if recording is not None:
                recording.write(self._code.waveform(self._model))
        return until is not None and until.count >= count

    @contextlib.contextmanager
    def waveform(self, path: Path, cycles: range = ALWAYS) -> Iterator[None]:
        """Record those `cycles` that run in this block as a VCD file, once. The library needs `waveforms`."""
        self._code.waveform.restype = ctypes.c_char_p
        self._window = cycles
        with atomic_write(path) as scratch, scratch.open("wb") as self._recording:
            try:
                yield
            finally:
                self._recording = None

    def _at(self, port: str | None) -> PortState:
        return PortState() if port is None else self._ports[port]

    def _add(self, kind: type, ports: Sequence[str], clock: str | None, **state: Any) -> Any:
        described = {name: (self.library.widths[name], self._ports[name]) for name in ports}
        ticking = self._clock_array[0] if clock is None else self._clocks[clock]
        self._channels.append(kind(described, clock=ctypes.addressof(ticking), **state))
        return self._channels[-1]
