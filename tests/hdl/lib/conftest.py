import pytest
from amaranth.sim import Simulator


@pytest.fixture
def clocked():
    """Run gateware with a row of `inputs` in each clock, and return the `outputs` of each clock."""

    def run(gateware, inputs, rows, outputs):
        seen = []

        async def bench(context):
            for row in rows:
                for signal, value in zip(inputs, row, strict=True):
                    context.set(signal, value)
                seen.append([context.get(each) for each in outputs])
                await context.tick()

        simulator = Simulator(gateware)
        simulator.add_clock(1e-6)
        simulator.add_testbench(bench)
        simulator.run()
        return seen

    return run
