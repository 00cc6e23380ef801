import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg_sim.dataflow.measures import backlog
from latticeseg_sim.dataflow.traffic import parse_pauses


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
