"""A picture and its halved copies in block RAM, from which any 2×2 block is read in a clock."""

import functools
import itertools
import operator
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import entry_of
from latticeseg_hdl.lib.frame_store import BankedRam
from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed

QUARTERS = ((0, 0), (0, 1), (1, 0), (1, 1))
"""The row and column of each cell of a block, in the order of a mask's bits."""
_ADDRESS_DELAY = 4
_MARGIN = 8
"""How far outside the picture a block may lie."""


def halved(side: int, times: int) -> int:
    """Rounded up."""
    return -(-side >> times)


class BlockStore(wiring.Component):
    """Four RAMs, one for each parity of row and column. Level `n` is the picture halved `n` times.

    `delay` clocks after `block` names its top left cell, `words` has the four cells in some order, and
    `present` marks those of `mask` that lie within their level. `last` is the picture's last cell.
    """

    delay = _ADDRESS_DELAY + BankedRam.delay

    def __init__(self, bits: int, max_width: int, max_height: int, levels: int) -> None:
        self.bits = bits
        self.pitches = [halved(max_width, level + 1) for level in range(levels)]
        sizes = (pitch * halved(max_height, level + 1) for level, pitch in enumerate(self.pitches))
        *self.bases, self.depth = itertools.accumulate(sizes, initial=0)
        sides, level = {"y": max_height, "x": max_width}, {"level": range(max(levels, 2))}
        inside = {axis: side.bit_length() for axis, side in sides.items()}
        around = {axis: signed((side + _MARGIN).bit_length() + 1) for axis, side in sides.items()}
        super().__init__(
            {
                "last": In(data.StructLayout(inside)),
                "push": In(1),
                "cell": In(data.StructLayout(level | inside)),
                "i": In(bits),
                "block": In(data.StructLayout(level | around)),
                "mask": In(len(QUARTERS)),
                "words": Out(data.ArrayLayout(bits, len(QUARTERS))),
                "present": Out(len(QUARTERS)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, cell, block = Pipeline(m), self.cell, self.block
        written, _ = self._address(pipeline, cell.level, cell.y[1:], cell.x[1:])
        word, push = Timed(self.i, name="word"), Timed(self.push, name="push", reset=True)
        quarter = Timed(Cat(cell.x[0], cell.y[0]), name="quarter")
        # Where a block starts on an odd row or column, its even one is in the next word.
        even, pitch = self._address(pipeline, block.level, (block.y + 1)[1:], (block.x + 1)[1:])
        odd = Timed(Cat(block.x[0], block.y[0]), name="odd")

        for n, found in enumerate(self.words):
            m.submodules[f"quarter_{n}"] = ram = BankedRam(self.bits, self.depth)
            back = pipeline.wire("back", functools.partial(operator.and_, n), odd)
            behind = pipeline.step(
                "behind", lambda back, pitch: Mux(back[1], pitch, 0) + back[0], back, pitch
            )
            read = pipeline.step("read", lambda even, behind: (even - behind)[: len(even)], even, behind)
            m.d.comb += [
                ram.push.eq(pipeline.at(push, written.time) & (pipeline.at(quarter, written.time) == n)),
                ram.write_at.eq(pipeline.at(written, written.time)),
                ram.i.eq(pipeline.at(word, written.time)),
                ram.read_at.eq(pipeline.at(read, _ADDRESS_DELAY)),
                found.eq(ram.o),
            ]
        m.d.comb += self.present.eq(pipeline.at(self._present(pipeline, odd), self.delay))
        return m

    def _address(self, pipeline: Pipeline, level: Value, row: Value, column: Value) -> tuple[Timed, Timed]:
        """That of a word, and the words in a row of its level."""
        bits = self.depth.bit_length()

        def of_level(name: str, table: Sequence[int]) -> Timed:
            if len(table) == 1:
                return Steady(Const(table[0]))
            return pipeline.step(name, lambda level: entry_of(table, level), Timed(level))

        pitch, base = of_level("pitch", self.pitches), of_level("base", self.bases)
        rows = Timed(pipeline.register("row", row), 1)
        columns = Timed(pipeline.register("column", column), 1)
        above = pipeline.step("above", lambda row, pitch: (row * pitch)[:bits], rows, pitch)
        along = pipeline.step("along", lambda column, base: (column + base)[:bits], columns, base)
        return pipeline.step("address", lambda a, b: (a + b)[:bits], above, along), pitch

    def _present(self, pipeline: Pipeline, odd: Timed) -> Timed:
        def within(axis: str) -> Timed:
            """Whether the block's first and second row, or column, are in the level."""
            last = pipeline.step("last", lambda level: self.last[axis] >> level, Timed(self.block.level))
            return pipeline.step(
                "within",
                lambda at, last: Cat((at >= 0) & (at <= last), (at >= -1) & (at < last)),
                Timed(self.block[axis], name=axis),
                last,
            )

        wanted = pipeline.step(
            "wanted",
            lambda mask, rows, columns: mask & Cat(rows[y] & columns[x] for y, x in QUARTERS),
            Timed(self.mask, name="mask"),
            within("y"),
            within("x"),
        )
        return pipeline.step(
            "present",
            lambda wanted, odd: Cat(wanted.bit_select(odd ^ n, 1) for n in range(len(QUARTERS))),
            wanted,
            odd,
        )
