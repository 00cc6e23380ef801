import numpy as np
import pytest
from amaranth.lib import data

from latticeseg.fixed.overlay import tinted
from latticeseg_hdl.video.overlay import Overlay


@pytest.mark.parametrize(("lanes", "channels", "bits"), [(1, 3, 8), (2, 1, 12)])
def test_gateware_equals_reference(beating, lanes, channels, bits):
    rng, lag = np.random.default_rng(0), 11
    pixels, labels = rng.integers(2**bits, size=(8, 10, channels)), rng.integers(8, size=(8, 10))
    tints = np.column_stack([rng.integers(256, size=(8, 3)), np.arange(8)])
    overlay = Overlay(lanes, data.ArrayLayout(bits, channels), 8, lag)
    feeds = [
        (overlay.pixels, [*beating.beats(pixels, lanes)]),
        (overlay.i, [*[None] * lag, *beating.beats(labels, lanes)]),
    ]
    words = (tints @ [2**16, 2**8, 1, 2**24]).tolist()
    clocks, found = beating.run(overlay, feeds, 100, [(overlay.tints, words)])
    assert np.array_equal(found.reshape(8, 10, 3), tinted(pixels, labels, tints, bits))
    assert clocks[0] == lag + Overlay.delay
