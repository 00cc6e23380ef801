"""The Hopfield regulariser. The fixed engine's `hopfield` has the same steps, under the same names."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.hopfield import (
    LINK_FRACTION,
    NARROW_BAND_ROWS,
    NARROW_WIDTH,
    NEIGHBOURS,
    PHASES,
    PRESSURE_BITS,
    SizeTerm,
)
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.arithmetic import chosen, encode, largest, largest_delay, lookup, select
from latticeseg_hdl.lib.beats import BeatStream, ends_frame, in_frame, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, named
from latticeseg_hdl.lib.structs import fill, struct
from latticeseg_hdl.lib.window import Window

_MOVE_DELAY = 3
"""The clocks from reading the pressures to the new label."""
_PRESSURE_DELAY = 5
"""The clocks from a band's last label to its pressures."""
assert _MOVE_DELAY + _PRESSURE_DELAY <= NARROW_BAND_ROWS, "the loop must close within the shortest band"


def regularizer_rows(iterations: int) -> int:
    """The rows that a `Regularizer` swallows, which as many pad rows push out."""
    return len(PHASES) * iterations


def regularizer_delay(classes: int, iterations: int) -> int:
    """The clocks that a `Regularizer` takes, besides its rows."""
    return regularizer_rows(iterations) * (Window.delay + _rival_delay(classes) + _MOVE_DELAY)


def _rival_delay(classes: int) -> int:
    return 4 + largest_delay(classes)


def _labels(classes: int) -> data.StructLayout:
    return data.StructLayout({"own": range(classes), "original": range(classes)})


def _ones(bits: Value) -> Value:
    table = [n.bit_count() for n in range(16)]
    counts = [lookup(table, bits[first : first + 4]) for first in range(0, len(bits), 4)]
    return sum(counts[1:], counts[0])[: len(bits).bit_length()]


def rival(pipeline: Pipeline, own: Timed, around: Sequence[data.View], classes: int) -> tuple[Timed, Timed]:
    """The other label with most neighbours, the lowest on a tie, and the gain in neighbours."""

    def count(k: int) -> Timed:
        heard = pipeline.step("heard", Cat, *(Timed(cell.inside & (cell.labels.own == k)) for cell in around))
        return pipeline.step("count", _ones, heard)

    counts = [count(k) for k in range(classes)]
    holder = pipeline.wire("holder", lambda own, _: Cat(own == k for k in range(classes)), own, counts[0])
    votes = [
        pipeline.step("votes", lambda holder, count, k=k: Mux(holder[k], 0, count), holder, counts[k])
        for k in range(classes)
    ]
    wins = largest(pipeline, votes)
    most, held = chosen(pipeline, wins, votes), chosen(pipeline, holder, counts)
    return pipeline.step("rival", encode, wins), pipeline.step("gain", lambda a, b: a - b, most, held)


def may_move(gain: Value, own: Value, original: Value) -> Value:
    """A move shortens the boundary, or keeps its length and leaves the original label: nothing can cycle."""
    return ~gain[-1] & (gain.any() | (own == original))


