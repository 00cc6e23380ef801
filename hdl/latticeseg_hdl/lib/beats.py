"""The stream inside a core. It never stalls: a beat is taken in every clock in which it is valid."""

from typing import Any

from amaranth import Module, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import Out

from latticeseg_hdl.lib.pipeline import Pipeline, Timed


class Tag(data.StructLayout):
    """Where a beat lies in its frame.

    `top` and `bottom` mark the first and last row, `last` a row's last beat, and `keep` the lanes
    that lie within the row. `pad` marks the rows sent after the frame to push it out of the windows,
    one for each window ahead; their data means nothing.
    """

    def __init__(self, lanes: int) -> None:
        super().__init__({"top": 1, "bottom": 1, "pad": 1, "last": 1, "keep": lanes})


class BeatStream(wiring.Signature):
    """`data` holds one `shape` for each lane, the leftmost pixel first."""

    def __init__(self, lanes: int, shape: Any) -> None:
        super().__init__(
            {"valid": Out(1), "tag": Out(Tag(lanes)), "data": Out(data.ArrayLayout(shape, lanes))}
        )


def in_frame(beats: Any) -> Value:
    """Whether this clock has a beat of the frame itself."""
    return beats.valid & ~beats.tag.pad


def ends_frame(beats: Any) -> Value:
    return beats.valid & beats.tag.bottom & beats.tag.last


def pass_tags(m: Module, source: Any, sink: Any, delay: int) -> None:
    """Drive the `valid` and `tag` of `sink` from those of `source`, `delay` clocks later."""
    pipeline = Pipeline(m)
    m.d.comb += [
        sink.valid.eq(pipeline.at(Timed(source.valid, name="valid", reset=True), delay)),
        sink.tag.eq(pipeline.at(Timed(source.tag, name="tag"), delay)),
    ]
