"""What the regression's streams cannot send: bytes that tkeep leaves out."""

import pytest
from amaranth import Value
from amaranth.sim import Simulator

from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.video.formats import GREY, BeatFormat
from latticeseg_hdl.video.framer import Framer


@pytest.mark.parametrize(
    ("keep", "last_beat", "is_short"),
    [(0b1111, 0x44332211, 0), (0b0000, 0x44332211, 0), (0b0111, 0x332211, 0), (0b0011, 0x2211, 1)],
)
def test_null_bytes_are_missing_pixels_unless_they_only_pad_the_line(keep, last_beat, is_short):
    framer = Framer(BeatFormat(4, 8, GREY), Geometry(4, 16, 16, False, False), 0, packets=True)
    beats, errors = [], []

    async def bench(context):
        context.set(framer.size, {"width": 7, "height": 1})
        context.set(framer.room, 1)
        for clock in range(9):
            context.set(framer.arm, clock == 1)
            context.set(framer.i.valid, clock in (2, 3))
            context.set(framer.i.payload, {"data": 0x44332211, "last": clock == 3})
            context.set(framer.keep, keep if clock >= 3 else 0b1111)
            beats.extend([context.get(Value.cast(framer.o.data))] * context.get(framer.o.valid))
            errors.extend(filter(None, [context.get(Value.cast(framer.errors))]))
            await context.tick()

    simulator = Simulator(framer)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    assert (beats, errors) == ([0x44332211, last_beat], [1] * is_short)
