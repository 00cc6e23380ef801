"""Counts a frame's beats and tags them."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.beats import Tag
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import fill


class Raster(wiring.Component):
    """`tag` describes the next beat and `step` moves on; `final` marks the last beat, pad rows included.

    `rewind` returns to the first beat. `size` must have been steady for a clock before it.

    With `line_scan`, a frame may be `endless`: its last row is the first to begin after `cut`, which comes
    in a clock with no `step`.
    """

    def __init__(self, geometry: Geometry, most_pad_rows: int, *, line_scan: bool = False) -> None:
        self.geometry, self.line_scan = geometry, line_scan
        super().__init__(
            {
                "size": In(layouts.size(geometry)),
                "pad_rows": In(range(most_pad_rows + 1)),
                "rewind": In(1),
                "step": In(1),
                **dict.fromkeys(["endless", "cut"] * line_scan, In(1)),
                "tag": Out(Tag(geometry.lanes)),
                "final": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, lanes, size = Pipeline(m), self.geometry.lanes, self.size
        lane_bits = lanes.bit_length() - 1
        last_pixel = (size.width - 1)[: len(size.width)]
        last_column = pipeline.register("last_column", last_pixel[lane_bits:])
        one_column = pipeline.register("one_column", size.width <= lanes)
        last_keep = pipeline.register("last_keep", Cat(last_pixel[:lane_bits] >= n for n in range(lanes)))

        # Each flag is worked out a beat ahead, so that no comparison lies behind `step`.
        columns_left = Signal(len(last_column), reset_less=True)
        rows_left = Signal(len(size.height), reset_less=True)
        pads_left = Signal(len(self.pad_rows), reset_less=True)
        top, bottom, pad, last, final_row = (
            Signal(name=name, reset_less=True) for name in ("top", "bottom", "pad", "last", "final_row")
        )

        with m.If(self.rewind | (self.step & last)):
            m.d.sync += [columns_left.eq(last_column), last.eq(one_column)]
        with m.Elif(self.step):
            m.d.sync += [columns_left.eq(columns_left - 1), last.eq(columns_left == 1)]

        def enter_row(is_bottom: Any) -> list[Any]:
            return [bottom.eq(is_bottom), final_row.eq(is_bottom & (self.pad_rows == 0))]

        only_row, next_is_bottom = size.height == 1, rows_left == 2
        if self.line_scan:
            within_row, ending = Signal(), Signal()
            m.d.sync += ending.eq((ending | self.cut) & ~self.rewind)
            with m.If(self.step):
                m.d.sync += within_row.eq(~last)
            only_row, next_is_bottom = only_row & ~self.endless, Mux(self.endless, ending, next_is_bottom)

        with m.If(self.rewind):
            m.d.sync += [top.eq(1), pad.eq(0), rows_left.eq(size.height), pads_left.eq(self.pad_rows)]
            m.d.sync += enter_row(only_row)
        with m.Elif(self.step & last):
            m.d.sync += [top.eq(0), rows_left.eq(rows_left - 1)]
            with m.If(bottom | pad):
                m.d.sync += [
                    pad.eq(1),
                    bottom.eq(0),
                    pads_left.eq(pads_left - 1),
                    final_row.eq(pads_left == 1),
                ]
            with m.Else():
                m.d.sync += enter_row(next_is_bottom)
        if self.line_scan:
            with m.Elif(self.cut & self.endless & ~pad & ~within_row):
                m.d.sync += enter_row(1)

        m.d.comb += [
            fill(
                self.tag,
                top=top,
                bottom=bottom,
                pad=pad,
                last=last,
                keep=last_keep | (~last).replicate(lanes),
            ),
            self.final.eq(final_row & last),
        ]
        return m
