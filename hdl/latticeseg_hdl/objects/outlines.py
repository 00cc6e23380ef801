"""Follows the outlines of the unfinished pieces, to learn where each run's pixels should go.

From the right end of every run at the front, an outline leads back through the finished rows to the left
end of a run of the same piece. Two tables hold these arcs, one for each way. A stitch splices two arcs, or
closes one. Outlines of one label never cross, so a piece is whole when its outer outline closes.
"""

from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out

from latticeseg_hdl.lib.pipeline import Pipeline, Timed
from latticeseg_hdl.lib.ram import BLOCK_RAM, READ_DELAY, read
from latticeseg_hdl.lib.structs import fill, struct
from latticeseg_hdl.objects.layouts import Dimensions
from latticeseg_hdl.objects.stitches import MOVES, PAIR, moves_pixels, stitch_layout


def pour_layout(dimensions: Dimensions) -> data.StructLayout:
    """The tally in slot `source`, if it `has_source`, goes to slot `target`.

    It joins the tally there if that is `occupied`, or the new run from `left` to `right` if that is
    `fresh`. With neither, it is a whole piece or the `closing` record's nothing.
    """
    slot, x = range(dimensions.slots), dimensions.x_bits
    flags = dict.fromkeys(("has_source", "occupied", "fresh", "closing"), 1)
    return data.StructLayout(
        {"source": slot, "target": slot, "left": x, "right": x, "note": dimensions.note, **flags}
    )


class Outlines(wiring.Component):
    """Takes a stitch a clock, and gives a pour `delay` clocks later if it moves pixels."""

    delay = READ_DELAY + 3

    def __init__(self, dimensions: Dimensions) -> None:
        self.dimensions = dimensions
        super().__init__(
            {
                "stitch": In(1),
                "i": In(stitch_layout(dimensions)),
                "moves": In(MOVES),
                "pour": Out(1),
                "o": Out(pour_layout(dimensions)),
                "ends_row": Out(1),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        pipeline, i, slot = Pipeline(m), self.i, range(self.dimensions.slots)
        valid, pair = Timed(self.stitch, name="stitch", reset=True), Timed(i.pair, name="pair")
        tail, head, left, right = (
            Timed(pipeline.register(name, value), 1, name=name) for name, value in self._name_ends(m).items()
        )

        # The arc after the splice leads from the right end of `start` to the left end of `finish`.
        now = self.delay - 1
        start, finish = Signal(slot, reset_less=True), Signal(slot, reset_less=True)
        spliced = pipeline.at(valid, now)
        for name, end, far, key in (("tail", tail, start, finish), ("head", head, finish, start)):
            m.submodules[f"{name}s"] = table = memory.Memory(
                shape=len(far), depth=len(slot), init=[], attrs=BLOCK_RAM
            )
            write = table.write_port()
            m.d.comb += [write.addr.eq(key), write.data.eq(far), write.en.eq(spliced)]

            # A lower end is new, and so is its own far end. An upper end's is in the table, or on its way.
            known: Value = ~PAIR(pipeline.at(pair, 1))[name].upper
            value, word = pipeline.at(end, 1), read(m, table, pipeline.at(end, 1))
            for time in range(1, now):
                is_upper = PAIR(pipeline.at(pair, time))[name].upper
                passes = is_upper & spliced & (key == pipeline.at(end, time))
                if time < now - 1:
                    value = pipeline.register(f"{name}_value", Mux(passes, far, value))
                    known = pipeline.register(f"{name}_known", passes | known)
                else:
                    m.d.sync += far.eq(Mux(passes, far, Mux(known, value, word)))

        # Where a branch ends, its pixels go along the outline. Elsewhere the tail's own run goes on.
        done, source = PAIR(pipeline.at(pair, now)), pipeline.at(head, now)
        branch_ends = done.tail.upper & ~done.tail.other & done.head.upper
        pour = struct(
            self.o.shape(),
            source=source,
            target=Mux(branch_ends, start, pipeline.at(tail, now)),
            left=pipeline.at(left, now),
            right=pipeline.at(right, now),
            note=pipeline.at(Timed(i.note, name="note"), now),
            has_source=done.head.upper,
            occupied=done.tail.upper & ~(branch_ends & (start == source)),
            fresh=~done.tail.upper & ~done.closing,
            closing=done.closing,
        )
        m.d.comb += [
            self.pour.eq(pipeline.register("pours", spliced & moves_pixels(done), reset=True)),
            self.o.eq(pipeline.register("pour", pour)),
            self.ends_row.eq(
                pipeline.at(Timed(self.moves.ends_row, name="ends_row", reset=True), self.delay)
            ),
        ]
        return m

    def _name_ends(self, m: Module) -> dict[str, Value]:
        """The slots of the stitch's two runs, and the extent of the tail's if that is a lower run."""
        pair, moves, x = self.i.pair, self.moves, self.i.x
        upper, new_upper = self._count_runs(m, "upper", moves.upper_starts)
        lower, new_lower = self._count_runs(m, "lower", moves.lower_starts)
        run = data.StructLayout({"slot": len(lower), "left": len(x), "right": len(x)})
        left = Signal(len(x), reset_less=True)
        waiting_upper, waiting_lower = Signal(len(upper), reset_less=True), Signal(run, reset_less=True)
        with m.If(moves.lower_starts):
            m.d.sync += left.eq(x)
        with m.If(moves.upper_waits):
            m.d.sync += waiting_upper.eq(upper)
        with m.If(moves.lower_waits):
            m.d.sync += fill(waiting_lower, slot=lower, left=left, right=x)

        tail, head = pair.tail, pair.head
        return {
            "tail": Mux(
                tail.upper, Mux(tail.other, new_upper, upper), Mux(tail.other, waiting_lower.slot, lower)
            ),
            "head": Mux(head.upper, Mux(head.other, waiting_upper, upper), Mux(head.other, new_lower, lower)),
            "left": Mux(tail.other, waiting_lower.left, left),
            "right": Mux(tail.other, waiting_lower.right, x),
        }

    def _count_runs(self, m: Module, name: str, starts: Value) -> tuple[Signal, Signal]:
        """The slots of a row's latest run and of its next. Both rows count alike, a row apart."""
        slots = self.dimensions.slots
        latest, following = (
            Signal(range(slots), name=name, reset_less=True),
            Signal(range(slots), name=f"new_{name}"),
        )
        with m.If(starts):
            m.d.sync += [latest.eq(following), following.eq(Mux(following == slots - 1, 0, following + 1))]
        return latest, following
