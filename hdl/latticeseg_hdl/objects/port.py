"""The object finder as a core has it: beside the output port, with a FIFO of its own."""

from typing import Any

from amaranth import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.beats import BeatStream, in_frame
from latticeseg_hdl.lib.elastic import Skid, SlackQueue
from latticeseg_hdl.lib.pipeline import Pipeline
from latticeseg_hdl.lib.structs import struct
from latticeseg_hdl.objects.finder import ObjectFinder
from latticeseg_hdl.objects.layouts import RECORD_BEAT, RECORD_LAYOUT, Dimensions
from latticeseg_hdl.objects.records import records_delay
from latticeseg_hdl.video.output import fifo_depth

_CLOSING_DELAY = 33
"""The clocks of the FIFO and the finder, besides the empty row and the records' own pipeline."""
_BUSY_BEATS = 3
"""Even one run keeps the finder busy for as long as a row of this many beats."""


def closing_cycles(dimensions: Dimensions, beats: int) -> int:
    """The clocks from a frame's last labels to `finished`, if its last rows give the finder no work."""
    return max(beats, _BUSY_BEATS) + _CLOSING_DELAY + records_delay(dimensions)


class ObjectPort(wiring.Component):
    """`room` falls while `in_flight` more beats still fit. `finished` follows a frame's closing record.

    A record carries its class's entry of `numbers`. The other inputs hold until `finished`: `aborted` goes
    into the closing record, and the last row of an `endless` frame is only filling, so it is in no object.
    """

    def __init__(self, dimensions: Dimensions, in_flight: int) -> None:
        self.dimensions, self.in_flight = dimensions, in_flight
        super().__init__(
            {
                "i": In(BeatStream(dimensions.lanes, range(dimensions.classes))),
                "o": Out(stream.Signature(RECORD_BEAT)),
                "settings": In(dimensions.settings),
                "numbers": In(data.ArrayLayout(8, dimensions.classes)),
                "aborted": In(1),
                "endless": In(1),
                "room": Out(1),
                "finished": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, dimensions, tag = Pipeline(m), self.dimensions, self.i.tag
        depth = fifo_depth(self.in_flight)
        m.submodules.fifo = fifo = SlackQueue(dimensions.beat, depth, depth // 2, block_ram=True)
        m.submodules.skid = skid = Skid(dimensions.beat)
        m.submodules.finder = finder = ObjectFinder(
            dimensions.form,
            classes=dimensions.classes,
            lanes=dimensions.lanes,
            max_width=dimensions.max_width,
        )
        wiring.connect(m, fifo.o, skid.i)
        wiring.connect(m, skid.o, finder.i)
        wiring.connect(m, finder.o, wiring.flipped(self.o))

        beat = struct(
            dimensions.beat,
            labels=self.i.data,
            keep=Mux(self.endless & tag.bottom, 0, tag.keep),
            last=tag.last,
            bottom=tag.bottom,
            aborted=self.aborted,
        )
        label = RECORD_LAYOUT(finder.o.payload.data).label[: dimensions.code_bits]
        number = select((label == k for k in range(dimensions.classes)), self.numbers)
        m.d.comb += [
            fifo.push.eq(pipeline.register("push", in_frame(self.i), reset=True)),
            fifo.i.eq(pipeline.register("beat", beat)),
            finder.min_area.eq(self.settings.min_area),
            finder.report.eq(self.settings.report),
            RECORD_LAYOUT(self.o.payload.data).label.eq(Mux(finder.o.payload.last, 0, number)),
            self.room.eq(fifo.room),
            self.finished.eq(finder.finished),
        ]
        return m
