"""The shading block alone, whose every output pixel is held to the fixed engine's."""

import dataclasses

import numpy as np
import pytest
from amaranth.sim import Simulator

from latticeseg import Params
from latticeseg.fixed.formats import Formats
from latticeseg.fixed.shading import Grid, even_out
from latticeseg.picture.shading import cell_of, grid_shape
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.grid import GridLimits, grid_content
from latticeseg_hdl.lattice.shading import EvenLight, shading_delay


def through_gateware(pixels, grid, spec):
    formats, geometry = Formats.of(spec), Geometry.of(spec)
    dut = EvenLight(formats, geometry, grid_content(formats, GridLimits.of(geometry), grid), writable=False)
    height, width, channels = pixels.shape
    padded = np.pad(pixels, [(0, 0), (0, -width % spec.lanes), (0, 0)])
    beats, rng, found = padded.reshape(height, -1, spec.lanes, channels), np.random.default_rng(0), []

    async def bench(ctx):
        async def tick():
            if ctx.get(dut.o.valid):
                found.append([list(pixel) for pixel in ctx.get(dut.o.data)])
            await ctx.tick()

        rows, columns = grid.gains.shape
        ctx.set(
            dut.settings, {"columns": columns, "rows": rows, "cell_bits": grid.cell_bits, "level": grid.level}
        )
        for clear in (1, 0):
            ctx.set(dut.clear, clear)
            await tick()
        for y, x in np.ndindex(beats.shape[:2]):
            ctx.set(dut.i.tag, {"top": y == 0, "last": x == beats.shape[1] - 1})
            ctx.set(dut.i.data, beats[y, x].tolist())
            for valid in (0, 1) if rng.random() < 0.1 else (1,):
                ctx.set(dut.i.valid, valid)
                await tick()
        ctx.set(dut.i.valid, 0)
        for _ in range(shading_delay(geometry)):
            await tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-8)
    simulator.add_testbench(bench)
    simulator.run()
    return np.reshape(found, padded.shape)[:, :width]


@pytest.mark.parametrize(
    ("options", "shape", "cell_bits", "nodes"),
    [
        ({"lanes": 8, "channels": 1}, (35, 49), 4, (4, 5)),
        ({"lanes": 8, "channels": 1, "max_width": 8}, (50, 7), 4, (5, 2)),
        ({"lanes": 4, "channels": 1, "max_width": 16_384}, (3, 530), 9, (2, 3)),
        ({"lanes": 2, "channels": 3, "pixel_bits": 12, "compact": True}, (140, 3), 6, (4, 2)),
        ({"channels": 1, "pixel_bits": 10, "max_width": 40, "max_height": 40}, (20, 35), 4, (2, 2)),
    ],
)
def test_gateware_equals_reference(options, shape, cell_bits, nodes):
    spec, rng = Params(**options).resolve(), np.random.default_rng(1)
    top = 2**spec.pixel_bits
    grid = Grid(rng.integers(0, 4 * top, nodes), 1023 >> rng.integers(0, 5, nodes), top // 2, cell_bits)
    pixels = rng.integers(0, top, (*shape, spec.channels))
    expected = even_out(pixels, grid, spec.pixel_bits)
    assert len(np.unique(expected)) > 100
    assert np.array_equal(through_gateware(pixels, grid, spec), expected)


@pytest.mark.parametrize("limits", [(1, 1), (480, 640), (65_535, 16), (65_535, 1920), (65_535, 16_384)])
def test_the_field_of_every_frame_fits_the_core(limits):
    spec = Params(max_height=limits[0], max_width=limits[1]).resolve()
    most, rng = GridLimits.of(Geometry.of(spec)), np.random.default_rng(0)
    for shape in [limits, *np.exp(rng.uniform(0, np.log(limits), (2000, 2))).astype(int).tolist()]:
        rows, columns = grid_shape(shape, cell := cell_of(shape))
        needed = rows, columns, cell.bit_length() - 1, (rows + rows % 2) * columns
        assert all(np.less_equal(needed, dataclasses.astuple(most)))
