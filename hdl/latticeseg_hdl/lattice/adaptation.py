"""The class means follow the light from frame to frame, as in the fixed engine."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.adaptation import RUN, SHIFT_BITS
from latticeseg.fixed.formats import Formats
from latticeseg.lattice.model import MIN_CLASS_PIXELS
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.estimation import Divider
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.statistics import areas
from latticeseg_hdl.lib.pipeline import Pipeline

_FETCH_CYCLES, _STEP_CYCLES = 2, 5


def adaptation(formats: Formats) -> data.StructLayout:
    return data.StructLayout(
        {"shift": SHIFT_BITS, "limit": formats.mean_bits, "frozen": formats.model_classes}
    )


def _turn_cycles(formats: Formats) -> int:
    """The clocks that one mean takes."""
    return _FETCH_CYCLES + formats.mean_bits + 2 + _STEP_CYCLES + 1


def adapt_cycles(formats: Formats) -> int:
    """How long `busy` lasts, whatever the statistics."""
    return formats.model_classes * formats.channels * _turn_cycles(formats)


def in_runs(m: Module, starts: Any) -> Value:
    """The masks of a stream of start labels, left only at pixels that end a run of `RUN` equal ones."""
    before = Signal(data.ArrayLayout(len(starts.data[0]), RUN - 1))
    masks = [*before, *starts.data]
    with m.If(starts.valid):
        m.d.sync += before.eq(Mux(starts.tag.last, 0, Cat(masks[1 - RUN :])))
    runs = (masks[lane : lane + RUN] for lane in range(len(starts.data)))
    return Cat(Cat(bits).all() for run in runs for bits in zip(*run, strict=True))


class Adapter(wiring.Component):
    """`model` is `initial` with live means. `load` resets those, and `start` moves them to `statistics`."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats.modelled, geometry
        super().__init__(
            {
                "initial": In(layouts.class_model(self.formats)),
                "load": In(1),
                "statistics": In(layouts.statistics(self.formats, geometry)),
                "areas": In(areas(formats, geometry)),
                "rule": In(adaptation(formats)),
                "start": In(1),
                "busy": Out(1),
                "model": Out(layouts.class_model(self.formats)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, rule = Pipeline(m), self.formats, self.rule
        bits, turn = formats.mean_bits, _turn_cycles(formats)
        m.submodules.divider = divider = Divider(bits + 1, self.geometry.count_bits)
        means = [Signal.like(model.means, name="means") for model in self.model]
        k, c = Signal(range(formats.classes), name="k"), Signal(range(formats.channels), name="c")
        clock = Signal(range(turn))

        def fetched(name: str, rows: Any) -> Signal:
            return pipeline.register(name, Array(Array(row)[c] for row in rows)[k])

        count = pipeline.register("count", Array(sums.count for sums in self.statistics)[k])
        area = pipeline.register("area", Array(self.areas[: formats.classes])[k])
        total = fetched("total", (sums.sums for sums in self.statistics))
        mean, home = fetched("mean", means), fetched("home", (model.means for model in self.initial))
        moves = pipeline.register(
            "moves", (count >= MIN_CLASS_PIXELS) & (area >= count) & ~rule.frozen.bit_select(k, 1)
        )
        m.d.comb += [
            divider.start.eq(clock == _FETCH_CYCLES),
            divider.dividend.eq(total.shift_left(formats.mean_fraction_bits + 1)),
            divider.divisor.eq(count),
        ]

        # The quotient is right for one clock, and takes `_STEP_CYCLES` through these.
        target = pipeline.register("target", (divider.quotient[1:] + divider.quotient[0])[:bits])
        gap = pipeline.register("gap", target - mean)
        nearly_one = Cat(rule.shift > n for n in range(2**SHIFT_BITS - 1))
        step = pipeline.register("step", (gap + Mux(gap[-1], 0, nearly_one)) >> rule.shift)
        moved = pipeline.register("moved", mean + step)
        low, high = pipeline.register("low", home - rule.limit), pipeline.register("high", home + rule.limit)
        held = pipeline.register("held", Mux(moved < low, low, Mux(moved > high, high, moved))[:bits])

        with m.If(self.start):
            m.d.sync += self.busy.eq(1)
        with m.If(self.busy):
            m.d.sync += clock.eq(clock + 1)
        with m.If(pipeline.register("turn_ends", clock == turn - 2, reset=True)):
            for n, own in enumerate(means):
                with m.If(moves & (k == n)):
                    m.d.sync += Array(own)[c].eq(held)
            m.d.sync += [clock.eq(0), c.eq(c + 1)]
            with m.If(c == formats.channels - 1):
                m.d.sync += [c.eq(0), k.eq(k + 1)]
                with m.If(k == formats.classes - 1):
                    m.d.sync += [k.eq(0), self.busy.eq(0)]

        m.d.comb += self.model.eq(self.initial)
        for own, initial, live in zip(means, self.initial, self.model, strict=True):
            m.d.comb += live.means.eq(own)
            with m.If(self.load):
                m.d.sync += own.eq(initial.means)
        return m
