"""A queue in block RAM that delays a stream by about a line."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read


class LineBuffer(wiring.Component):
    """Holds up to `capacity` words; its user never overfills it or pops it empty.

    A word can be popped from the clock after its push, and is on `o` two clocks after the pop.
    """

    delay = READ_DELAY

    def __init__(self, width: int, capacity: int) -> None:
        self.width = width
        # A spare word keeps the pointers apart, so the RAM needs no read-during-write rule. Where
        # that word would cost a further bank, synthesis adds the rule instead.
        self.depth = capacity if capacity >= 256 and capacity.bit_count() == 1 else capacity + 1
        self._may_collide = self.depth == capacity
        super().__init__({"push": In(1), "i": In(width), "pop": In(1), "o": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        attrs = {"ram_style": "block"} if self._may_collide else BLOCK_RAM
        m.submodules.ram = ram = memory.Memory(shape=self.width, depth=self.depth, init=[], attrs=attrs)
        write = ram.write_port()
        m.d.comb += [
            write.addr.eq(self._pointer(m, "tail", self.push)),
            write.data.eq(self.i),
            write.en.eq(self.push),
            self.o.eq(read(m, ram, self._pointer(m, "head", self.pop))),
        ]
        return m

    def _pointer(self, m: Module, name: str, advance: Signal) -> Signal:
        pointer = Signal(range(self.depth), name=name)
        at_end = Signal(name=f"{name}_at_end")
        with m.If(advance):
            m.d.sync += [pointer.eq(Mux(at_end, 0, pointer + 1)), at_end.eq(pointer == self.depth - 2)]
        return pointer
