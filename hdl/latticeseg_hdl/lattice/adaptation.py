"""The class means follow the light from frame to frame, as in the fixed engine."""

from typing import Any

from amaranth import Array, Cat, Module, Mux, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.adaptation import COMMON_BITS, NEARER, RUN, SHIFT_BITS
from latticeseg.fixed.formats import Formats
from latticeseg.lattice.model import MIN_CLASS_PIXELS
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.estimation import Divider
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.statistics import areas
from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.states import timed_state

_FETCH_CYCLES, _MEASURE_CYCLES, _STEP_CYCLES = 2, 4, 6


def adaptation(formats: Formats) -> data.StructLayout:
    return data.StructLayout(
        {"shift": SHIFT_BITS, "limit": formats.mean_bits, "frozen": formats.model_classes}
    )


def _divide_cycles(formats: Formats) -> int:
    return _FETCH_CYCLES + formats.mean_bits + 3


def adapt_cycles(formats: Formats) -> int:
    """How long `busy` lasts, whatever the statistics."""
    classes, channels = formats.model_classes, formats.channels
    distances = classes * (channels * _MEASURE_CYCLES + 1)
    return classes * (channels * (_divide_cycles(formats) + _STEP_CYCLES) + distances)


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
        bits, classes, channels = formats.mean_bits, formats.classes, formats.channels
        m.submodules.divider = divider = Divider(bits + 1, self.geometry.count_bits)
        means = [Signal.like(model.means, name="means") for model in self.model]
        targets = Array(Signal(bits, name="target") for _ in range(channels))
        k, other = (Signal(range(classes), name=name) for name in ("k", "other"))
        c, clock = Signal(range(channels), name="c"), Signal(range(_divide_cycles(formats)))
        distance, own, nearest = (Signal(bits + 2, name=name) for name in ("distance", "own", "nearest"))

        # These run freely, and each state waits for those that it needs.
        def fetched(name: str, rows: Any, index: Value = k) -> Signal:
            return pipeline.register(name, Array(Array(row)[c] for row in rows)[index])

        count = pipeline.register("count", Array(sums.count for sums in self.statistics)[k])
        area = pipeline.register("area", Array(self.areas[:classes])[k])
        samples = pipeline.total("samples", (Timed(sums.count) for sums in self.statistics)).delayed[0]
        total = fetched("total", (sums.sums for sums in self.statistics))
        mean, home = fetched("mean", means, other), fetched("home", (model.means for model in self.initial))
        gap = pipeline.register("gap", pipeline.register("wanted", targets[c]) - mean)
        apart = pipeline.register("apart", abs(gap)[:bits])
        near = pipeline.register("near", nearest >= sum([own] * NEARER))
        common = pipeline.register("common", count.shift_left(COMMON_BITS) >= samples)
        present = pipeline.register("present", (area >= count) & (count >= MIN_CLASS_PIXELS))
        moves = pipeline.register("moves", present & (near | common) & ~rule.frozen.bit_select(k, 1))
        nearly_one = Cat(rule.shift > n for n in range(2**SHIFT_BITS - 1))
        step = pipeline.register("step", (gap + Mux(gap[-1], 0, nearly_one)) >> rule.shift)
        moved = pipeline.register("moved", mean + step)
        low, high = pipeline.register("low", home - rule.limit), pipeline.register("high", home + rule.limit)
        held = pipeline.register("held", Mux(moved < low, low, Mux(moved > high, high, moved))[:bits])
        m.d.comb += [
            divider.start.eq(clock == _FETCH_CYCLES),
            divider.dividend.eq(total.shift_left(formats.mean_fraction_bits + 1)),
            divider.divisor.eq(count),
        ]

        def advance(index: Signal, length: int) -> Any:
            """Returns the block for when it starts over."""
            m.d.sync += index.eq(Mux(index == length - 1, 0, index + 1))
            return m.If(index == length - 1)

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.start):
                m.next = "divide"

            with timed_state(m, clock, "divide", _divide_cycles(formats)) as ending, m.If(ending):
                m.d.sync += [
                    targets[c].eq(divider.quotient[1:] + divider.quotient[0]),
                    other.eq(0),
                    nearest.eq(-1),
                ]
                with advance(c, channels):
                    m.next = "measure"

            with timed_state(m, clock, "measure", _MEASURE_CYCLES) as ending, m.If(ending):
                m.d.sync += distance.eq(distance + apart)
                with advance(c, channels):
                    m.next = "compare"

            with m.State("compare"):
                m.d.sync += distance.eq(0)
                with m.If(other == k):
                    m.d.sync += own.eq(distance)
                with m.Elif(distance < nearest):
                    m.d.sync += nearest.eq(distance)
                m.next = "measure"
                with advance(other, classes):
                    m.d.sync += other.eq(k)
                    m.next = "step"

            with timed_state(m, clock, "step", _STEP_CYCLES) as ending, m.If(ending):
                for n, row in enumerate(means):
                    with m.If(moves & (k == n)):
                        m.d.sync += Array(row)[c].eq(held)
                with advance(c, channels):
                    m.next = "divide"
                    with advance(k, classes):
                        m.next = "idle"

        m.d.comb += [self.busy.eq(~fsm.ongoing("idle")), self.model.eq(self.initial)]
        for row, initial, live in zip(means, self.initial, self.model, strict=True):
            m.d.comb += live.means.eq(row)
            with m.If(self.load):
                m.d.sync += row.eq(initial.means)
        return m
