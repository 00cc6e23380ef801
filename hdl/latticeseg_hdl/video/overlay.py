"""Tints the picture by its labels: the twin of `latticeseg.fixed.overlay`."""

from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.overlay import OPACITY_BITS
from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.video.formats import GBR

COLOUR = data.ArrayLayout(8, len(GBR))
"""As the output port has it."""


class Overlay(wiring.Component):
    """Keeps the top 8 bits of each of `pixels` until its label comes on `i`, at most `lag` beats later."""

    delay = LineBuffer.delay + 3

    def __init__(self, lanes: int, pixel: data.ArrayLayout, labels: int, lag: int) -> None:
        self.lanes, self.channels, self.lag = lanes, pixel.length, lag
        super().__init__(
            {
                "pixels": In(BeatStream(lanes, pixel)),
                "i": In(BeatStream(lanes, range(labels))),
                "colours": In(data.ArrayLayout(COLOUR.size, labels)),
                "opacities": In(data.ArrayLayout(OPACITY_BITS, labels)),
                "o": Out(BeatStream(lanes, COLOUR.size)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline = Pipeline(m)
        kept = data.ArrayLayout(data.ArrayLayout(8, self.channels), self.lanes)
        m.submodules.delay_lines = lines = LineBuffer(kept.size, self.lag)
        m.d.comb += [
            lines.i.eq(Cat(level[-8:] for pixel in self.pixels.data for level in pixel)),
            lines.push.eq(in_frame(self.pixels)),
            lines.pop.eq(in_frame(self.i)),
        ]
        pass_tags(m, self.i, self.o, self.delay)
        for label, picture, shown in zip(self.i.data, kept(lines.o), self.o.data, strict=True):
            picked = pipeline.register("picked", Cat(label == k for k in range(len(self.colours))))
            colour = COLOUR(pipeline.register("colour", select(picked, self.colours)))
            opacity = pipeline.register("opacity", select(picked, self.opacities))
            for n, channel in enumerate(GBR):
                blend = self._blend(pipeline, picture[channel % self.channels], colour[n], opacity)
                m.d.comb += COLOUR(shown)[n].eq(pipeline.at(blend, self.delay))
        return m

    def _blend(self, pipeline: Pipeline, level: Value, colour: Value, opacity: Value) -> Timed:
        """A half and two quarters, each of either the picture or the colour."""
        half, quarter, last_quarter = (
            Timed(pipeline.register("share", Mux(covers, colour, level)), LineBuffer.delay + 1, name="share")
            for covers in (opacity[1:].any(), opacity[0] | opacity[2], opacity[2])
        )
        quarters = pipeline.step("quarters", lambda a, b: (a + b)[1:], quarter, last_quarter)
        return pipeline.step("blend", lambda a, b: (a + b)[1:], half, quarters)
