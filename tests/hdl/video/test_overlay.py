import numpy as np
import pytest
from amaranth.lib import data

from latticeseg.fixed.overlay import tinted
from latticeseg_hdl.video.overlay import Overlay


@pytest.mark.parametrize(("lanes", "channels", "bits"), [(1, 3, 8), (2, 1, 12)])
def test_gateware_equals_reference(beating, lanes, channels, bits):
    rng, lag = np.random.default_rng(0), 11
    pixels, labels = rng.integers(2**bits, size=(8, 10, channels)), rng.integers(8, size=(8, 10))
    colours = rng.integers(256, size=(8, 3))
    overlay = Overlay(lanes, data.ArrayLayout(bits, channels), 8, lag)
    feeds = [
        (overlay.pixels, [*beating.beats(pixels, lanes)]),
        (overlay.i, [*[None] * lag, *beating.beats(labels, lanes)]),
    ]
    settings = [(overlay.colours, (colours @ [2**16, 1, 2**8]).tolist()), (overlay.opacities, range(8))]
    clocks, found = beating.run(overlay, feeds, 100, settings)
    assert np.array_equal(
        found.reshape(8, 10, 3)[:, :, [2, 0, 1]], tinted(pixels, bits, colours[labels], labels)
    )
    assert clocks[0] == lag + Overlay.delay
