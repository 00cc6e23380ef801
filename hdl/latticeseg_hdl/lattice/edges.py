"""The on-chip edge detector."""

from typing import Any

from amaranth import Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.beats import BeatStream, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.window import Window

_SOBEL_DELAY = 6


def cell(formats: Formats) -> data.StructLayout:
    """What the detector's window holds of a pixel."""
    return data.StructLayout({"brightness": formats.brightness_bits, "start": formats.classes, "present": 1})


class EdgeDetector(wiring.Component):
    """Sets `edge` where |gx| + |gy| of the summed channels reaches `threshold`; the rim has no edges.

    `pixels` come `lead` clocks before their start masks on `i`, which pass through to `o`.
    """

    delay = Window.delay + _SOBEL_DELAY

    def __init__(self, formats: Formats, geometry: Geometry, lead: int) -> None:
        self.formats, self.geometry = formats, geometry
        self.lead = lead
        lanes, classes = geometry.lanes, formats.classes
        super().__init__(
            {
                "pixels": In(data.ArrayLayout(layouts.pixel(formats), lanes)),
                "i": In(BeatStream(lanes, classes)),
                "o": Out(BeatStream(lanes, classes)),
                "edges": Out(lanes),
                "threshold": In(formats.gradient_bits),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, geometry = Pipeline(m), self.formats, self.geometry
        m.submodules.window = window = Window(geometry.lanes, cell(formats), geometry.line_beats)
        pass_tags(m, self.i, window.i, 0)
        pass_tags(m, window, self.o, _SOBEL_DELAY)

        for lane, (pixel, entry) in enumerate(zip(self.pixels, window.i.data, strict=True)):
            brightness = pipeline.total("brightness", (Timed(level, name="level") for level in pixel))
            near = [[row[lane + dx] for dx in range(3)] for row in window.rows]
            m.d.comb += [
                entry.brightness.eq(pipeline.at(brightness, self.lead)),
                entry.start.eq(self.i.data[lane]),
                entry.present.eq(1),
                self.o.data[lane].eq(pipeline.at(Timed(near[1][1].start, name="start"), _SOBEL_DELAY)),
                self.edges[lane].eq(pipeline.at(self._is_edge(pipeline, near), _SOBEL_DELAY)),
            ]
        return m

    def _is_edge(self, pipeline: Pipeline, near: list[list[data.View]]) -> Timed:
        def smoothed(a: data.View, b: data.View, c: data.View) -> Timed:
            parts = (a.brightness, c.brightness, b.brightness.shift_left(1))
            return pipeline.total("smoothed", (Timed(part, name="brightness") for part in parts))

        def steepness(lines: Any) -> Timed:
            slope = pipeline.step("slope", lambda a, b: a - b, smoothed(*lines[2]), smoothed(*lines[0]))
            return pipeline.step("steepness", abs, slope)

        gradient = pipeline.total("gradient", [steepness(near), steepness(list(zip(*near, strict=True)))])
        inside = Timed(near[0][0].present & near[2][2].present, name="inside")
        return pipeline.step(
            "edge", lambda gradient, inside: inside & (gradient >= self.threshold), gradient, inside
        )
