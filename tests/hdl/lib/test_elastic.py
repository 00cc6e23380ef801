import numpy as np
from amaranth import Module, Signal
from amaranth.lib import wiring

from latticeseg_hdl.lib.elastic import Skid, SlackQueue
from latticeseg_hdl.lib.pipeline import Pipeline, Timed

SLACK = 5


def test_a_source_that_heeds_room_late_loses_nothing_and_never_starves_the_port(clocked):
    m = Module()
    m.submodules.queue = queue = SlackQueue(10, 16, SLACK, block_ram=True)
    m.submodules.skid = skid = Skid(10)
    wiring.connect(m, queue.o, skid.i)
    count = Signal(10)
    m.d.comb += [queue.push.eq(Pipeline(m).at(Timed(queue.room), SLACK)), queue.i.eq(count)]
    m.d.sync += count.eq(count + queue.push)

    ready = [0] * 60 + (np.random.default_rng(0).random(300) < 0.5).tolist() + [0] * 40 + [1] * 60
    seen = clocked(m, [skid.o.ready], [[each] for each in ready], [skid.o.valid, skid.o.payload])
    words = [word for (valid, word), taken in zip(seen, ready, strict=True) if valid and taken]
    assert words == list(range(sum(ready)))
