"""Turns the tallies of whole pieces into records: the twin of `latticeseg.fixed.objects`."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.objects import LARGEST_AREA, RecordFlag
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, tree_depth
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.objects.layouts import RECORD_LAYOUT, Dimensions

_FACTOR_BITS = 17
"""The widest unsigned factor that the multipliers of the larger families all take."""


def packed_layout(dimensions: Dimensions) -> data.StructLayout:
    """A record without the bits that are constant or repeat a sign."""
    tally, form = dimensions.tally, dimensions.form
    row_bits = max(form.row_bits, form.max_height.bit_length())
    return data.StructLayout(
        {
            "label": dimensions.code_bits,
            "flags": len(RecordFlag),
            "left": dimensions.x_bits,
            "width": dimensions.x_bits,
            "height": range(form.max_height + 1),
            "top": signed(row_bits + 1),
            "area": RECORD_LAYOUT["area"].width,
            "sum_x": tally["sum_x"].width,
            "sum_y": signed(tally["area"].width + row_bits + 1),
        }
    )


def _places(dimensions: Dimensions) -> list[tuple[int, int]]:
    """The lowest bits of the parts of an area and a row that are multiplied."""
    return [
        (a, b)
        for a in range(0, dimensions.tally["area"].width, _FACTOR_BITS)
        for b in range(0, dimensions.form.row_bits, _FACTOR_BITS)
    ]


def records_delay(dimensions: Dimensions) -> int:
    return 3 + tree_depth(len(_places(dimensions)) + 1)


class Records(wiring.Component):
    """Gives the record of each piece that is large enough, and the closing record, `delay` clocks later.

    `i` must hold for two clocks.
    """

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        self.delay = records_delay(dimensions)
        super().__init__(
            {
                "whole": In(1),
                "closing": In(1),
                "ends_row": In(1),
                "i": In(dimensions.tally),
                "note": In(dimensions.note),
                "min_area": In(RECORD_LAYOUT["area"].width),
                "valid": Out(1),
                "o": Out(packed_layout(dimensions)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, i, form, layout = Pipeline(m), self.i, self.dimensions.form, self.o.shape()
        whole, closing = (
            Timed(self.whole, name="whole", reset=True),
            Timed(self.closing, name="closing", reset=True),
        )
        height, area = Timed(i.height, name="height"), Timed(i.area, name="area")
        left, right, sum_x, depth = (
            Timed(i[name], 1, name=name) for name in ("left", "right", "sum_x", "depth")
        )

        row = Signal(form.row_bits)
        with m.If(self.ends_row):
            m.d.sync += row.eq(Mux(self.closing, 0, row + 1))
        bottom = Timed(pipeline.register("bottom", row), 1, name="bottom")

        too_tall = pipeline.step("too_tall", lambda rows: rows == form.max_height + 1, height)
        shown = pipeline.step(
            "shown",
            lambda rows, tall: Mux(tall, form.max_height, rows)[: layout["height"].width],
            height,
            too_tall,
        )
        top = pipeline.step("top", lambda end, rows: end - rows, bottom, shown)
        width = pipeline.step("width", lambda first, end: (end - ~first)[: len(end)], left, right)
        sum_y = self._sum_y(pipeline, area, bottom, depth)

        bits = len(i.area)
        out_of_reach = pipeline.register("out_of_reach", self.min_area[bits:].any())
        least = pipeline.register("least", self.min_area[:bits])
        large = Timed(pipeline.register("large", pipeline.at(area, 1) >= least), 2, name="large")

        now = self.delay - 1
        closes, tall = pipeline.at(closing, now), pipeline.at(too_tall, now)
        sends = pipeline.at(whole, now) & (tall | (pipeline.at(large, now) & ~out_of_reach))
        count = Signal(form.count_bits)
        with m.If(self.valid):
            m.d.sync += count.eq(Mux(self.o.flags & RecordFlag.CLOSING, 0, count + 1))

        note = self.note.shape()(pipeline.at(Timed(self.note, name="note"), now))
        flags = {
            RecordFlag.CLOSING: closes,
            RecordFlag.ABORTED: closes & note.aborted,
            RecordFlag.TOO_TALL: tall,
        }
        record = struct(
            layout,
            label=Mux(closes, 0, ~note.code),
            flags=Cat(flags[flag] for flag in RecordFlag),
            left=Mux(closes, 0, ~pipeline.at(left, now)),
            width=Mux(closes, 0, pipeline.at(width, now)),
            height=pipeline.at(shown, now),
            top=self._fitted(pipeline.at(top, now), "top"),
            area=Mux(tall, LARGEST_AREA, Mux(closes, count, pipeline.at(area, now))),
            sum_x=Mux(tall, 0, pipeline.at(sum_x, now)),
            sum_y=Mux(tall, 0, self._fitted(pipeline.at(sum_y, now), "sum_y")),
        )
        m.d.comb += [
            self.valid.eq(pipeline.register("sends", sends | closes, reset=True)),
            self.o.eq(pipeline.register("record", record)),
        ]
        return m

    def _sum_y(self, pipeline: Pipeline, area: Timed, bottom: Timed, depth: Timed) -> Timed:
        """`area` × `bottom` - `depth`, from products that each fit one multiplier."""

        def part(a: int, b: int) -> Timed:
            product = pipeline.step(
                "product", lambda p, q: p[a:][:_FACTOR_BITS] * q[b:][:_FACTOR_BITS], area, bottom
            )
            return pipeline.wire("part", lambda value: value.shift_left(a + b), product)

        negated = pipeline.step("negated", lambda value: -value, depth)
        return pipeline.total("sum_y", [*(part(a, b) for a, b in _places(self.dimensions)), negated])

    def _fitted(self, value: Value, field: str) -> Value:
        """A signed value, cut or extended to the field's width."""
        bits = self.o.shape()[field].width
        return Cat(value, value[-1].replicate(bits))[:bits]
