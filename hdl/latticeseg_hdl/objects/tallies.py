"""Keeps a tally of pixels for each run at the front, and pours them together."""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.ram import BLOCK_RAM
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.objects.layouts import Dimensions
from latticeseg_hdl.objects.outlines import pour_layout


class Tallies(wiring.Component):
    """Takes a pour in at most every second clock. `delay` clocks later, `o` has the sum for two.

    That is a piece if it is `whole`. The latest sum stands in for any word that the RAM does not have yet,
    so no pour waits for another.

        clock   1             2             3         4                5
                read target   read source             target + source  write the sum
        word                                target    source
    """

    delay = 5

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        super().__init__(
            {
                "pour": In(1),
                "i": In(pour_layout(dimensions)),
                "row_ended": In(1),
                "whole": Out(1),
                "closing": Out(1),
                "ends_row": Out(1),
                "o": Out(dimensions.tally),
                "note": Out(dimensions.note),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, i, layout = Pipeline(m), self.i, self.dimensions.tally
        m.submodules.ram = ram = memory.Memory(
            shape=layout.size, depth=self.dimensions.slots, init=[], attrs=BLOCK_RAM
        )
        write, read = ram.write_port(), ram.read_port()
        timed = {name: Timed(i[name], name=name) for name, _ in i.shape()}
        pour, ends_row = (
            Timed(self.pour, name="pour", reset=True),
            Timed(self.row_ended, name="ends_row", reset=True),
        )

        def at(name: str, time: int) -> Value:
            return pipeline.at(timed[name], time)

        address = pipeline.register("address", Mux(self.pour, i.target, at("source", 1)))
        m.d.comb += read.addr.eq(address)
        summing = Signal.like(address, name="summing", reset_less=True)  # The slot of `total`, a clock early.
        m.d.sync += summing.eq(Mux(pipeline.at(pour, 3), at("target", 3), summing))

        parity = Signal()
        with m.If(pipeline.at(ends_row, 3)):
            m.d.sync += parity.eq(~parity)
        word, target, total = (
            Signal(layout, name=name, reset_less=True) for name in ("word", "target", "total")
        )
        is_empty = pipeline.register(
            "is_empty", Mux(pipeline.at(pour, 1), ~at("occupied", 1), ~at("has_source", 2))
        )
        is_stale = pipeline.register("is_stale", address == summing)
        just_summed = pipeline.register("just_summed", at("occupied", 2) & (at("target", 2) == summing))
        held = layout(Mux(just_summed, total, word))
        m.d.sync += [
            word.eq(Mux(is_empty, 0, Mux(is_stale, total, read.data))),
            target.eq(held.as_value() | self._fresh_run(pipeline, timed, parity)),
        ]
        descends = pipeline.register(
            "descends", at("has_source", 3) & (~at("occupied", 3) | (held.parity == parity))
        )
        with m.If(pipeline.at(pour, 4)):
            m.d.sync += total.eq(self._sum(target, word, descends))

        whole = pipeline.step(
            "whole",
            lambda has, occupied, fresh: has & ~occupied & ~fresh,
            timed["has_source"],
            timed["occupied"],
            timed["fresh"],
        )
        summed = pipeline.at(pour, self.delay)
        m.d.comb += [
            write.addr.eq(pipeline.register("written", summing)),
            write.data.eq(total),
            write.en.eq(summed),
            self.o.eq(total),
            self.whole.eq(summed & pipeline.at(whole, self.delay)),
            self.closing.eq(summed & at("closing", self.delay)),
            self.ends_row.eq(pipeline.at(ends_row, self.delay)),
            self.note.eq(at("note", self.delay)),
        ]
        return m

    def _fresh_run(self, pipeline: Pipeline, timed: dict[str, Timed], parity: Value) -> Value:
        """In clock 3, the tally of the pour's new run, or nothing."""
        layout, left, right = self.dimensions.tally, timed["left"], timed["right"]
        bits = self.dimensions.x_bits
        length = pipeline.step("length", lambda first, end: (end - first)[:bits], left, right)
        both_ends = pipeline.step("both_ends", lambda first, end: (first + end - 1)[: bits + 1], left, right)
        twice_sum_x = pipeline.step("twice_sum_x", lambda a, b: a * b, length, both_ends)

        def tally(fresh: Value, first: Value, end: Value, area: Value, twice: Value) -> Value:
            sum_x = twice[1:][: layout["sum_x"].width]
            run = struct(layout, left=~first, right=end, height=0, area=area, sum_x=sum_x, depth=0, parity=0)
            return Mux(fresh, run, 0)

        run = pipeline.step("run", tally, timed["fresh"], left, right, length, twice_sum_x)
        return pipeline.at(run, 3) | (pipeline.at(timed["fresh"], 3) & parity) << layout["parity"].offset

    def _sum(self, target: data.View, source: data.View, descends: Value) -> data.View:
        """With `descends`, the source is seen from the row above the target's."""
        layout = self.dimensions.tally
        taller = Mux(
            source.height == self.dimensions.form.max_height + 1, source.height, source.height + descends
        )
        fields = {
            "left": Mux(target.left > source.left, target.left, source.left),
            "right": Mux(target.right > source.right, target.right, source.right),
            "height": Mux(target.height > source.height, target.height, taller),
            "area": target.area + source.area,
            "sum_x": target.sum_x + source.sum_x,
            "depth": target.depth + source.depth + Mux(descends, source.area, 0),
            "parity": target.parity,
        }
        return struct(layout, **{name: value[: layout[name].width] for name, value in fields.items()})
