import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg_sim.dataflow.measures import backlog
from latticeseg_sim.dataflow.traffic import VideoTiming, parse_pauses


@pytest.mark.parametrize(("name", "mhz"), [("720p60", 74.25), ("1080p60", 148.5), ("2160p60", 594)])
def test_standard_timings_have_their_published_pixel_clocks(name, mhz):
    assert VideoTiming.parse(name, (1, 1)).pixel_mhz == pytest.approx(mhz)


def test_a_beat_arrives_with_its_last_pixel():
    timing = VideoTiming.parse("8x3@1000", (2, 5))
    assert timing.beat_cycles(2, 2, timing.pixel_mhz).tolist() == [1, 3, 4, 9, 11, 12, 25, 27, 28, 33, 35, 36]
    assert timing.beat_cycles(1, 2, timing.pixel_mhz / 2).tolist() == [1, 2, 2, 5, 6, 6]


def test_the_backlog_counts_beats_that_have_come_and_not_gone():
    assert backlog(np.array([0, 1, 2, 3, 10]), np.array([0, 3, 4, 5, 10])).tolist() == [0, 1, 2, 2, 0]


def test_pause_patterns():
    rng = np.random.default_rng(0)
    assert parse_pauses("2:3", rng).tolist() == [True, True, False, False, False]
    assert parse_pauses("25%", rng).mean() == pytest.approx(0.75, abs=1e-3)
    assert parse_pauses("0%", rng).all()


@pytest.mark.parametrize("text", ["100%", "0:5", "-1%", "1:5000", "half", "", "99999999:1"])
def test_a_pattern_that_would_never_move_is_refused(text):
    with pytest.raises(LatticesegError, match="pause pattern"):
        parse_pauses(text, np.random.default_rng(0))


@pytest.mark.parametrize("text", ["4k", "4x9@60", "9x1@60", "9x9@0", "99999x9@60"])
def test_a_timing_that_cannot_be_is_refused(text):
    with pytest.raises(LatticesegError, match="timing"):
        VideoTiming.parse(text, (2, 5))
