"""The terms of Eq. 6, one for each lane, class and channel: multiplied out, or looked up."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import COARSE_BITS, TERM_SHIFT, Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed
from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read

_TERM_DELAY = 5


def channel_term(pipeline: Pipeline, level: Timed, mean: Timed, scale: Timed, formats: Formats) -> Timed:
    """(x - mean)² / 2σ², packed: a square, and above it a bit that says that it is coarse."""
    fraction = formats.mean_fraction_bits
    difference = pipeline.step(
        "difference", lambda level, mean: level.shift_left(fraction) - mean, level, mean
    )
    distance = pipeline.step("distance", lambda value: abs(value)[: formats.mean_bits], difference)
    scaled = pipeline.step("scaled", lambda a, b: (a * b)[formats.deviation_shift :], distance, scale)
    bits = formats.deviation_bits
    coarse = pipeline.wire("coarse", lambda value: value[bits:].any(), scaled)
    deviation = pipeline.step(
        "deviation", lambda value, coarse: Mux(coarse, value[COARSE_BITS:], value[:bits]), scaled, coarse
    )
    return pipeline.step(
        "term", lambda value, coarse: Cat((value * value)[TERM_SHIFT:], coarse), deviation, coarse
    )


def packed_term_bits(formats: Formats) -> int:
    return formats.square_bits + 1


def unpacked(term: Value) -> Value:
    """A packed term, in nats."""
    return Mux(term[-1], term[:-1].shift_left(2 * COARSE_BITS), term[:-1])


def term_delay(geometry: Geometry) -> int:
    return READ_DELAY if geometry.tables else _TERM_DELAY


def refresh_cycles(formats: Formats, geometry: Geometry) -> int:
    """How long `busy` lasts after a `refresh`."""
    if not geometry.tables or formats.pricing != "gaussians":
        return 0
    return formats.channels * formats.model_classes * _run_cycles(formats) + geometry.lanes


def _run_cycles(formats: Formats) -> int:
    """The clocks that fill the table of one class and channel."""
    return 2**formats.pixel_bits + _TERM_DELAY + 1


def _signature(formats: Formats, geometry: Geometry) -> dict[str, Any]:
    by_channel = data.ArrayLayout(
        data.ArrayLayout(packed_term_bits(formats), formats.classes), formats.channels
    )
    return {
        "pixels": In(data.ArrayLayout(layouts.pixel(formats), geometry.lanes)),
        "terms": Out(data.ArrayLayout(by_channel, geometry.lanes)),
        "model": In(layouts.class_model(formats)),
        "refresh": In(1),
        "busy": Out(1),
    }


class MultipliedTerms(wiring.Component):
    """Two multipliers for each term. A new model needs no `refresh`."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats, geometry
        super().__init__(_signature(formats, geometry))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline = Pipeline(m)
        for pixel, lane_terms in zip(self.pixels, self.terms, strict=True):
            for c, (level, terms) in enumerate(zip(pixel, lane_terms, strict=True)):
                for model, term in zip(self.model, terms, strict=True):
                    mean, scale = Steady(model.means[c]), Steady(model.scales[c])
                    found = channel_term(pipeline, Timed(level), mean, scale, self.formats)
                    m.d.comb += term.eq(pipeline.at(found, _TERM_DELAY))
        return m


class TabledTerms(wiring.Component):
    """A RAM for each lane and channel. After `refresh`, one `channel_term` fills them all."""

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats, geometry
        super().__init__(_signature(formats, geometry))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, geometry = Pipeline(m), self.formats, self.geometry
        term, level, targets = self._fill(m)

        for lane, (pixel, lane_terms) in enumerate(zip(self.pixels, self.terms, strict=True)):
            for c, (index, terms) in enumerate(zip(pixel, lane_terms, strict=True)):
                m.submodules[f"table_{lane}_{c}"] = table = memory.Memory(
                    shape=terms.shape().size, depth=2**formats.pixel_bits, init=[], attrs=BLOCK_RAM
                )
                write = table.write_port(granularity=packed_term_bits(formats))
                # A register for each lane keeps the shared write bus short.
                m.d.comb += [
                    write.addr.eq(pipeline.at(level, lane)),
                    write.data.eq(pipeline.at(term, lane).replicate(formats.classes)),
                    write.en.eq(pipeline.at(targets, lane).word_select(c, formats.classes)),
                    terms.eq(read(m, table, index, compact=geometry.compact)),
                ]
        return m

    def _fill(self, m: Module) -> tuple[Timed, Timed, Timed]:
        """A term, its level, and a mask of the channel and class that it belongs to."""
        pipeline, formats, geometry = Pipeline(m), self.formats, self.geometry
        filling = Signal()
        m.d.comb += self.busy.eq(
            filling | pipeline.at(Timed(filling, name="filling", reset=True), geometry.lanes)
        )
        targets = Signal(formats.channels * formats.classes)
        clock = Signal(range(_run_cycles(self.formats)))
        run_ends = pipeline.register("run_ends", clock == _run_cycles(self.formats) - 2, reset=True)
        with m.If(self.refresh):
            m.d.sync += [filling.eq(1), targets.eq(1), clock.eq(0)]
        with m.Elif(run_ends):
            m.d.sync += [filling.eq(~targets[-1]), targets.eq(targets << 1), clock.eq(0)]
        with m.Elif(filling):
            m.d.sync += clock.eq(clock + 1)

        def picked(field: str) -> Steady:
            values = (model[field][c] for c in range(formats.channels) for model in self.model)
            return Steady(pipeline.register(field, select(targets, values)))

        def level(lag: int) -> Value:
            return pipeline.register("level", (clock - lag)[: formats.pixel_bits])

        # A run's first clocks write stale terms to the top levels, which its last clocks put right.
        term = channel_term(pipeline, Timed(level(0)), picked("means"), picked("scales"), self.formats)
        return (
            Timed(pipeline.at(term, _TERM_DELAY), name="term"),
            Timed(level(_TERM_DELAY), name="level"),
            Timed(targets, name="targets"),
        )
