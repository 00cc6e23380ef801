import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from latticeseg_hdl.lib.window import Window

IDLE = (0, {}, [])


def beats(frame, lanes, rng):
    """The frame and one pad row, with rubbish wherever there is no pixel."""
    height, width = frame.shape
    cells = rng.integers(1, 256, (height + 1, width + lanes))
    cells[:height, :width] = frame
    for y in range(height + 1):
        for x in range(0, width, lanes):
            place = {"top": y == 0, "bottom": y == height - 1, "pad": y == height, "last": x + lanes >= width}
            yield 1, place | {"keep": 2 ** min(lanes, width - x) - 1}, cells[y, x : x + lanes].tolist()


@pytest.mark.parametrize("gaps", [0, 0.5])
@pytest.mark.parametrize(
    ("lanes", "shape"), [(1, (4, 5)), (1, (1, 1)), (2, (3, 1)), (4, (3, 10)), (2, (1, 6))]
)
def test_each_pixel_gets_its_neighbours_and_zeros_outside(clocked, lanes, shape, gaps):
    rng, across = np.random.default_rng(0), -(-shape[1] // lanes)
    frames, rows = rng.integers(1, 256, (2, *shape)), []
    for frame in frames:
        for beat in beats(frame, lanes, rng):
            rows += [*[IDLE] * (rng.geometric(1 - gaps) - 1), beat]
        rows += [IDLE] * 10
    window = Window(lanes, 8, across)
    seen = clocked(
        window, [window.i.valid, window.i.tag, window.i.data], rows, [window.valid, window.tag, window.rows]
    )
    clocks = [clock for clock, (valid, _, _) in enumerate(seen) if valid]

    padded = np.pad(frames, [(0, 0), (1, 1), (1, 1 + across * lanes - shape[1])])
    expected = sliding_window_view(padded, (3, lanes + 2), axis=(1, 2))[:, :, ::lanes].reshape(
        -1, 3, lanes + 2
    )
    assert [[list(row) for row in seen[clock][2]] for clock in clocks] == expected.tolist()
    sent = [(clock, tag) for clock, (valid, tag, _) in enumerate(rows) if valid and not tag["pad"]]
    assert [{name: seen[clock][1][name] for name in sent[0][1]} for clock in clocks] == [
        tag for _, tag in sent
    ]
    if not gaps:
        assert clocks == [clock + across + Window.delay for clock, _ in sent]
