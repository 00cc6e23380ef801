import numpy as np
import pytest
from amaranth.sim import Simulator
from skimage import data

from latticeseg import Params
from latticeseg.fixed import hopfield
from latticeseg.fixed.hopfield import SizeTerm
from latticeseg_hdl.lattice.geometry import Geometry
from latticeseg_hdl.lattice.hopfield import Regularizer, regularizer_delay, regularizer_rows


def photo_labels(shape, classes):
    grey = data.chelsea()[40 : 40 + shape[0], 200 : 200 + shape[1]].mean(axis=2)
    return np.digitize(grey, np.quantile(grey, np.arange(1, classes) / classes))


def beats(frame, lanes, classes, pad_rows, rng):
    """The tags and data of a frame and its pad rows, with noise wherever there is no pixel."""
    height, width = frame.shape
    padded = rng.integers(classes, size=(height + pad_rows, -(-width // lanes) * lanes))
    padded[:height, :width] = frame
    for y, row in enumerate(padded):
        for x in range(0, width, lanes):
            keep = 2 ** min(lanes, width - x) - 1
            place = {"top": y == 0, "bottom": y == height - 1, "pad": y >= height}
            yield place | {"last": x + lanes >= width, "keep": keep}, row[x : x + lanes].tolist()


def simulate(params, frames, gaps):
    """The pixels that come out, and the clock of the last beat less that of the last beat in."""
    rng = np.random.default_rng(0)
    dut = Regularizer(params.classes, SizeTerm.of(params), Geometry.of(params), params.regularize)
    schedule = []
    for frame in frames:
        for beat in beats(frame, params.lanes, params.classes, regularizer_rows(params.regularize), rng):
            schedule += [None] * (rng.geometric(1 - gaps) - 1) + [beat]
    pixels, clocks = [], []

    async def bench(ctx):
        for clock, beat in enumerate(
            schedule + [None] * (regularizer_delay(params.classes, params.regularize) + 9)
        ):
            ctx.set(dut.i.valid, beat is not None)
            if beat:
                ctx.set(dut.i.tag, beat[0])
                ctx.set(dut.i.data, beat[1])
            _, _, valid, tag, labels = await ctx.tick().sample(dut.o.valid, dut.o.tag, dut.o.data)
            if valid and not tag.pad:
                pixels.extend(labels[lane] for lane in range(tag.keep.bit_count()))
                clocks.append(clock)

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    return pixels, clocks[-1] - (len(schedule) - 1)


def check(lanes, classes, iterations, size_weight, gaps, shapes):
    params = Params(
        lanes=lanes, classes=classes, regularize=iterations, size_weight=size_weight, max_width=80
    ).resolve()
    frames = [photo_labels(shape, classes) for shape in shapes]
    expected = [hopfield.regularize(frame, params, iterations) for frame in frames]
    pixels, delay = simulate(params, frames, gaps)
    assert pixels == [label for frame in expected for label in frame.flat]
    assert delay == regularizer_delay(params.classes, iterations)
    if size_weight:
        careless = hopfield.regularize(frames[0], params.replace(size_weight=0), iterations)
        assert (careless != expected[0]).any(), "the size term must matter in this test"


@pytest.mark.parametrize(
    ("lanes", "classes", "iterations", "size_weight", "gaps", "shapes"),
    [
        (1, 3, 1, 0.3, 0.3, [(26, 9), (1, 1), (40, 1), (1, 5)]),
        (2, 4, 2, 0.02, 0, [(8, 67), (3, 2)]),
        (4, 16, 1, 1, 0.2, [(6, 70), (1, 1)]),
        (8, 2, 1, 1, 0, [(60, 8), (8, 65), (18, 64), (17, 3)]),
        (2, 5, 1, 0, 0, [(7, 9)]),
    ],
)
def test_gateware_equals_reference(lanes, classes, iterations, size_weight, gaps, shapes):
    check(lanes, classes, iterations, size_weight, gaps, shapes)


@pytest.mark.slow
@pytest.mark.parametrize("lanes", [1, 2, 4, 8])
@pytest.mark.parametrize(("classes", "size_weight"), [(4, 0.001), (7, 0.11), (16, 1)])
def test_gateware_equals_reference_on_larger_frames(lanes, classes, size_weight):
    check(lanes, classes, 2, size_weight, 0.1 * (classes % 2), [(100, 77), (70, lanes), (20, 64), (9, 65)])
