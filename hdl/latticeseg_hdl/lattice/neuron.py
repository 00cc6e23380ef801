"""The neurons of one pixel. The fixed engine's neuron has the same steps, in the same order."""

import dataclasses
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts
from latticeseg_hdl.lib.arithmetic import divide, encode, largest, largest_delay, square
from latticeseg_hdl.lib.pipeline import Pipeline, Timed, tree_depth
from latticeseg_hdl.lib.structs import fill, struct

Classes = Sequence[Timed]
"""One value for each class."""

# Summed in this order, the first three pairs are columns, which neighbouring lanes share.
_NEIGHBOURS = [(-1, -1), (1, -1), (-1, 1), (1, 1), (-1, 0), (1, 0), (0, -1), (0, 1)]

BALLOT_TIME = tree_depth(len(_NEIGHBOURS))
"""The clock at which a pixel needs its ballot, counted from its window."""


def neighbour_sums(pipeline: Pipeline, window: data.View, formats: Formats) -> Classes:
    """Each class's activation, summed over the neighbours. Those outside the image read as zero."""

    def heard(dy: int, dx: int, k: int) -> Timed:
        neighbour = window[1 + dy][1 + dx]
        if not formats.edges:
            return Timed(neighbour.activations[k])
        walled = window[1 + dy][1].edge & window[1][1 + dx].edge if dy and dx else 0
        return Timed(Mux(neighbour.edge | walled, 0, neighbour.activations[k]))

    return [
        pipeline.total("sum", (heard(dy, dx, k) for dy, dx in _NEIGHBOURS)) for k in range(formats.classes)
    ]


def with_votes(pipeline: Pipeline, sums: Classes, ballot: data.View) -> Classes:
    """The sums, with what is heard from outside the window."""
    apart = Timed(ballot.apart, BALLOT_TIME)
    return [
        pipeline.step("heard", lambda apart, near, far: Mux(apart, 0, near) + far, apart, *pair)
        for pair in zip(sums, each_class(ballot.votes, BALLOT_TIME), strict=True)
    ]


def _hearing(formats: Formats, voters: int) -> Formats:
    """With a support wide enough for the votes too, which may each be rounded up."""
    weight = formats.neighbours + voters + formats.classes / (2 * formats.one)
    while formats.neighbours < weight:
        formats = dataclasses.replace(formats, radius=formats.radius + 1)
    return formats


def support(pipeline: Pipeline, sums: Classes, formats: Formats) -> Classes:
    """Eq. 2, less what is the same for every class and with the common factor moved into the costs."""
    if formats.weights == "potts":
        return sums
    bits = formats.support_bits

    def running(values: Classes) -> Classes:
        if len(values) == 1:
            return values
        half = 1 << (tree_depth(len(values)) - 1)
        low, high = running(values[:half]), running(values[half:])
        return [
            *low,
            *(pipeline.step("running", lambda a, b: (a + b)[:bits], low[-1], value) for value in high),
        ]

    def pull(ordered: Classes) -> Classes:
        # Eq. 4 falls by |k - l|: a running sum of running sums weights each class by its distance.
        return [Timed(0, name="zero"), *running(running(ordered[:-1]))]

    return [
        pipeline.step("support", lambda below, above: (formats.support_max - below - above)[:bits], *pulls)
        for pulls in zip(pull(sums), pull(sums[::-1])[::-1], strict=True)
    ]


def score(pipeline: Pipeline, supports: Classes, costs: Classes, formats: Formats) -> Classes:
    """Eq. 9, raised to stay positive.

    A top bit marks the costs that are not saturated. The least is one of them, so no other class can win.
    """

    def of(support: Value, cost: Value) -> Value:
        fit = (~cost).shift_left(formats.cost_shift)
        return Cat((support.shift_left(formats.support_shift) + fit)[: formats.score_bits], ~cost.all())

    return [pipeline.step("score", of, *pair) for pair in zip(supports, costs, strict=True)]


def argmax(pipeline: Pipeline, values: Classes, tie_breaks: Classes) -> Timed:
    """The tie rule: the largest value, then the largest tie-break, then the lowest class."""
    return largest(
        pipeline, [pipeline.wire("key", Cat, *pair) for pair in zip(tie_breaks, values, strict=True)]
    )


def winner(pipeline: Pipeline, scores: Classes, activations: Classes) -> Timed:
    """A mask of the best class. A tie goes to the more active, so boundaries do not drift."""
    return argmax(pipeline, scores, activations)


