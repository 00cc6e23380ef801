"""A frame in block RAM, written and read in raster order."""

from typing import Any

from amaranth import Array, Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read

BANK_WORDS = 1 << 13
"""Each bank has registers of its own at both ends, because a frame spreads over the whole chip."""


def bank_depths(depth: int) -> list[int]:
    return [min(BANK_WORDS, depth - first) for first in range(0, depth, BANK_WORDS)]


class BankedRam(wiring.Component):
    """The word at `read_at` is on `o` after `delay` clocks."""

    delay = READ_DELAY + 2

    def __init__(self, width: int, depth: int) -> None:
        self.width = width
        self.depth = depth
        address = In(range(depth))
        super().__init__(
            {"push": In(1), "write_at": address, "i": In(width), "read_at": address, "o": Out(width)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, bank_bits = Pipeline(m), BANK_WORDS.bit_length() - 1
        write_at, read_at = self.write_at, self.read_at
        write_address = pipeline.register("write_address", write_at[:bank_bits])
        read_address = pipeline.register("read_address", read_at[:bank_bits])
        word = pipeline.register("word", self.i)

        words = []
        for n, depth in enumerate(bank_depths(self.depth)):
            m.submodules[f"bank_{n}"] = bank = memory.Memory(
                shape=self.width,
                depth=max(depth, 2),
                init=[],
                attrs=BLOCK_RAM,
            )
            write = bank.write_port()
            m.d.comb += [
                write.addr.eq(write_address),
                write.data.eq(word),
                write.en.eq(pipeline.register("write", self.push & (write_at[bank_bits:] == n))),
            ]
            words.append(read(m, bank, read_address))

        bank_read = pipeline.at(Timed(read_at[bank_bits:], name="bank"), self.delay - 1)
        m.d.comb += self.o.eq(pipeline.register("chosen", Array(words)[bank_read]))
        return m


class FrameStore(wiring.Component):
    """`rewind` returns both pointers to the first word. A popped word is on `o` after `delay` clocks."""

    delay = BankedRam.delay

    def __init__(self, width: int, depth: int) -> None:
        self.width = width
        self.depth = depth
        super().__init__({"rewind": In(1), "push": In(1), "i": In(width), "pop": In(1), "o": Out(width)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        m.submodules.ram = ram = BankedRam(self.width, self.depth)
        m.d.comb += [
            ram.push.eq(self.push),
            ram.write_at.eq(self._pointer(m, self.push)),
            ram.i.eq(self.i),
            ram.read_at.eq(self._pointer(m, self.pop)),
            self.o.eq(ram.o),
        ]
        return m

    def _pointer(self, m: Module, advance: Signal) -> Signal:
        pointer = Signal(range(self.depth))
        with m.If(self.rewind):
            m.d.sync += pointer.eq(0)
        with m.Elif(advance):
            m.d.sync += pointer.eq(pointer + 1)
        return pointer
