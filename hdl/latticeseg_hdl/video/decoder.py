"""From a pixel format's words to channels: the twin of `latticeseg.picture.pixel_formats.decode`."""

from collections.abc import Iterator
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.picture.pixel_formats import (
    BYTE_ORDERS,
    CHROMA_FRACTION,
    CHROMA_WEIGHTS,
    NO_CHROMA,
    RGB565_FIELDS,
    WORD_BYTES,
)
from latticeseg_hdl.lib.arithmetic import saturate
from latticeseg_hdl.lib.beats import BeatStream, Tag, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed

_COLOUR_DELAY = 6
"""The clocks from a pair's Y, U and V to its colours."""


def decoder_delay(name: str, lanes: int, channels: int) -> int:
    """Only colour from YUV takes any time. With one lane, a pixel also waits for the other of its pair."""
    return _COLOUR_DELAY + (lanes == 1) if (name, channels) == ("yuv422", 3) else 0


class PixelDecoder(wiring.Component):
    """Takes a word of the pixel format in each lane, and gives its channels in the image's order."""

    def __init__(self, name: str, lanes: int, channels: int) -> None:
        self.name, self.lanes, self.channels = name, lanes, channels
        super().__init__(
            {
                "i": In(BeatStream(lanes, 8 * WORD_BYTES[name])),
                "o": Out(BeatStream(lanes, data.ArrayLayout(8, channels))),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        if not decoder_delay(self.name, self.lanes, self.channels):
            pass_tags(m, self.i, self.o, 0)
            m.d.comb += self.o.data.eq(Cat(self._rewired(word) for word in self.i.data))
            return m

        pipeline = Pipeline(m)
        beats, chromas = self._pair_in_time(m) if self.lanes == 1 else self._pair_in_beat(m)
        shifts = []
        for pair in chromas:
            u, v = (Timed(pipeline.register(name, each), 1) for name, each in zip("uv", pair, strict=True))
            shifts.append([self._shift(pipeline, u, v, *weights) for weights in CHROMA_WEIGHTS])
        for lane, pixel in enumerate(self.o.data):
            luma = Timed(beats.data[lane][:8], name="luma")
            for channel, shift in zip(pixel, shifts[lane // 2], strict=True):
                level = pipeline.step("level", lambda y, shift: y + shift, luma, shift)
                level = pipeline.step("clipped", lambda sum: Mux(sum[-1], 0, saturate(sum[:-1], 8)), level)
                m.d.comb += channel.eq(pipeline.at(level, _COLOUR_DELAY))
        pass_tags(m, beats, self.o, _COLOUR_DELAY)
        return m

    def _rewired(self, word: Value) -> Value:
        if self.name in BYTE_ORDERS:
            return Cat(word.word_select(byte, 8) for byte in BYTE_ORDERS[self.name])
        if self.name == "rgb565":
            return Cat(word[low:][:bits].replicate(2)[-8:] for low, bits in RGB565_FIELDS)
        return word[:8]

    def _pair_in_beat(self, m: Module) -> tuple[Any, list[tuple[Value, Value]]]:
        """The beats as they are, and the U and V of each pair of lanes."""
        i = self.i
        chromas = [word[8:] for word in i.data]
        v_before = Signal(8, init=NO_CHROMA)
        with m.If(i.valid):
            m.d.sync += v_before.eq(Mux(i.tag.last, NO_CHROMA, chromas[-1]))
        earlier = [v_before, *chromas[1::2]]
        return i, [
            (chromas[lane], Mux(i.tag.keep[lane + 1], chromas[lane + 1], earlier[lane // 2]))
            for lane in range(0, self.lanes, 2)
        ]

    def _pair_in_time(self, m: Module) -> tuple[Any, list[tuple[Value, Value]]]:
        """The beats a clock later, or once an even pixel's V has come, and their U and V."""
        i, chroma = self.i, self.i.data[0][8:]
        held = BeatStream(1, 8).create(path=("held",))
        tag = Signal(Tag(1), name="waiting_tag", reset_less=True)
        luma, u, v = (Signal(8, name=name, reset_less=True) for name in ("luma", "latest_u", "latest_v"))
        holding, lacks_v, within_row = Signal(), Signal(), Signal()
        m.d.sync += holding.eq(i.valid | lacks_v)
        with m.If(i.valid):
            m.d.sync += [tag.eq(i.tag), luma.eq(i.data[0][:8]), within_row.eq(~i.tag.last)]
            m.d.sync += lacks_v.eq(~lacks_v & ~i.tag.last)
            with m.If(lacks_v):
                m.d.sync += v.eq(chroma)
            with m.Else():
                m.d.sync += [u.eq(chroma), v.eq(Mux(within_row, v, NO_CHROMA))]
        m.d.comb += [held.valid.eq(holding & (i.valid | ~lacks_v)), held.tag.eq(tag), held.data.eq(luma)]
        return held, [(u, Mux(lacks_v, chroma, v))]

    def _shift(self, pipeline: Pipeline, u: Timed, v: Timed, of_u: int, of_v: int) -> Timed:
        """What the chroma adds to one channel. Shifts and sums, so that synthesis spends no multiplier."""

        def terms(chroma: Timed, weight: int) -> Iterator[Timed]:
            # A negative weight takes the chroma inverted, which is 255 less it.
            value = pipeline.at(chroma, 1) if weight > 0 else ~pipeline.at(chroma, 1)
            yield from (Timed(value.shift_left(bit), 1) for bit in range(8) if abs(weight) >> bit & 1)

        excess = sum(weight * (NO_CHROMA if weight > 0 else NO_CHROMA - 255) for weight in (of_u, of_v))
        rest = Steady(Const(2 ** (CHROMA_FRACTION - 1) - excess))
        total = pipeline.total("chroma", [*terms(u, of_u), *terms(v, of_v), rest])
        return pipeline.wire("shift", lambda sum: sum[CHROMA_FRACTION:][:9].as_signed(), total)
