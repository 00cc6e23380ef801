"""Long runs of the object finder's Verilog against the fixed engine."""

import numpy as np
import pytest

pytestmark = pytest.mark.slow

# Classes, lanes, max_width, connectivity, max_height, row_bits.
BUILDS = [
    (1, 1, 1, 4, 1, 1),
    (2, 8, 3, 8, 3, 2),
    (3, 1, 7, 8, 6, 31),
    (4, 2, 32, 4, 30, 3),
    (16, 2, 31, 8, 15, 18),
    (17, 8, 67, 8, 65535, 5),
    (5, 4, 64, 8, 20, 5),
    (3, 8, 509, 4, 16, 4),
    (2, 1, 256, 8, 40, 6),
]


@pytest.mark.parametrize("build", BUILDS, ids=str)
def test_random_frames_resets_and_rates(bench, build):
    classes, lanes, width, connectivity, max_height, row_bits = build
    finder = bench(classes, lanes, width, connectivity=connectivity, max_height=max_height, row_bits=row_bits)
    rng, frames, records = np.random.default_rng(build), 0, 0
    while finder.simulator.cycle < 5_000_000:
        frames, records = frames + 10, records + len(finder.fuzz(rng, 10, 48))
        if rng.random() < 0.2:
            finder.send(finder.random_frame(rng, 8))
            finder.simulator.run(int(rng.integers(1, 300)))
            finder.reset()
    print(f"{frames} frames, {records} records")

    finder.source.pause([1])
    finder.sink.pause([1])
    for _ in range(100 if width > 3 * lanes else 0):
        finder.set(report=int(rng.choice([-1, -1, rng.integers(2**classes)])))
        some_width = int(rng.choice([width, rng.integers(3 * lanes, width) + 1]))
        assert finder.stalls(finder.busiest_frame(rng, some_width, 80)) == 0


@pytest.mark.parametrize("connectivity", [4, 8])
@pytest.mark.parametrize(("classes", "height"), [(2, 4), (3, 3)])
def test_every_small_picture(bench, connectivity, classes, height):
    """They are 4 wide, and lie one below the other with an empty row between."""
    pictures = np.indices((classes,) * 4 * height, np.int8).reshape(height, 4, -1).transpose(2, 0, 1)
    parted = np.pad(pictures, ((0, 0), (0, 1), (0, 0)), constant_values=-1)
    bench(3, 2, 4, connectivity=connectivity).check(parted.reshape(-1, 4))


def test_large_areas_far_down_an_endless_frame(bench):
    """Both factors of `sum_y` outgrow one multiplier, and a piece straddles the wrap."""
    y, x = np.indices((2**18 + 30_000, 8))
    records = bench(2, 8, 8, row_bits=18).check((y + 3 * x) // 25_000 % 2)
    assert records["area"].max() > 2**17 and records["top"].min() < 0


@pytest.mark.parametrize(("lanes", "width", "height"), [(2, 1920, 1080), (4, 3840, 2160)])
def test_whole_video_frames(bench, lanes, width, height):
    finder = bench(4, lanes, width, max_height=height, row_bits=height.bit_length())
    rng = np.random.default_rng(0)
    assert finder.stalls(np.ones((height, width), int)) == 0
    assert finder.stalls(finder.busiest_frame(rng, width, height)) == 0
    for _ in range(20):
        assert finder.stalls(finder.busiest_frame(rng, width, 24)) == 0
    y, x = np.indices((100, width))
    pictures = {"upright": x % 2, "leaning": (x + y) // 3 % 2, "checkerboard": (x + y) % 2}
    pictures |= {"dots": x % 2 + y % 2 * 2, "noise": rng.integers(4, size=x.shape)}
    for name, labels in pictures.items():
        first = finder.source.count
        finder.check(labels)
        clocks = finder.finishes.cycles[-1] - finder.source.cycles[first]
        rate = clocks / (np.count_nonzero(np.diff(labels)) + len(labels))
        print(f"{name}: {rate:.2f} clocks a run")
        assert rate < 4.01
