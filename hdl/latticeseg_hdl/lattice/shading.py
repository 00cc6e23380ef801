"""The correction of uneven light, as in the fixed engine."""

import functools
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.shading import FINE_BITS, PRODUCT_FRACTION, ROW_SHARE_BITS
from latticeseg.picture.shading import GROUND_FRACTION
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.grid import LEAST_CELL_BITS, GridLimits, GridWalk, grid_settings
from latticeseg_hdl.lib.arithmetic import saturate, select
from latticeseg_hdl.lib.beats import BeatStream, pass_tags
from latticeseg_hdl.lib.loaded_ram import Content
from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed, tree_depth

_EVEN_OUT_DELAY = 6


def shading_delay(geometry: Geometry) -> int:
    down, across = 1 + tree_depth(ROW_SHARE_BITS + 1), 3 + tree_depth(geometry.lanes)
    return GridWalk.delay + down + across + _EVEN_OUT_DELAY


def between_rows(pipeline: Pipeline, even: Timed, odd: Timed, odd_above: Timed, share: Timed) -> Timed:
    """From the upper node toward the lower, with no multiplier: each bit of `share` weighs one of the two."""
    bits, width = len(share.delayed[0]), len(even.delayed[0]) + FINE_BITS

    def weighed(bit: int, even: Value, odd: Value, odd_above: Value, share: Value) -> Value:
        # The bits' weights fall short of one by the lowest, which goes to the upper node.
        return Mux(odd_above ^ Cat(0, share)[bit], odd, even)

    picks = (
        pipeline.pause("pick", functools.partial(weighed, bit), even, odd, odd_above, share)
        for bit in range(bits + 1)
    )
    parts = (Timed(pick.delayed[0].shift_left(max(n - 1, 0)), pick.time) for n, pick in enumerate(picks))
    total = pipeline.total("weighed", parts)
    return pipeline.wire("between", lambda total: total[bits - FINE_BITS :][:width], total)


def along_row(
    pipeline: Pipeline, sides: Sequence[Timed], starts_cell: Timed, valid: Timed, step: Timed, lanes: int
) -> list[Timed]:
    """Each lane's value between the left and the right, by adding a slope.

    Sums have the fraction bits of the largest cell, which is `step`, a power of two, times this one.
    """
    left, right = sides
    width, bits = len(left.delayed[0]), LEAST_CELL_BITS + len(step.delayed[0]) - 1
    rise = pipeline.pause("rise", lambda left, right: right - left, left, right)
    slope = pipeline.step("slope", _shifted, rise, step)

    first = Signal(width + bits, name="first_lane", reset_less=True)
    starts, moves, start, stride = (
        pipeline.at(each, slope.time) for each in (starts_cell, valid, left, slope)
    )
    with pipeline.m.If(moves):
        pipeline.m.d.sync += first.eq(
            Mux(starts, start.shift_left(bits), first + stride.shift_left(tree_depth(lanes)))
        )

    def further(bit: int, value: Value, slope: Value) -> Value:
        return (value + slope.shift_left(bit))[: len(first)]

    values = [Timed(first, slope.time + 1, name="lane")]
    for bit in range(tree_depth(lanes)):
        values += [pipeline.pause("lane", functools.partial(further, bit), value, slope) for value in values]
    return [pipeline.wire("field", lambda value: value[bits:], value) for value in values]


def _shifted(value: Value, one_hot: Value) -> Value:
    return select(one_hot, (value.shift_left(n) for n in range(len(one_hot))))


def even_out(pipeline: Pipeline, pixel: Timed, ground: Timed, gain: Timed, level: Timed, bits: int) -> Timed:
    """One channel under even light."""
    contrast = pipeline.step(
        "contrast",
        lambda pixel, ground: pixel.shift_left(GROUND_FRACTION + FINE_BITS) - ground,
        pixel,
        ground,
    )
    # Multipliers lie far from the adders, so each way has a clock for the journey.
    contrast = pipeline.pause("factor", lambda value: value, contrast)
    halves = pipeline.step("halves", lambda a, b: (a * b).shift_right(PRODUCT_FRACTION - 1), contrast, gain)
    halves = pipeline.pause("product", lambda value: value, halves)
    scaled = pipeline.step("scaled", lambda halves, level: (halves + Cat(1, level))[1:], halves, level)
    return pipeline.step("even", lambda value: Mux(value[-1], 0, saturate(value[:-1], bits)), scaled)


class EvenLight(wiring.Component):
    """Takes the shading field out of the pixels: (x - ground) × gain + level, bilinear between the nodes.

    `o` follows `i` by `shading_delay` clocks. `clear` comes at least two clocks before each frame.
    """

    def __init__(self, formats: Formats, geometry: Geometry, content: Content, *, writable: bool) -> None:
        self.formats, self.geometry = formats, geometry
        self.content, self.writable = content, writable
        pixels = BeatStream(geometry.lanes, layouts.pixel(formats))
        super().__init__(
            {
                "i": In(pixels),
                "o": Out(pixels),
                "clear": In(1),
                "settings": In(grid_settings(formats, GridLimits.of(geometry))),
                "load": In(content.load),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry, delay = self.formats, self.geometry, shading_delay(self.geometry)
        pipeline = Pipeline(m, compact=geometry.compact)
        m.submodules.walk = walk = GridWalk(formats, geometry, self.content, writable=self.writable)
        pass_tags(m, self.i, walk.i, 0)
        pass_tags(m, self.i, self.o, delay)
        m.d.comb += [walk.clear.eq(self.clear), walk.settings.eq(self.settings), walk.load.eq(self.load)]

        odd_above, down, starts_cell = (
            Timed(getattr(walk, name), walk.delay, name=name) for name in ("odd_above", "down", "starts_cell")
        )
        valid, step = Timed(self.i.valid, name="moves"), Steady(walk.step)

        def interpolate(field: str) -> list[Timed]:
            sides = [
                between_rows(
                    pipeline, Timed(even[field], walk.delay), Timed(odd[field], walk.delay), odd_above, down
                )
                for even, odd in walk.nodes
            ]
            return along_row(pipeline, sides, starts_cell, valid, step, geometry.lanes)

        level = Timed(self.settings.level, name="level")
        lanes = zip(self.i.data, interpolate("ground"), interpolate("gain"), self.o.data, strict=True)
        for lane, (pixel, ground, gain, results) in enumerate(lanes):
            # Each lane has a copy, which outruns the first beat.
            own_level = Steady(pipeline.at(level, lane + (not pipeline.compact)))
            for channel, result in zip(pixel, results, strict=True):
                found = even_out(
                    pipeline, Timed(channel, name="pixel"), ground, gain, own_level, formats.pixel_bits
                )
                m.d.comb += result.eq(pipeline.at(found, delay))
        return m
