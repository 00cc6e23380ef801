import numpy as np
import pytest

from latticeseg.picture.pixel_formats import WORD_BYTES, decode
from latticeseg_hdl.video.decoder import PixelDecoder, decoder_delay


@pytest.mark.parametrize(
    ("name", "lanes", "channels"),
    [
        ("rgbx", 2, 3),
        ("bgrx", 1, 3),
        ("rgb565", 2, 3),
        ("yuv422", 2, 1),
        *(("yuv422", n, 3) for n in (1, 2, 4)),
    ],
)
@pytest.mark.parametrize(("width", "gaps"), [(1, False), (5, True), (7, False), (12, True)])
def test_gateware_equals_reference(beating, name, lanes, channels, width, gaps):
    rng = np.random.default_rng(width)
    words = rng.integers(-40, 296, (9, width, WORD_BYTES[name])).clip(0, 255).astype(np.uint8)
    beats = beating.beats(words.view(f"<u{WORD_BYTES[name]}")[:, :, 0], lanes)
    feed = [each for beat in beats for each in [*[None] * (gaps * rng.integers(3)), beat]]
    decoder = PixelDecoder(name, lanes, channels)
    clocks, found = beating.run(decoder, [(decoder.i, feed)], len(feed) + 10)
    assert np.array_equal(found.reshape(9, -1, channels)[:, :width], decode(words, name, channels))
    assert gaps or clocks == [n + decoder_delay(name, lanes, channels) for n in range(len(feed))]
