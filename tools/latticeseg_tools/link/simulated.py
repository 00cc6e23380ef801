"""A serial port whose far end is a board's top level in the compiled simulator, driven at its pins."""

import bisect
import types
from collections.abc import Callable
from typing import Any

import numpy as np
from amaranth import Elaboratable, Fragment
from amaranth.back import rtlil

from latticeseg_hdl.boards import Board
from latticeseg_hdl.boards.link_top import LinkTop
from latticeseg_hdl.design import Design
from latticeseg_sim.compiled import Library, Simulator, compile_verilog

RX, TX = "uart_0__rx__io", "uart_0__tx__io"
_TOP = "board"
_BYTE_BITS = 10
_STEP_BYTES = 8
_SILENT_BYTES = 1200

Wire = Callable[[bytes], bytes]
"""What becomes of bytes on their way."""


def compile_top(top: Elaboratable, pins: Any) -> Library:
    """`pins` stands in for the platform, and the pins requested of it become the ports."""
    files: dict[str, str] = {}
    pins.add_file = files.__setitem__
    around = rtlil.convert(Fragment.get(top, pins), _TOP, ports=[], emit_src=False)
    return compile_verilog("".join(files.values()), _TOP, rtlil=around)


def compile_board(board: Board, design: Design) -> Library:
    """The top level on the board's own pins, with plain wires for the vendor's input and output cells."""
    platform = board.platform()
    pins = types.SimpleNamespace(request=platform.request, default_clk=platform.default_clk)
    return compile_top(LinkTop(board, design), pins)


class SimulatedPort:
    """Time passes only while the host waits in `read`.

    `latency` is the seconds that the adapter holds each received byte, and `baud` its own rate.
    """

    def __init__(
        self,
        board: Board,
        library: Library,
        *,
        baud: float | None = None,
        latency: float = 0.0,
        to_board: Wire = bytes,
        to_host: Wire = bytes,
    ) -> None:
        self.to_board, self.to_host = to_board, to_host
        self._hertz = board.mhz * 1e6
        self._bit_clocks = self._hertz / (baud or board.baud)
        self._latency = round(latency * self._hertz)
        platform = board.platform()
        self.simulator = Simulator(library, f"{platform.default_clk}_0__io")
        name, number = board.reset.split(":")
        self._button = f"{name}_{number}__io"
        self._released = int(platform.lookup(name, int(number)).ios[0].invert)
        self.simulator[self._button], self.simulator[RX] = self._released, 1
        self._rx, self._tx = self.simulator.source([RX]), self.simulator.sink([TX])
        self._line_free = 0.0
        self._levels = np.ones(1, np.uint8)
        self._bytes, self._due = bytearray(), list[int]()
        self.wait(100e-6)

    @property
    def seconds(self) -> float:
        return self.simulator.cycle / self._hertz

    @property
    def in_waiting(self) -> int:
        return bisect.bisect_right(self._due, self.simulator.cycle)

    def read(self, size: int) -> bytes:
        byte_seconds = _BYTE_BITS * self._bit_clocks / self._hertz
        deadline = self.seconds + _SILENT_BYTES * byte_seconds + self._latency / self._hertz
        while self.in_waiting < size and self.seconds < deadline:
            self.wait(_STEP_BYTES * byte_seconds)
        count = min(size, self.in_waiting)
        received = bytes(self._bytes[:count])
        del self._bytes[:count], self._due[:count]
        return received

    def write(self, data: bytes) -> int:
        bits = np.unpackbits(np.frombuffer(self.to_board(data), np.uint8)[:, None], axis=1, bitorder="little")
        levels = np.pad(bits, ((0, 0), (1, 1)), constant_values=((0, 0), (0, 1))).ravel()
        start = max(self._line_free, self.simulator.cycle)
        self._rx.send({RX: levels}, np.ceil(start + np.arange(len(levels)) * self._bit_clocks))
        self._line_free = start + len(levels) * self._bit_clocks
        return len(data)

    def press_reset(self) -> None:
        self.simulator[self._button] = 1 - self._released
        self.wait(1e-6)
        self.simulator[self._button] = self._released

    def wait(self, seconds: float) -> None:
        self.simulator.run(round(seconds * self._hertz))
        levels = np.concatenate([self._levels, self._tx.take().bytes[TX][:, 0]])
        middles = ((np.arange(_BYTE_BITS) + 0.5) * self._bit_clocks).astype(int)
        idle_from, keep_from = 0, len(levels) - 1
        received = bytearray()
        for before in np.flatnonzero(levels[:-1] > levels[1:]).tolist():
            if before < idle_from:
                continue
            if before + 1 + middles[-1] >= len(levels):
                keep_from = before
                break
            start, *bits, stop = levels[before + 1 + middles].tolist()
            if stop > start:
                received.append(sum(bit << n for n, bit in enumerate(bits)))
            idle_from = before + 1 + middles[-1]
        self._levels = levels[keep_from:]
        delivered = self.to_host(bytes(received))
        self._bytes += delivered
        self._due += [self.simulator.cycle + self._latency] * len(delivered)
