"""DVI's line code, and its serialiser."""

from typing import Any

from amaranth import Array, Cat, Const, Module, Mux, ResetSignal, Signal, Value, signed
from amaranth.lib import cdc, data, wiring
from amaranth.lib.wiring import In, Out

SYMBOL_BITS = 10
SHIFTS_PER_PIXEL = SYMBOL_BITS // 2
LANES = 4
"""Blue, green, red and the clock."""
CLOCK_SYMBOL = 0b0000011111
_CONTROL_SYMBOLS = (0b1101010100, 0b0010101011, 0b0101010100, 0b1010101011)


def _ones(value: Value) -> Any:
    return sum(value[bit] for bit in range(len(value)))


class Encoder(wiring.Component):
    """Gives the symbol of `level` while `active`, and else of `control`, two clocks later."""

    def __init__(self) -> None:
        super().__init__({"active": In(1), "level": In(8), "control": In(2), "symbol": Out(SYMBOL_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        level = self.level
        chained = Signal(8)
        by_xor = Signal()
        active = Signal()
        control = Signal(2)
        by_xnor = _ones(level) + ~level[0] > 4
        m.d.sync += [
            chained.eq(Cat(level[: bit + 1].xor() ^ (by_xnor & bit % 2) for bit in range(8))),
            by_xor.eq(~by_xnor),
            active.eq(self.active),
            control.eq(self.control),
        ]

        # Both count pairs of bits: ones beyond half of this byte, and of all that has been sent.
        excess = Signal(signed(4))
        disparity = Signal(signed(4))
        inverted = Mux((disparity == 0) | (excess == 0), ~by_xor, (disparity > 0) == (excess > 0))
        m.d.comb += excess.eq(_ones(chained) - 4)
        with m.If(active):
            m.d.sync += [
                self.symbol.eq(Cat(Mux(inverted, ~chained, chained), by_xor, inverted)),
                disparity.eq(disparity + Mux(inverted, -excess, excess) + by_xor + inverted - 1),
            ]
        with m.Else():
            symbols = Array(Const(symbol, SYMBOL_BITS) for symbol in _CONTROL_SYMBOLS)
            m.d.sync += [self.symbol.eq(symbols[control]), disparity.eq(0)]
        return m


class Serializer(wiring.Component):
    """Sends each lane's symbol low bit first, a bit for each edge of the `shift` domain's clock.

    That clock is locked to `sync` at five times its rate. The end of reset fixes the moment at which
    symbols cross: two or three shifts after they change, and so well before they change again.
    """

    def __init__(self) -> None:
        symbols = data.ArrayLayout(SYMBOL_BITS, LANES)
        super().__init__({"symbols": In(symbols), "rising": Out(LANES), "falling": Out(LANES)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        running = Signal()
        phase = Signal(SHIFTS_PER_PIXEL, init=1)
        m.submodules.synchronizer = cdc.FFSynchronizer(~ResetSignal(), running, o_domain="shift")
        m.d.shift += phase.eq(Mux(running, phase.rotate_left(1), 1))
        for lane in range(LANES):
            bits = Signal(SYMBOL_BITS, name=f"bits_{lane}")
            m.d.shift += bits.eq(Mux(phase[0], self.symbols[lane], bits[2:]))
            m.d.comb += [self.rising[lane].eq(bits[0]), self.falling[lane].eq(bits[1])]
        return m
