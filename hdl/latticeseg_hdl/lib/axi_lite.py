"""An AXI4-Lite subordinate in front of a list of registers."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.pipeline import Pipeline, named

ADDRESS_BITS = 12
AXI_LITE = wiring.Signature(
    {
        "awaddr": Out(ADDRESS_BITS),
        "awvalid": Out(1),
        "awready": In(1),
        "wdata": Out(32),
        "wstrb": Out(4),
        "wvalid": Out(1),
        "wready": In(1),
        "bresp": In(2),
        "bvalid": In(1),
        "bready": Out(1),
        "araddr": Out(ADDRESS_BITS),
        "arvalid": Out(1),
        "arready": In(1),
        "rdata": In(32),
        "rresp": In(2),
        "rvalid": In(1),
        "rready": Out(1),
    }
)
"""AXI4-Lite, as the manager sees it."""

_GROUP = 16
"""Registers that one clock of the read multiplexer chooses among."""


class AxiLite(wiring.Component):
    """Serves one transfer at a time, reads and writes in turn, and always answers OKAY.

    `selected` marks the addressed register. A write sets the bits of `strobes` for one clock.
    """

    def __init__(self, addresses: Sequence[int]) -> None:
        self.addresses = addresses
        super().__init__(
            {
                "bus": In(AXI_LITE),
                "values": In(data.ArrayLayout(32, len(addresses))),
                "selected": Out(len(addresses)),
                "strobes": Out(4),
                "word": Out(32),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, bus = Pipeline(m), self.bus
        index = Signal(ADDRESS_BITS - 2, reset_less=True)
        written_word = Signal(32, reset_less=True)
        read_word = Signal(32, reset_less=True)
        strobes = Signal(4, reset_less=True)
        writing = Signal()
        accepting, decoding, acting, gathering = (
            Signal(name=name) for name in ("accept", "decode", "act", "gather")
        )
        serving = Signal()

        wants_write = bus.awvalid & bus.wvalid
        begins = named(m, "begins", ~serving & (wants_write | bus.arvalid))
        takes_write = named(m, "takes_write", wants_write & ~(bus.arvalid & writing))
        m.d.sync += [
            Cat(accepting, decoding, acting, gathering).eq(Cat(begins, accepting, decoding, acting)),
            bus.awready.eq(begins & takes_write),
            bus.arready.eq(begins & ~takes_write),
            self.strobes.eq(Mux(decoding & writing, strobes, 0)),
        ]
        with m.If(begins):
            m.d.sync += [serving.eq(1), writing.eq(takes_write)]
        with m.If(accepting):
            m.d.sync += [
                index.eq(Mux(writing, bus.awaddr, bus.araddr)[2:]),
                written_word.eq(bus.wdata),
                strobes.eq(bus.wstrb),
            ]

        selected = pipeline.register("selected", Cat(index == address >> 2 for address in self.addresses))
        values = list(self.values)
        groups = [
            pipeline.register("group", select(selected[n : n + _GROUP], values[n : n + _GROUP]))
            for n in range(0, len(values), _GROUP)
        ]
        with m.If(gathering):
            m.d.sync += [
                read_word.eq(select([1] * len(groups), groups)),
                bus.bvalid.eq(writing),
                bus.rvalid.eq(~writing),
            ]
        with m.If((bus.bvalid & bus.bready) | (bus.rvalid & bus.rready)):
            m.d.sync += [bus.bvalid.eq(0), bus.rvalid.eq(0), serving.eq(0)]

        m.d.comb += [
            bus.wready.eq(bus.awready),
            bus.rdata.eq(read_word),
            self.selected.eq(selected),
            self.word.eq(written_word),
        ]
        return m
