"""What every top level needs of its board: pins, a reset and status lights."""

from typing import Any

from amaranth import ClockDomain, Const, Module, Signal, Value
from amaranth.lib import cdc, io

from latticeseg_hdl.boards.board import Board

_RESET_MICROSECONDS = 20
"""An iCE40's block RAM reads as zero for some microseconds after configuration."""
_FLASH_SECONDS = 0.04
_BLINK_BITS = 4


class Chassis:
    """Adds to the top level's module `m`."""

    def __init__(self, m: Module, board: Board, platform: Any) -> None:
        self._m, self._board, self._platform = m, board, platform
        self._resources: dict[str, Any] = {}
        self.oscillator = self.input(f"{platform.default_clk}:0")
        for pin in board.held_high:
            self.output(pin, 1)

    def port(self, pin: str) -> Any:
        resource, _, signal = pin.partition(".")
        if resource not in self._resources:
            name, number = resource.split(":")
            self._resources[resource] = self._platform.request(name, int(number), dir="-")
        return getattr(self._resources[resource], signal) if signal else self._resources[resource]

    def input(self, pin: str) -> Value:
        self._m.submodules[_identifier(pin)] = buffer = io.Buffer("i", self.port(pin))
        return buffer.i

    def output(self, pin: str, value: Value | int) -> None:
        self._m.submodules[_identifier(pin)] = buffer = io.Buffer("o", self.port(pin))
        self._m.d.comb += buffer.o.eq(value)

    def start(self, clock: Value, steady: Value | int = 1) -> None:
        """Make the `sync` domain. Reset ends a while after `clock` is `steady` and the button free."""
        m = self._m
        m.domains.sync = sync = ClockDomain()
        m.domains.power = power = ClockDomain(reset_less=True, local=True)
        released = Signal()
        running = Signal()
        waited = Signal(int(_RESET_MICROSECONDS * self._board.mhz).bit_length() + 1)
        free = ~(self.input(self._board.reset) if self._board.reset else Const(0, 1)) & steady
        m.submodules.reset_synchronizer = cdc.FFSynchronizer(free, released, o_domain="power")
        with m.If(~released):
            m.d.power += waited.eq(0)
        with m.Elif(~waited[-1]):
            m.d.power += waited.eq(waited + 1)
        m.d.power += running.eq(waited[-1])
        m.d.comb += [sync.clk.eq(clock), power.clk.eq(clock), sync.rst.eq(~running)]

    def show(self, *events: Value) -> None:
        """The first light blinks. Each of the others flashes for its event, however short that is."""
        if not self._board.lights:
            return
        m = self._m
        flash_bits = int(_FLASH_SECONDS * self._board.mhz * 1e6).bit_length()
        clocks = Signal(flash_bits + _BLINK_BITS)
        flash_ends = Signal()
        m.d.sync += [clocks.eq(clocks + 1), flash_ends.eq(clocks[:flash_bits].all())]
        alive, *others = self._board.lights
        self.output(alive, ~clocks[-1])
        for pin, event in zip(others, events, strict=False):
            flashes_left = Signal(2, name=_identifier(pin))
            with m.If(event):
                m.d.sync += flashes_left.eq(0b11)
            with m.Elif(flash_ends):
                m.d.sync += flashes_left.eq(flashes_left >> 1)
            self.output(pin, flashes_left[0])


def _identifier(pin: str) -> str:
    return pin.replace(":", "_").replace(".", "_")
