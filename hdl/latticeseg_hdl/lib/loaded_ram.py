"""A RAM whose content is a setting: it has reset values, and new ones take effect all at once."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read


@dataclasses.dataclass(frozen=True)
class Content:
    """Room for `depth` words of `bits` bits, which from reset begin with `words`."""

    bits: int
    depth: int
    words: Sequence[int]

    @property
    def load(self) -> data.StructLayout:
        """What fills the RAM: `write` stores `word` at `index`, and `apply` puts what was stored to use."""
        return data.StructLayout({"write": 1, "index": range(self.depth), "word": self.bits, "apply": 1})


class LoadedRam(wiring.Component):
    """Reads a word from each bank in every clock: `words` follow `addresses` by `delay` clocks.

    Word n lies in bank `n % banks`, a power of two. A ROM has the reset values. If `writable`, there are two
    pages of RAM besides: `load` writes the spare one, and they swap at the next `apply`.
    """

    delay = READ_DELAY + 1

    def __init__(self, content: Content, banks: int, *, writable: bool) -> None:
        self.content, self.banks, self.writable = content, banks, writable
        self.bank_depth = -(-content.depth // banks)
        super().__init__(
            {
                "load": In(content.load),
                "addresses": In(data.ArrayLayout(range(self.bank_depth), banks)),
                "words": Out(data.ArrayLayout(content.bits, banks)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        words = [self._reset_word(m, bank) for bank in range(self.banks)]
        if self.writable:
            words = self._loaded_words(m, words)
        m.d.comb += self.words.eq(Pipeline(m).register("chosen", Cat(words)))
        return m

    def _reset_word(self, m: Module, bank: int) -> Value:
        words = self.content.words[bank :: self.banks]
        if len(set(words)) <= 1:
            return Const(max(words, default=0), self.content.bits)
        m.submodules[f"rom_{bank}"] = rom = memory.Memory(
            shape=self.content.bits, depth=len(words), init=words, attrs=BLOCK_RAM
        )
        return read(m, rom, self.addresses[bank])

    def _loaded_words(self, m: Module, reset_words: list[Value]) -> list[Value]:
        pipeline, load, bank_bits = Pipeline(m), self.load, self.banks.bit_length() - 1
        page, written, loaded = Signal(), Signal(), Signal()
        with m.If(load.apply & written):
            m.d.sync += [page.eq(~page), written.eq(0), loaded.eq(1)]
        # A word that comes with `apply` belongs to the next content.
        with m.If(load.write):
            m.d.sync += written.eq(1)
        address = pipeline.register("write_address", load.index[bank_bits:])
        word = pipeline.register("written_word", load.word)

        words = []
        for bank, reset_word in enumerate(reset_words):
            m.submodules[f"ram_{bank}"] = ram = memory.Memory(
                shape=self.content.bits, depth=2 * self.bank_depth, init=[], attrs=BLOCK_RAM
            )
            write = ram.write_port()
            m.d.comb += [
                write.addr.eq(Cat(~page, address)),
                write.data.eq(word),
                write.en.eq(pipeline.register("write", load.write & (load.index[:bank_bits] == bank))),
            ]
            words.append(Mux(loaded, read(m, ram, Cat(page, self.addresses[bank])), reset_word))
        return words