class Pressures(wiring.Component):
    """Each label's pressure in band n, from the growth in bands 0 to n - 2.

    `o` belongs to the beat that `band_end` and `frame_end` describe. That beat's new labels come on
    `labels` three clocks later, with `counted` set.
    """

    def __init__(self, classes: int, term: SizeTerm, geometry: Geometry) -> None:
        self.classes, self.term, self.geometry = classes, term, geometry
        super().__init__(
            {
                "band_end": In(1),
                "frame_end": In(1),
                "counted": In(1),
                "labels": In(data.ArrayLayout(_labels(classes), geometry.lanes)),
                "o": Out(data.ArrayLayout(signed(PRESSURE_BITS), classes)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, term = Pipeline(m), self.term
        band_end = Timed(self.band_end, name="band_end", reset=True)
        frame_end = Timed(self.frame_end, name="frame_end", reset=True)
        ready = _MOVE_DELAY + _PRESSURE_DELAY

        for k, felt in enumerate(self.o):
            bits = self.geometry.count_bits + term.step.bit_length() + 1
            growth = Signal(signed(max(bits, term.shift + PRESSURE_BITS)), name=f"growth_{k}")
            latest = Signal(signed(PRESSURE_BITS), name=f"latest_{k}")
            change = self._change(pipeline, k, term.step)
            m.d.sync += growth.eq(Mux(pipeline.at(frame_end, ready - 2), 0, growth + change))
            with m.If(pipeline.at(band_end, ready - 1)):
                top, sign = growth[term.shift + PRESSURE_BITS - 1 :], growth[-1]
                limit = Cat((~sign).replicate(PRESSURE_BITS - 1), sign)
                m.d.sync += latest.eq(Mux(top.any() & ~top.all(), limit, growth[term.shift :]))
            with m.If(self.band_end):
                m.d.sync += felt.eq(Mux(self.frame_end, 0, latest))
        return m

    def _change(self, pipeline: Pipeline, k: int, step: int) -> Value:
        """`step` times the pixels that label k gains in a beat, three clocks after its labels."""

        def count(field: str) -> Value:
            found = Cat(self.counted & (lane[field] == k) for lane in self.labels)
            return _ones(pipeline.register(field, found, reset=True))

        pixels = pipeline.register("pixels", count("own") - count("original"), reset=True)
        # Shifts and sums, so that synthesis spends no multiplier.
        terms = [pixels.shift_left(bit) for bit in range(step.bit_length()) if step >> bit & 1]
        return pipeline.register("change", sum(terms[1:], terms[0]), reset=True)


class Phase(wiring.Component):
    """Updates the pixels of one row and column parity. It swallows one row."""

    def __init__(self, classes: int, term: SizeTerm, geometry: Geometry, parity: tuple[int, int]) -> None:
        self.classes, self.term, self.geometry = classes, term, geometry
        self.parity = parity
        beats = BeatStream(geometry.lanes, _labels(classes))
        super().__init__({"i": In(beats), "o": Out(beats)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, classes, lanes = Pipeline(m), self.classes, self.geometry.lanes
        # A window reads as zero outside the frame, and zero is a label: `inside` tells them apart.
        cell = data.StructLayout({"labels": _labels(classes), "inside": 1})
        m.submodules.window = window = Window(lanes, cell, self.geometry.line_beats)
        pass_tags(m, self.i, window.i, 0)
        m.d.comb += window.i.data.eq(Cat(struct(cell, labels=labels, inside=1) for labels in self.i.data))

        decided = _rival_delay(classes) + _MOVE_DELAY
        pass_tags(m, window, self.o, decided)
        turn, band_end = self._position(m, window)
        pressures = self._pressures(m, window, band_end)
        for lane, labels in enumerate(self.o.data):
            centre = window.rows[1][1 + lane]
            own, original = (Timed(centre.labels[name], name=name) for name in ("own", "original"))
            if lanes == 1 or lane % 2 == self.parity[1]:
                around = [window.rows[1 + dy][1 + lane + dx] for dy, dx in NEIGHBOURS]
                own = self._update(pipeline, own, original, around, turn & centre.inside, pressures)
            m.d.comb += fill(labels, own=pipeline.at(own, decided), original=pipeline.at(original, decided))
        return m

    def _position(self, m: Module, window: Window) -> tuple[Value, Value]:
        """Whether the window's beat has pixels of this phase, and whether it ends a band."""
        lanes = self.geometry.lanes
        next_row = Signal(range(NARROW_BAND_ROWS), reset_less=True)
        # Counted from the frame's own top, so that it rests on no earlier frame.
        row = named(m, "row", Mux(window.tag.top, 0, next_row))
        beat = Signal(range(NARROW_WIDTH // lanes))
        wide = Signal()
        with m.If(in_frame(window)):
            m.d.sync += [beat.eq(beat + 1), wide.eq(wide | beat.all())]
            with m.If(window.tag.last):
                m.d.sync += [beat.eq(0), wide.eq(0), next_row.eq(row + 1)]
        turn = row[0] == self.parity[0]
        if lanes == 1:
            turn &= beat[0] == self.parity[1]
        return turn, in_frame(window) & window.tag.last & (wide | row.all() | window.tag.bottom)

    def _pressures(self, m: Module, window: Window, band_end: Value) -> Sequence[Value]:
        if not self.term.step:
            return [0] * self.classes
        pipeline, time = Pipeline(m), _rival_delay(self.classes)
        m.submodules.pressures = pressures = Pressures(self.classes, self.term, self.geometry)
        m.d.comb += [
            pressures.band_end.eq(pipeline.at(Timed(band_end, name="band_end", reset=True), time)),
            pressures.frame_end.eq(
                pipeline.at(Timed(ends_frame(window), name="frame_end", reset=True), time)
            ),
            pressures.counted.eq(in_frame(self.o)),
            pressures.labels.eq(self.o.data),
        ]
        return list(pressures.o)

    def _update(
        self,
        pipeline: Pipeline,
        own: Timed,
        original: Timed,
        around: Sequence[data.View],
        turn: Value,
        pressures: Sequence[Value],
    ) -> Timed:
        classes = self.classes
        other, gain = rival(pipeline, own, around, classes)

        def pressure(label: Value, _: Value) -> Value:
            return select((label == k for k in range(classes)), pressures)

        def slack(gain: Value) -> Value:
            return gain.shift_left(LINK_FRACTION) - self.term.threshold

        def label(free: Value, slack: Value, resistance: Value, own: Value, other: Value) -> Value:
            return Mux(free & (slack > resistance), other, own)

        pulls = [pipeline.step("pressure", pressure, segment, other) for segment in (other, own)]
        resistance = pipeline.step("resistance", lambda a, b: a - b, *pulls)
        free = pipeline.step(
            "free", lambda turn, *rest: turn & may_move(*rest), Timed(turn, name="turn"), gain, own, original
        )
        return pipeline.step(
            "label", label, free, pipeline.step("slack", slack, gain), resistance, own, other
        )


class Regularizer(wiring.Component):
    """`iterations` of the network, on labels below `classes`. Its latency is in closed form above."""

    def __init__(self, classes: int, term: SizeTerm, geometry: Geometry, iterations: int) -> None:
        self.phases = [Phase(classes, term, geometry, parity) for parity in PHASES * iterations]
        beats = BeatStream(geometry.lanes, range(classes))
        super().__init__({"i": In(beats), "o": Out(beats)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        both = _labels(self.phases[0].classes)
        source, labels = self.i, Cat(struct(both, own=label, original=label) for label in self.i.data)
        for index, phase in enumerate(self.phases):
            m.submodules[f"phase_{index + 1}"] = phase
            pass_tags(m, source, phase.i, 0)
            m.d.comb += phase.i.data.eq(labels)
            source, labels = phase.o, phase.o.data
        pass_tags(m, source, self.o, 0)
        m.d.comb += self.o.data.eq(Cat(lane.own for lane in source.data))
        return m
