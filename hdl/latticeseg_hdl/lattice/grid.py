"""The grid of a shading field: how it lies in RAM, and the walk that finds the nodes around each beat."""

import dataclasses
from typing import Any, Self

import numpy as np
from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.shading import ROW_SHARE_BITS, Grid
from latticeseg.picture.shading import (
    GAIN_BITS,
    GROUND_FRACTION,
    LEAST_CELL,
    MOST_NODES,
    cell_of,
    grid_shape,
)
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.beats import BeatStream
from latticeseg_hdl.lib.loaded_ram import Content, LoadedRam
from latticeseg_hdl.lib.pipeline import Pipeline, Timed

LEAST_CELL_BITS = LEAST_CELL.bit_length() - 1


@dataclasses.dataclass(frozen=True)
class GridLimits:
    """The most that the field of any frame within a core's limits needs."""

    rows: int
    columns: int
    cell_bits: int
    words: int

    @classmethod
    def of(cls, geometry: Geometry) -> Self:
        shape = geometry.max_height, geometry.max_width
        rows, columns = (min(count, MOST_NODES // 2) for count in grid_shape(shape, LEAST_CELL))
        words = max(-(-min(rows, MOST_NODES // across) // 2) * 2 * across for across in range(2, columns + 1))
        return cls(rows, columns, cell_of(shape).bit_length() - 1, words)


def node(formats: Formats) -> data.StructLayout:
    return data.StructLayout({"gain": GAIN_BITS, "ground": formats.pixel_bits + GROUND_FRACTION})


def grid_settings(formats: Formats, limits: GridLimits) -> data.StructLayout:
    sizes = {name: range(getattr(limits, name) + 1) for name in ("columns", "rows", "cell_bits")}
    return data.StructLayout({**sizes, "level": formats.pixel_bits})


def grid_content(formats: Formats, limits: GridLimits, grid: Grid) -> Content:
    """Rows lie in pairs, whose nodes alternate. So the four around any pixel are in four banks."""
    nodes = grid.grounds << GAIN_BITS | grid.gains
    pairs = np.pad(nodes, [(0, len(nodes) % 2), (0, 0)], mode="edge").reshape(-1, 2, nodes.shape[1])
    return Content(node(formats).size, limits.words, tuple(pairs.transpose(0, 2, 1).ravel().tolist()))


class GridWalk(wiring.Component):
    """Finds the four nodes around each beat, `delay` clocks after it. `clear` comes before each frame.

    `nodes[side][parity]` are the left and right ones of the even and the odd row. The beat is `down` of the
    way from the row `odd_above` to the other, and `starts_cell` marks a cell's first beat in a line.
    `step` is the core's largest cell over this one.
    """

    delay = 4 + LoadedRam.delay + 1

    def __init__(self, formats: Formats, geometry: Geometry, content: Content, *, writable: bool) -> None:
        self.lanes, self.limits = geometry.lanes, GridLimits.of(geometry)
        self.content, self.writable = content, writable
        super().__init__(
            {
                "i": In(BeatStream(geometry.lanes, 0)),
                "clear": In(1),
                "settings": In(grid_settings(formats, self.limits)),
                "load": In(content.load),
                "nodes": Out(data.ArrayLayout(data.ArrayLayout(node(formats), 2), 2)),
                "odd_above": Out(1),
                "down": Out(min(ROW_SHARE_BITS, self.limits.cell_bits)),
                "starts_cell": Out(1),
                "step": Out(self.limits.cell_bits - LEAST_CELL_BITS + 1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, settings, bits = Pipeline(m), self.settings, self.limits.cell_bits
        m.submodules.ram = ram = LoadedRam(self.content, 4, writable=self.writable)
        m.d.comb += ram.load.eq(self.load)

        # Clock 0: the beat's place in its cell, as fractions that wrap at the cell's end.
        step = self.step
        m.d.sync += step.eq(Cat(settings.cell_bits == bits - n for n in range(len(step))))
        clear = pipeline.register("cleared", self.clear)
        across = Signal(bits - (self.lanes.bit_length() - 1), reset_less=True)
        down, within_row = Signal(bits, reset_less=True), Signal(reset_less=True)
        with m.If(clear):
            m.d.sync += [across.eq(0), down.eq(0), within_row.eq(0)]
        with m.Elif(self.i.valid & self.i.tag.last):
            m.d.sync += [across.eq(0), down.eq(down + step), within_row.eq(0)]
        with m.Elif(self.i.valid):
            m.d.sync += [across.eq(across + step), within_row.eq(1)]
        starts_row = pipeline.register("starts_row", self.i.valid & ~within_row)
        starts_cell = pipeline.register("starts_cell", self.i.valid & (across == 0))
        new_band = self.i.valid & ~within_row & ~self.i.tag.top & (down == 0)
        starts_band = pipeline.register("starts_band", new_band)

        # Clock 1: its cell. The walk stops at the last column and the last row.
        column, columns_left = (
            Signal.like(settings.columns, name=n, reset_less=True) for n in ("j", "to_go")
        )
        rows_left = Signal.like(settings.rows, name="rows_left", reset_less=True)
        last_column, last_row, odd = (Signal(name=n, reset_less=True) for n in ("last_j", "last_i", "odd"))
        bases = [Signal(range(self.content.depth // 2 + 1), name="base", reset_less=True) for _ in range(2)]
        with m.If(starts_row):
            m.d.sync += [
                column.eq(0),
                columns_left.eq(settings.columns),
                last_column.eq(settings.columns == 1),
            ]
        with m.Elif(starts_cell & ~last_column):
            m.d.sync += [column.eq(column + 1), columns_left.eq(columns_left - 1)]
            m.d.sync += last_column.eq(columns_left == 2)
        with m.If(clear):
            m.d.sync += [Cat(odd, *bases).eq(0), rows_left.eq(settings.rows), last_row.eq(settings.rows == 1)]
        with m.Elif(starts_band & ~last_row):
            m.d.sync += [odd.eq(~odd), rows_left.eq(rows_left - 1), last_row.eq(rows_left == 2)]
            for parity, base in enumerate(bases):
                with m.If(odd == parity):
                    m.d.sync += base.eq(base + settings.columns)

        # From clock 2: each row's left node and the next lie in its two banks, in either order.
        fetched, at_end = self.delay - 1, Timed(last_column, 2, name="last_column")
        for parity, base in enumerate(bases):
            place = pipeline.register("place", base + column)
            for bank, address in ((parity, (place + 1)[1:]), (parity + 2, place[1:])):
                m.d.comb += ram.addresses[bank].eq(pipeline.register("address", address))
            left = Timed(place[0], 3, name="left_bank")
            right = pipeline.step("right_bank", lambda left, at_end: left ^ ~at_end, left, at_end)
            for side, second in zip(self.nodes, (left, right), strict=True):
                word = Mux(pipeline.at(second, fetched), ram.words[parity + 2], ram.words[parity])
                m.d.comb += side[parity].eq(pipeline.register("node", word))

        share = Timed(down[-len(self.down) :], name="down")
        share = pipeline.step("share", lambda share, last: Mux(last, 0, share), share, Timed(last_row, 2))
        m.d.comb += [
            self.odd_above.eq(pipeline.at(Timed(odd, 2, name="odd"), self.delay)),
            self.down.eq(pipeline.at(share, self.delay)),
            self.starts_cell.eq(pipeline.at(Timed(starts_cell, 1, name="starts_cell"), self.delay)),
        ]
        return m
