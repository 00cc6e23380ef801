"""What a stage's neurons hear beside the activations. It waits in a queue while the window fills."""

import operator
from typing import Any

from amaranth import Cat, Module
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from latticeseg.fixed.formats import Formats
from latticeseg_hdl.lattice import layouts, neuron, packing
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lib.line_buffer import LineBuffer
from latticeseg_hdl.lib.pipeline import Pipeline, Timed


class Entries(wiring.Signature):
    """An entry for each pixel of a frame's beats, in order. They run apart from the states."""

    def __init__(self, shape: Any, lanes: int) -> None:
        super().__init__({"valid": Out(1), "data": Out(data.ArrayLayout(shape, lanes))})


class EntryQueue(wiring.Component):
    """A beat's entries are on `due` when the neurons need them, after `wanted`. `o` feeds the next queue.

    The entries are ballots if the geometry has voters, and else costs, which it may keep and hand on
    `packed`. If it `packs` them, `i` has them plain.
    """

    def __init__(
        self, formats: Formats, geometry: Geometry, capacity: int, *, packed: bool, packs: bool
    ) -> None:
        shape = layouts.entry(formats, geometry)
        self.due_time = neuron.BALLOT_TIME if geometry.voters else neuron.cost_time(formats)
        self.formats, self.compact, self.capacity, self.packed = formats, geometry.compact, capacity, packed
        self.packs = packs
        kept = Entries(packing.packed_costs(formats) if packed else shape, geometry.lanes)
        due = data.ArrayLayout(shape, geometry.lanes)
        super().__init__(
            {
                "i": In(Entries(shape, geometry.lanes) if packs else kept),
                "o": Out(kept),
                "wanted": In(1),
                "due": Out(due),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        formats, pipeline = self.formats, Pipeline(m, compact=self.compact)
        wanted = Timed(self.wanted, name="wanted", reset=True)
        out_time = self.due_time - (self.packed and not self.compact)
        m.submodules.line = line = LineBuffer(self.o.data.shape().size, self.capacity)
        words = [Timed(entry, name="costs") for entry in self.i.data]
        if self.packs:
            words = [packing.pack_costs(pipeline, word, formats) for word in words]
        time = words[0].time
        m.d.comb += [
            line.push.eq(pipeline.at(Timed(self.i.valid, name="priced", reset=True), time)),
            line.i.eq(Cat(pipeline.at(word, time) for word in words)),
            line.pop.eq(pipeline.at(wanted, out_time - LineBuffer.delay)),
            self.o.valid.eq(pipeline.at(wanted, out_time)),
            self.o.data.eq(line.o),
        ]
        for kept, due in zip(self.o.data, self.due, strict=True):
            entry = Timed(kept, out_time)
            if self.packed:
                # The neurons invert their costs, which is free only in the LUTs before this register.
                fits = pipeline.pause("fits", lambda word: ~packing.unpack_costs(word, formats), entry)
                entry = pipeline.wire("costs", operator.invert, fits)
            m.d.comb += due.eq(pipeline.at(entry, self.due_time))
        return m


def entry_queues(formats: Formats, geometry: Geometry, stages: int, capacity: int) -> list[EntryQueue]:
    """A queue for each stage. The first takes plain entries, and the others those of the one before."""
    queues: list[EntryQueue] = []
    for _ in range(stages):
        # The first stage's costs may come too late for the registers that packing needs at a fast clock.
        packed = packing.packs_costs(formats) and bool(queues or geometry.compact)
        packs = packed and not (queues and queues[-1].packed)
        queues.append(EntryQueue(formats, geometry, capacity, packed=packed, packs=packs))
    return queues
