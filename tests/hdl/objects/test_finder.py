# amaranth: UnusedElaboratable=no
"""The object finder's Verilog against the fixed engine. The quick tests share two compiled finders."""

import numpy as np
import pytest

from latticeseg._support.programs import run_program
from latticeseg.fixed.objects import LARGEST_AREA, RecordFlag, RecordFormat
from latticeseg_hdl.objects.finder import ObjectFinder
from latticeseg_sim.backends import four_state

WIDE = {"classes": 4, "lanes": 4, "max_width": 254, "max_height": 40, "row_bits": 6}
NARROW = {"classes": 17, "lanes": 1, "max_width": 16, "connectivity": 4, "max_height": 7, "row_bits": 4}
both = pytest.mark.parametrize("options", [WIDE, NARROW], ids=["wide", "narrow"])


@both
def test_random_frames_under_random_stalls(bench, options):
    finder, rng = bench(**options), np.random.default_rng(0)
    records = sum(len(finder.fuzz(rng, 4, 12)) for _ in range(60))
    assert records > 2000 and finder.source.waits and finder.sink.waits


def test_diagonals_of_two_labels_cross(bench):
    records = bench(**WIDE).check([[0, 1, 1], [1, 0, 0]])
    assert records.tolist() == [
        (1, 0, 0, 3, 2, 0, 3, 3, 1),
        (0, 0, 0, 3, 2, 0, 3, 3, 2),
        (0, RecordFlag.CLOSING, 0, 0, 0, 2, 2, 0, 0),
    ]


@both
def test_every_pixel_of_the_widest_row_may_be_its_own_piece(bench, options):
    finder = bench(**options)
    y, x = np.indices((5, finder.max_width))
    finder.check(x % 2, (x - y) % 3, (x + y) % 3, (x + y) % 2, x % 2 + y % 2 * 2)


@both
def test_the_largest_piece_fits_and_a_taller_one_is_flagged(bench, options):
    finder = bench(**options)
    height, width = finder.form.max_height, finder.max_width
    fits, _, too_tall, _ = finder.check(np.ones((height, width), int), np.ones((height + 1, width), int))
    assert (fits["flags"], fits["area"]) == (0, height * width)
    assert (too_tall["flags"], too_tall["area"]) == (RecordFlag.TOO_TALL, LARGEST_AREA)


def test_an_endless_belt_gives_each_part_at_once_across_the_wraps(bench):
    finder, belt = bench(**WIDE), np.zeros((29, 40), int)
    belt[18:28, 5:12] = 1
    for part in range(12):
        finder.send(belt, ends=False)
        assert finder.simulator.run(1000, finder.source, finder.source.queued)
        finder.simulator.run(32)
        (record,) = finder.taken()
        assert (record["left"], record["width"], record["height"], record["area"]) == (5, 7, 10, 70)
        assert record["top"] % 64 == (29 * part + 18) % 64
        assert record["sum_y"] / record["area"] == record["top"] + 4.5

    finder.send(np.full((1, 1), -1), aborted=True)
    finder.simulator.run(100)
    whole_belt, closing = finder.taken()
    assert (whole_belt["label"], whole_belt["flags"], whole_belt["width"]) == (0, RecordFlag.TOO_TALL, 40)
    assert (closing["flags"], closing["area"]) == (RecordFlag.CLOSING | RecordFlag.ABORTED, 13)


@both
def test_a_port_that_stays_shut_fills_every_queue_and_loses_nothing(bench, options):
    finder = bench(**options)
    y, x = np.indices((6, finder.max_width))
    finder.sink.pause([0] * 700 + [1] * 150)
    finder.check(x % 2 + y % 2 * 2)


@both
def test_a_reset_at_any_time_leaves_nothing_behind(bench, options):
    finder, rng = bench(**options), np.random.default_rng(1)
    for _ in range(40):
        finder.sink.pause([rng.random() < 0.7])
        finder.send(finder.random_frame(rng, 3))
        finder.simulator.run(int(rng.integers(1, 120)))
        finder.reset()
        finder.sink.pause([1])
        finder.check(rng.integers(3, size=(3, 9)))


@both
def test_four_clocks_a_run_are_enough_wherever_the_runs_lie(bench, options):
    finder, rng = bench(**options), np.random.default_rng(2)
    for trial in range(24):
        finder.set(report=-1 if trial % 3 else int(rng.integers(16)))
        width = (
            finder.max_width if trial % 2 else int(rng.integers(3 * finder.lanes, 4 * finder.lanes + 9)) + 1
        )
        assert finder.stalls(finder.busiest_frame(rng, width, 12 if width > 50 else 100)) == 0


def test_upright_edges_take_two_clocks_a_run_and_unreported_runs_none(bench):
    finder, (y, x) = bench(**WIDE), np.indices((30, 254))
    assert finder.stalls(x // 8 % 2) == 0
    squares = x // 8 % 2 + y % 2 * 2
    assert finder.stalls(squares) > 0
    finder.set(report=0b0001)
    assert finder.stalls(squares) == 0


@pytest.mark.parametrize("wrong", [{"classes": 0}, {"lanes": 3}, {"max_width": 2**16}])
def test_impossible_options_are_refused(wrong):
    with pytest.raises(ValueError, match=next(iter(wrong))):
        ObjectFinder(RecordFormat(), **{"classes": 2, "lanes": 1, "max_width": 8} | wrong)


@both
def test_no_output_depends_on_a_word_that_was_never_written(bench, options, monkeypatch):
    finder = bench(**options)
    monkeypatch.setattr(four_state, "TOP", "finder")
    monkeypatch.setattr(four_state, "_CLOCK", "clk")
    monkeypatch.setattr(four_state, "GUARDS", dict.fromkeys(["o_payload_data", "o_payload_last"], "o_valid"))
    ports = finder.simulator.sink([name for name in finder.library.widths if name != "clk"])
    finder.sink.pause([1, 0, 0])
    finder.check(*np.random.default_rng(3).integers(3, size=(2, 5, 11)))
    assert four_state.replay(finder.verilog, finder.library, ports.take()) == []


@pytest.mark.slow
@both
def test_verilator_finds_nothing(bench, options, tmp_path):
    (tmp_path / "finder.v").write_text(bench(**options).verilog)
    assert "%Warning" not in run_program(["verilator", "--lint-only", "finder.v"], tmp_path)