def update(pipeline: Pipeline, activations: Classes, wins: Timed, delta: Value, formats: Formats) -> Classes:
    """Eq. 3, with its division rounded to nearest, or a clamp in its place."""
    bits = formats.activation_bits

    def stepped(activation: Value, won: Value) -> Value:
        up, down = activation + delta, activation - delta
        if formats.update == "clamp":
            up = Mux(up[bits - 1 :].any(), formats.one, up[:bits])
        return Mux(won, up, Mux(down[-1], 0, down[:bits]))

    raised = [
        pipeline.step("raised", stepped, *pair)
        for pair in zip(activations, _bits(pipeline, wins), strict=True)
    ]
    if formats.update == "clamp":
        return raised
    total = pipeline.total("total", raised)
    dividends = (
        pipeline.step("dividend", lambda value, total: value.shift_left(bits - 1) + total[1:], value, total)
        for value in raised
    )
    return [divide(pipeline, dividend, total, bits) for dividend in dividends]


def label(pipeline: Pipeline, activations: Classes, wins: Timed) -> Timed:
    """The most active class. A tie goes to the iteration's winner."""
    return pipeline.step("label", encode, argmax(pipeline, activations, _bits(pipeline, wins)))


def energy(pipeline: Pipeline, before: Classes, after: Classes) -> Timed:
    """Eq. 1."""
    moves = (
        pipeline.step("move", lambda a, b: abs(a - b)[: len(a)], *pair)
        for pair in zip(after, before, strict=True)
    )
    return pipeline.total("energy", (pipeline.step("square", square, move) for move in moves))


def each_class(values: data.View, time: int = 0, *, name: str = "activation") -> Classes:
    return [Timed(value, time, name=name) for value in values]


def _bits(pipeline: Pipeline, mask: Timed) -> Classes:
    return [Timed(bit, mask.time, name="won") for bit in pipeline.at(mask, mask.time)]


def cost_time(formats: Formats) -> int:
    """The clock at which a pixel needs its costs, counted from its window."""
    weighting = 2 * tree_depth(formats.classes - 1) + 1 if formats.weights == "paper" else 0
    return tree_depth(len(_NEIGHBOURS)) + weighting


def delay(formats: Formats, voters: int = 0) -> int:
    """The clocks from a window to its pixel's new state."""
    finish = 0 if formats.update == "clamp" else tree_depth(formats.classes) + 1 + formats.activation_bits
    return cost_time(formats) + bool(voters) + formats.data_term + largest_delay(formats.classes) + 1 + finish


class Neurons(wiring.Component):
    """Takes a `window` each clock and its `costs` at `cost_time`; `o` follows at `delay`.

    With `voters` it takes a `ballot` at `BALLOT_TIME`, and no costs.
    """

    def __init__(self, formats: Formats, voters: int = 0) -> None:
        self.formats, self.voters = formats, voters
        super().__init__(
            {
                "window": In(data.ArrayLayout(data.ArrayLayout(layouts.state(formats), 3), 3)),
                "costs": In(layouts.costs(formats)),
                **({"ballot": In(layouts.ballot(formats, voters))} if voters else {}),
                "delta": In(formats.activation_bits),
                "o": Out(layouts.outcome(formats)),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, formats, centre = Pipeline(m), self.formats, self.window[1][1]
        before = each_class(centre.activations)

        sums = neighbour_sums(pipeline, self.window, formats)
        if self.voters:
            sums, formats = with_votes(pipeline, sums, self.ballot), _hearing(formats, self.voters)
        scores = support(pipeline, sums, formats)
        if formats.data_term:
            scores = score(pipeline, scores, each_class(self.costs, cost_time(formats), name="cost"), formats)
        wins = winner(pipeline, scores, before)
        after = update(pipeline, before, wins, self.delta, formats)
        if self.voters:
            frozen = Timed(self.ballot.frozen, BALLOT_TIME, name="frozen")
            after = [pipeline.wire("after", Mux, frozen, *pair) for pair in zip(before, after, strict=True)]

        def done(*results: Timed) -> Value:
            return Cat(pipeline.at(result, delay(formats, self.voters)) for result in results)

        edge = Timed(centre.edge, name="edge")
        state = struct(layouts.state(formats), activations=done(*after), edge=done(edge))
        m.d.comb += fill(self.o, state=state, before=done(*before), wins=done(wins))
        return m
