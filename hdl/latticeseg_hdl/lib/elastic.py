"""Buffers between logic that never stalls and streams that may."""

from typing import Any

from amaranth import Module, Mux, Shape, Signal, signed
from amaranth.lib import memory, stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.ram import BLOCK_RAM


class SlackQueue(wiring.Component):
    """A queue that takes every word. Its source may send `slack` more from the clock in which `room` falls.

    `depth` is a power of two. The payload of `o` comes straight from the RAM's read port.
    """

    def __init__(self, shape: Any, depth: int, slack: int, *, block_ram: bool) -> None:
        assert depth.bit_count() == 1 and slack + 1 < depth
        self.shape, self.depth, self.slack = shape, depth, slack
        self._attrs = BLOCK_RAM if block_ram else {"no_rw_check": "1"}
        super().__init__({"push": In(1), "i": In(shape), "room": Out(1), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        width = Shape.cast(self.shape).width
        m.submodules.ram = ram = memory.Memory(shape=width, depth=self.depth, init=[], attrs=self._attrs)
        write, read = ram.write_port(), ram.read_port()
        tail, head = Signal(range(self.depth)), Signal(range(self.depth))
        # One less than the words in the RAM, so that its sign says that there are none.
        level = Signal(signed(len(head) + 1), init=-1)
        free = self.o.ready | ~self.o.valid
        m.d.comb += [
            write.addr.eq(tail),
            write.data.eq(self.i),
            write.en.eq(self.push),
            read.addr.eq(head),
            read.en.eq(free & ~level[-1]),
            self.o.payload.eq(read.data),
        ]
        with m.If(self.push):
            m.d.sync += tail.eq(tail + 1)
        with m.If(read.en):
            m.d.sync += head.eq(head + 1)
        with m.If(self.push != read.en):
            m.d.sync += level.eq(level + Mux(self.push, 1, -1))
        with m.If(free):
            m.d.sync += self.o.valid.eq(~level[-1])
        m.d.sync += self.room.eq(level < self.depth - self.slack - 2)
        return m


class Skid(wiring.Component):
    """Passes a word a clock, one clock later, with a register on every output, `ready` too."""

    def __init__(self, shape: Any) -> None:
        super().__init__({"i": In(stream.Signature(shape)), "o": Out(stream.Signature(shape))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        i, o = self.i, self.o
        word, spare = (Signal.like(i.payload, name=name, reset_less=True) for name in ("word", "spare"))
        spare_full = Signal()
        m.d.comb += [i.ready.eq(~spare_full), o.payload.eq(word)]
        with m.If(~spare_full):
            m.d.sync += spare.eq(i.payload)
        with m.If(o.ready | ~o.valid):
            m.d.sync += [
                word.eq(Mux(spare_full, spare, i.payload)),
                o.valid.eq(spare_full | i.valid),
                spare_full.eq(0),
            ]
        with m.Elif(i.valid):
            m.d.sync += spare_full.eq(1)
        return m
