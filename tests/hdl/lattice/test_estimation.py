import numpy as np
import pytest
from amaranth.sim import Simulator

from latticeseg import ClassModel, Params
from latticeseg.fixed.estimation import Statistics, reestimate
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.model import FixedModel
from latticeseg_hdl.lattice.estimation import Estimator, estimate_cycles
from latticeseg_hdl.lattice.geometry import Geometry


def as_port(*arrays, names):
    return [dict(zip(names, row, strict=True)) for row in zip(*(a.tolist() for a in arrays), strict=True)]


def model_port(model):
    return as_port(model.means, model.scales, model.offsets, names=("means", "scales", "offset"))


@pytest.mark.parametrize("variance", ["diagonal", "spherical"])
@pytest.mark.parametrize(("pixel_bits", "channels"), [(8, 3), (12, 1)])
@pytest.mark.parametrize("robust", [True, False])
def test_gateware_equals_reference(variance, pixel_bits, channels, robust):
    spec = Params(
        classes=5, robust=robust, variance=variance, pixel_bits=pixel_bits, channels=channels
    ).resolve()
    formats = Formats.of(spec)
    top, rng = 2**pixel_bits - 1, np.random.default_rng(0)
    groups = [
        rng.integers(0, top, (500, channels)),
        np.full((8, channels), top),  # No variance, and just enough pixels.
        np.full((7, channels), 9),  # Too few pixels.
        np.repeat([[0] * channels, [top] * channels], 20, axis=0),  # The widest variance.
        rng.integers(40, 47, (99, channels)),
    ]
    labels = np.repeat(np.arange(5), [len(group) for group in groups])
    sums = Statistics.of(np.concatenate(groups), labels, 5)
    model = FixedModel.quantize(ClassModel.grey_ramp(5, channels, pixel_bits), formats)
    dut = Estimator(formats, Geometry.of(spec))

    async def bench(ctx):
        ctx.set(dut.initial, model_port(model))
        ctx.set(
            dut.statistics, as_port(sums.counts, sums.sums, sums.squares, names=("count", "sums", "squares"))
        )
        for pulse in (dut.load, dut.start):
            ctx.set(pulse, 1)
            await ctx.tick()
            ctx.set(pulse, 0)
        await ctx.tick().repeat(estimate_cycles(formats) - 1)
        assert ctx.get(dut.busy)
        await ctx.tick()
        assert not ctx.get(dut.busy)
        found = [
            {"means": list(k.means), "scales": list(k.scales), "offset": k.offset} for k in ctx.get(dut.model)
        ]
        assert found == model_port(reestimate(model, sums, formats))

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
