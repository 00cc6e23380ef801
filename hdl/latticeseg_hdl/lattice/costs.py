"""Class costs (Eq. 6) and the start label (Eq. 8), step for step as in the fixed engine."""

from collections.abc import Iterator, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import (
    FAR_NATS,
    GAIN_BITS,
    NAT_FRACTION,
    NEAR_NATS,
    REJECT_BITS,
    Formats,
    far_nats,
)
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.stage import Costs
from latticeseg_hdl.lattice.table import ColourCosts
from latticeseg_hdl.lattice.terms import MultipliedTerms, TabledTerms, refresh_cycles, term_delay, unpacked
from latticeseg_hdl.lib.arithmetic import chosen, largest, largest_delay, saturate, widen
from latticeseg_hdl.lib.beats import BeatStream, in_frame, pass_tags
from latticeseg_hdl.lib.pipeline import Pipeline, Steady, Timed, tree_depth

_COST_LAG, _COMPACT_COST_LAG = 7, 2
"""Clocks from a pixel's start label to its costs. The first stage wants them after seven at the soonest."""


def start_delay(formats: Formats, geometry: Geometry) -> int:
    if formats.pricing == "colours":
        return ColourCosts.delay
    summed = term_delay(geometry) + (not geometry.compact) + tree_depth(formats.channels + 1)
    return (summed if formats.pricing == "gaussians" else 1) + largest_delay(formats.classes)


def cost_lag(formats: Formats, geometry: Geometry) -> int:
    if formats.pricing == "colours":
        return 0
    return _COMPACT_COST_LAG if geometry.compact else _COST_LAG


def cheapest(pipeline: Pipeline, totals: Sequence[Timed]) -> Timed:
    """A mask of the cheapest class, and of the lowest among equals."""
    return largest(pipeline, [pipeline.wire("inverse", lambda total: ~total, total) for total in totals])


def _exceeds(wide: Value, narrow: Value) -> Value:
    return wide[len(narrow) :].any() | (narrow < wide[: len(narrow)])


def evidence_limit(pipeline: Pipeline, totals: Sequence[Timed], bounds: Sequence[Timed]) -> Timed:
    """The most that a pixel may hold against a class. It is far from one whose total passes its bound."""
    far = [pipeline.step("far", _exceeds, total, bound) for total, bound in zip(totals, bounds, strict=True)]
    return pipeline.wire(
        "limit", lambda *far: Mux(Cat(far).all(), FAR_NATS << NAT_FRACTION, NEAR_NATS << NAT_FRACTION), *far
    )


def cost(
    pipeline: Pipeline, total: Timed, least: Timed, limit: Timed | None, gain: Timed, formats: Formats
) -> Timed:
    """A class's cost above the cheapest."""
    bits = formats.excess_bits
    above = pipeline.pause("above", lambda total, least: (total - least)[: len(total)], total, least)
    if limit is None:
        excess = pipeline.step("excess", lambda value: saturate(value, bits), above)
    else:
        excess = pipeline.step(
            "excess",
            lambda value, limit: Mux(_exceeds(value, limit), limit, value[:bits]),
            above,
            limit,
        )
    # With no logic of its own, this register can lie beside the multiplier.
    factor = pipeline.pause("factor", Value.cast, excess)
    halves = pipeline.step(
        "halves", lambda excess, gain: (excess * gain)[formats.gain_shift - 1 :], factor, gain
    )
    # Saturating first keeps the adder that rounds short.
    limited = pipeline.pause("limited", lambda value: saturate(value, formats.cost_bits + 1), halves)
    return pipeline.step("cost", lambda value: saturate(value[1:] + value[0], formats.cost_bits), limited)


def reject_total(pipeline: Pipeline, model: data.View, misfit: Value) -> Value:
    """What the class of `reject` costs everywhere. It settles before a frame's first pixel needs it."""
    offsets = [each.offset for each in model]
    while len(offsets) > 1:
        pairs = zip(offsets[::2], offsets[1::2], strict=False)
        wider = (pipeline.register("widest", Mux(a > b, a, b)) for a, b in pairs)
        offsets = [*wider, *offsets[len(offsets) & ~1 :]]
    return pipeline.register("flat", offsets[0] + misfit)


