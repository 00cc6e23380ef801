"""Pairs up the ends of the runs of two rows, as the outlines of their pieces join them.

Take one label, and go along the two rows. Its runs' ends come in pairs, and an outline passes from one of
a pair to the other. Each pair has a tail (a lower run's right end or an upper run's left) and a head (a
lower run's left end or an upper run's right):

    tail    head      ▀▀▀ upper, ▄▄▄ lower
    upper   lower     ▀██    the left side goes on
    lower   upper     ██▀    the right side goes on
    lower   lower     ▄▄▄    a piece begins, or forks: █▀█
    upper   upper     ▀▀▀    a branch ends, or two meet: █▄█

Only the two labels at the present column can have an end that waits for its pair: the upper one a tail,
and the lower one a head. So nothing is kept for each label, and different labels may cross.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.arithmetic import select
from latticeseg_hdl.lib.pipeline import named
from latticeseg_hdl.lib.structs import fill, struct
from latticeseg_hdl.objects.corners import lowest
from latticeseg_hdl.objects.layouts import ENDS, Dimensions

END = data.StructLayout({"upper": 1, "other": 1})
"""Whose end: the row's latest run's, or with `other`, a left end that is new or a right end that waited."""

PAIR = data.StructLayout({"tail": END, "head": END, "closing": 1})
"""With `closing` it is no pair, but the turn of the closing record."""

MOVES = data.StructLayout(
    {"upper_starts": 1, "lower_starts": 1, "upper_waits": 1, "lower_waits": 1, "ends_row": 1}
)
"""What happens after a corner's last pair: a new run starts, or the latest run's right end begins to wait."""


def stitch_layout(dimensions: Dimensions) -> data.StructLayout:
    return data.StructLayout({"pair": PAIR, "x": dimensions.x_bits, "note": dimensions.note})


def moves_pixels(pair: data.View) -> Value:
    """A run's tally belongs to its right end, so only a left side leaves the tallies alone."""
    return ~pair.tail.upper | pair.head.upper


class Stitches(wiring.Component):
    """Gives a pair in each clock with `room`, but never two in a row that move pixels.

    A run has two ends as the lower and two as the upper, so it costs from two to four clocks. A corner
    with no pair takes a clock too, but only in the pause after the pair before it.
    """

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        super().__init__(
            {
                "i": In(stream.Signature(dimensions.corner)),
                "room": In(1),
                "valid": Out(1),
                "o": Out(stitch_layout(dimensions)),
                "moves": Out(MOVES),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        due = Signal(3)
        pairs = Signal(data.ArrayLayout(PAIR, len(due)), reset_less=True)
        heavy = Signal(len(due), reset_less=True)
        moves = Signal(MOVES)
        x = Signal.like(self.o.x, name="x", reset_less=True)
        note = Signal(self.dimensions.note, reset_less=True)
        stitch = Signal.like(self.o, name="stitch", reset_less=True)
        pausing = Signal()

        first = named(m, "first", lowest(due))
        is_heavy = named(m, "is_heavy", (first & heavy).any())
        goes = named(m, "goes", self.room & ~(pausing & is_heavy))
        m.d.comb += [self.i.ready.eq(goes & (due == first)), self.o.eq(stitch)]
        m.d.sync += [
            self.valid.eq(goes & due.any()),
            pausing.eq(goes & is_heavy),
            fill(stitch, pair=select(first, pairs), x=x, note=note),
            self.moves.eq(Mux(self.i.ready, moves, 0)),
        ]
        with m.If(goes):
            m.d.sync += due.eq(due & ~first)

        valid, seen = self._compare(m)
        found, new_pairs, new_moves = self._pair_up(m, valid & self.i.ready, seen)
        with m.If(self.i.ready):
            m.d.sync += [
                due.eq(Mux(valid, found, 0)),
                pairs.eq(Cat(new_pairs)),
                heavy.eq(Cat(moves_pixels(pair) for pair in new_pairs)),
                moves.eq(Mux(valid, new_moves, 0)),
                x.eq(seen.x),
                fill(note, code=seen.code, aborted=seen.ends.aborted),
            ]
        return m

    def _compare(self, m: Module) -> tuple[Signal, data.View]:
        """A clock later, which of the four pixels round a corner are in runs, and which are alike.

        They are `a` and `b` in the upper row, over `c` and `d`.
        """
        corner, valid = self.i.payload, Signal(name="compared")
        a, c = Signal.like(corner.upper, name="a"), Signal.like(corner.lower, name="c")
        pixels = {"a": a, "b": corner.upper, "c": c, "d": corner.lower}
        facts = {name: code.any() for name, code in pixels.items()}
        facts |= {p + q: pixels[p] == pixels[q] for p in pixels for q in pixels if p < q}
        layout = data.StructLayout(
            dict.fromkeys(facts, 1) | {"x": len(corner.x), "code": len(a), "ends": ENDS}
        )
        seen = Signal(layout, reset_less=True)
        with m.If(self.i.ready):
            m.d.sync += [valid.eq(self.i.valid), fill(seen, **facts, x=corner.x, code=a, ends=corner.ends)]
        with m.If(self.i.ready & self.i.valid):
            m.d.sync += [a.eq(corner.upper), c.eq(corner.lower)]
        return valid, seen

    def _pair_up(self, m: Module, taken: Value, seen: data.View) -> tuple[Value, list[data.View], data.View]:
        """Which pairs a corner completes, of `a`'s label, of `c`'s, and of two new runs; those; its moves."""
        diagonal = self.dimensions.diagonal
        a_meets_d = named(m, "a_meets_d", seen.ad & (seen.ab | seen.cd | diagonal))
        c_meets_b = named(m, "c_meets_b", seen.bc & (seen.ab | seen.cd | diagonal))
        both_change = ~seen.ab & ~seen.cd
        moves = struct(
            MOVES,
            upper_starts=seen.b & ~seen.ab,
            lower_starts=seen.d & ~seen.cd,
            upper_waits=a_meets_d & ~seen.ab,
            lower_waits=c_meets_b & ~seen.cd,
            ends_row=seen.ends.row,
        )

        # Whether the waiting tail and head are right ends. If not, they are the latest runs' left ends.
        tail_waited, head_waited = Signal(reset_less=True), Signal(reset_less=True)
        with m.If(taken & (moves.lower_waits | ~seen.ab)):
            m.d.sync += tail_waited.eq(moves.lower_waits)
        with m.If(taken & (moves.upper_waits | ~seen.cd)):
            m.d.sync += head_waited.eq(moves.upper_waits)

        def pair(tail: tuple[Any, Any], head: tuple[Any, Any], closing: Any = 0) -> data.View:
            ends = {"tail": tail, "head": head}
            structs = {name: struct(END, upper=upper, other=other) for name, (upper, other) in ends.items()}
            return struct(PAIR, **structs, closing=closing)

        closing = seen.ends.frame
        found = Cat(
            seen.a & ~seen.ac & (~seen.ab | seen.ad),
            seen.c & Mux(seen.ac, both_change, ~seen.cd | seen.bc),
            (seen.b & seen.bd & both_change) | closing,
        )
        pairs = [
            pair((~tail_waited, tail_waited), (~a_meets_d, a_meets_d)),
            pair((c_meets_b, c_meets_b), (seen.ac | head_waited, ~seen.ac & head_waited)),
            pair((~closing, 1), (0, 1), closing),
        ]
        return found, pairs, moves
