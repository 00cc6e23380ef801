import numpy as np
import pytest
from amaranth import Module, Signal, Value
from amaranth.sim import Simulator


class Beating:
    """Drives the streams inside a core, which never stall."""

    def beats(self, words, lanes):
        """The `(tag, data)` of each beat of an `(H, W, ...)` frame. Lanes past a line's end hold ones."""
        height, width = words.shape[:2]
        padded = np.pad(words, [(0, 0), (0, -width % lanes), *[(0, 0)] * (words.ndim - 2)], constant_values=1)
        for y, x in np.ndindex(height, padded.shape[1] // lanes):
            left = width - x * lanes
            tag = {"top": y == 0, "bottom": y == height - 1, "last": left <= lanes}
            yield tag | {"keep": 2 ** min(left, lanes) - 1}, padded[y, x * lanes :][:lanes].tolist()

    def run(self, gateware, feeds, clocks, settings=()):
        """`feeds` has a stream and its beat, or None, for each clock. Returns `o`'s clocks and data."""
        found = []

        async def bench(context):
            for signal, value in settings:
                context.set(signal, value)
            for clock in range(clocks):
                for stream, beats in feeds:
                    beat = beats[clock] if clock < len(beats) else None
                    context.set(stream.valid, beat is not None)
                    if beat is not None:
                        context.set(stream.tag, beat[0])
                        context.set(stream.data, beat[1])
                if context.get(gateware.o.valid):
                    word = Value.cast(gateware.o.data)
                    found.append((clock, context.get(word).to_bytes(len(word) // 8, "little")))
                await context.tick()

        m = Module()
        m.submodules.gateware = gateware
        m.d.sync += Signal().eq(1)
        simulator = Simulator(m)
        simulator.add_clock(1e-8)
        simulator.add_testbench(bench)
        simulator.run()
        return [clock for clock, _ in found], np.frombuffer(b"".join(data for _, data in found), np.uint8)


@pytest.fixture
def beating():
    return Beating()
