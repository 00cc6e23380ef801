"""Takes a beat apart into the places where either row changes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import encode, select
from latticeseg_hdl.lib.pipeline import named
from latticeseg_hdl.lib.structs import fill
from latticeseg_hdl.objects.layouts import Dimensions


def lowest(mask: Value) -> Value:
    """`mask` with only its lowest set bit, by logic that needs no carry chain."""
    return Cat(mask[n] & ~mask[:n].any() for n in range(len(mask)))


class Corners(wiring.Component):
    """Gives a corner a clock, from the left. A row's last leaves both rows empty, and has its `ends`."""

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        super().__init__(
            {"i": In(stream.Signature(dimensions.change)), "o": Out(stream.Signature(dimensions.corner))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o, lanes = self.i, self.o, self.dimensions.lanes
        change = Signal.like(i.payload, name="change", reset_less=True)
        corner = Signal.like(o.payload, name="corner", reset_less=True)
        busy = Signal()
        waiting = Signal(lanes + 1)  # The last is the row's right edge.
        first = named(m, "first", lowest(waiting))
        others = named(m, "others", waiting & ~first)
        final = named(m, "final", ~others.any())
        m.d.comb += [i.ready.eq(o.ready & final), o.payload.eq(corner)]

        with m.If(o.ready):
            m.d.sync += [o.valid.eq(busy), waiting.eq(others)]
            m.d.sync += fill(
                corner,
                x=(change.column * lanes + encode(first))[: len(corner.x)],
                upper=select(first[:-1], change.upper),
                lower=select(first[:-1], change.lower),
                ends=Mux(final, change.ends, 0),
            )
        with m.If(i.ready):
            new = i.payload
            at_edge = new.ends.row & (new.upper[-1] | new.lower[-1]).any()
            m.d.sync += [
                change.eq(new),
                busy.eq(i.valid),
                waiting.eq(Mux(i.valid, Cat(new.corners, at_edge), 0)),
            ]
        return m
