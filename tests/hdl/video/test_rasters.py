import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg_hdl.video.rasters import VideoTiming

# The pixel clocks of CTA-861, as Linux lists them in drm_edid.c.
PUBLISHED_MHZ = {
    25.175: "480p59.94",
    27: "720x480p59.94 576p50",
    59.4: "720p24",
    74.25: "720p25 720p30 720p50 720p60 1080p24 1080p25 1080p30",
    74.25 / 1.001: "720p29.97 1080p23.976",
    90: "720p48",
    148.5: "720p100 720p120 1080p48 1080p50 1080p60 1920x1080p50",
    297: "1080p100 1080p120 2160p24 2160p25 2160p30 4096x2160p24 4096x2160p25 4096x2160p30",
    594: "2160p48 2160p50 2160p60",
    1188: "2160p100 2160p120",
}


@pytest.mark.parametrize("mhz", PUBLISHED_MHZ)
def test_standard_modes_have_their_published_pixel_clocks(mhz):
    clocks = {name: VideoTiming.parse(name).pixel_mhz for name in PUBLISHED_MHZ[mhz].split()}
    assert clocks == pytest.approx(dict.fromkeys(clocks, mhz), rel=1e-5)


@pytest.mark.parametrize(
    ("text", "shape", "fields"),
    [
        ("1080P50", (2, 5), (1920, 1080, 2640, 1125, 50)),
        ("1024x768p30", (2, 5), (1024, 768, 1024, 768, 30)),
        ("800x525@60", (2, 5), (5, 2, 800, 525, 60)),
        ("800x525@60", None, (640, 480, 800, 525, 60)),
        ("1920x1080@60", None, (1920, 1080, 2200, 1125, 60)),
        ("900x600@60", None, (900, 600, 900, 600, 60)),
    ],
)
def test_both_spellings_with_an_image_and_without(text, shape, fields):
    assert VideoTiming.parse(text, shape) == VideoTiming(*fields)


def test_a_beat_arrives_with_its_last_pixel():
    timing = VideoTiming.parse("8x3@1000", (2, 5))
    assert timing.beat_cycles(2, 2, timing.pixel_mhz).tolist() == [1, 3, 4, 9, 11, 12, 25, 27, 28, 33, 35, 36]
    assert timing.beat_cycles(1, 2, timing.pixel_mhz / 2).tolist() == [1, 2, 2, 5, 6, 6]


@pytest.mark.parametrize("text", ["4k", "999p60", "4x9@60", "9x1@60", "9x9@0", "999999x9@60"])
def test_a_timing_that_cannot_be_is_refused(text):
    with pytest.raises(LatticesegError, match="timing"):
        VideoTiming.parse(text, (2, 5))