class ClassCosts(wiring.Component):
    """`start` is a mask of each pixel's cheapest class, `start_delay` clocks after the pixel.

    The totals are those of the Gaussians of `model`, and `flat` for `reject`; or else the pixel's channels.
    After a change of `model`, pulse `refresh` and send no pixels while `busy`.
    """

    def __init__(self, formats: Formats, geometry: Geometry) -> None:
        self.formats, self.geometry = formats, geometry
        lanes = geometry.lanes
        members = {
            "i": In(BeatStream(lanes, layouts.pixel(formats))),
            "start": Out(BeatStream(lanes, formats.classes)),
            "costs": Out(Costs(formats, lanes)),
            "gain": In(GAIN_BITS),
            "refresh": In(1),
            "busy": Out(1),
        }
        if formats.pricing == "gaussians":
            members["model"] = In(layouts.class_model(formats.modelled))
        if formats.reject:
            members["flat"] = In(REJECT_BITS + 1)
        super().__init__(members)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, geometry = self.formats, self.geometry
        started, lag = start_delay(formats, geometry), cost_lag(formats, geometry)
        pipeline = Pipeline(m, compact=geometry.compact)
        pass_tags(m, self.i, self.start, started)
        wanted = Timed(in_frame(self.start), name="wanted", reset=True)
        m.d.comb += self.costs.valid.eq(pipeline.at(wanted, lag))
        # Multipliers lie far apart, so copies of the gain are handed on while no frame runs: one for each
        # lane or, given the time that tables take to fill, for each multiplier.
        gain = Timed(self.gain, name="gain")
        gain_for_each = refresh_cycles(formats, geometry) and not pipeline.compact
        priced = self._gaussians(pipeline) if formats.pricing == "gaussians" else self._given(pipeline)

        for lane, ((totals, limit), start, costs) in enumerate(
            zip(priced, self.start.data, self.costs.data, strict=True)
        ):
            wins = cheapest(pipeline, totals)
            m.d.comb += start.eq(pipeline.at(wins, started))
            if formats.data_term:
                least = chosen(pipeline, wins, totals)
                for k, (total, result) in enumerate(zip(totals, costs, strict=True)):
                    copy = lane * len(totals) + k if gain_for_each else lane
                    own_gain = Steady(pipeline.at(gain, copy + (not pipeline.compact)))
                    found = cost(pipeline, total, least, limit, own_gain, formats)
                    m.d.comb += result.eq(pipeline.at(found, started + lag))
        return m

    def _given(self, pipeline: Pipeline) -> Iterator[tuple[list[Timed], Timed | None]]:
        """Each lane's totals, and the limit on its evidence. No pixel is far from every class."""
        limit = Steady(Const(NEAR_NATS << NAT_FRACTION)) if self.formats.robust else None
        for pixel in self.i.data:
            yield [Timed(pipeline.register("total", channel), 1, name="total") for channel in pixel], limit

    def _gaussians(self, pipeline: Pipeline) -> Iterator[tuple[list[Timed], Timed | None]]:
        m, formats, geometry = pipeline.m, self.formats, self.geometry
        unit = TabledTerms if geometry.tables else MultipliedTerms
        m.submodules.terms = terms = unit(formats.modelled, geometry)
        m.d.comb += [
            terms.pixels.eq(self.i.data),
            terms.model.eq(self.model),
            terms.refresh.eq(self.refresh),
            self.busy.eq(terms.busy),
        ]
        far, limited = far_nats(formats.channels) << NAT_FRACTION, formats.robust and formats.data_term
        bounds = [Steady(pipeline.register("bound", model.offset + far)) for model in self.model if limited]

        for lane_terms in terms.terms:
            totals = []
            for k, model in enumerate(self.model):
                packed = (Timed(channel[k], term_delay(geometry)) for channel in lane_terms)
                nats = (pipeline.pause("nats", unpacked, term) for term in packed)
                totals.append(pipeline.total("total", [*nats, Steady(model.offset)]))
            limit = evidence_limit(pipeline, totals, bounds) if limited else None
            if formats.reject:
                totals.append(Timed(widen(self.flat, len(totals[0].delayed[0])), totals[0].time, name="flat"))
            yield totals, limit
