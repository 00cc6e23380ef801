import shlex

import numpy as np
import pytest

from latticeseg.lattice.model import ClassModel
from latticeseg.storage import save_model
from latticeseg_tools.bench import Setup, estimates
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target


def test_frame_rate_and_latency(cli):
    options = ["--lanes", 4, "--stages", 16, "--mhz", 148.5, "--video", "2160p60"]
    report = cli("estimate", *options, "--json").report
    assert report["fits"] and report["video_mhz"] == 148.5
    # A line for each stage, and less than a line of pipeline registers.
    assert 16 * 960 < report["latency_cycles"] < 17 * 960
    assert report["frames_per_second"] == pytest.approx(148.5e6 / (960 * (2160 + 16)), rel=1e-3)


@pytest.mark.parametrize(
    ("board", "options"),
    [
        ("icebreaker", "--cost-unit multipliers --no-compact"),
        pytest.param("tangnano9k", "--core frame", marks=pytest.mark.slow),
        pytest.param("icebreaker", "--lanes 8 --classes 16 --adapt --regularize 4", marks=pytest.mark.slow),
        pytest.param("icebreaker", "--pixel-bits 12 --max-width 320 --stages 1", marks=pytest.mark.slow),
        pytest.param("ecpix5", "--core regularizer --regularize 32 --max-width 8000", marks=pytest.mark.slow),
    ],
)
def test_what_does_not_fit_names_a_design_that_does(cli, board, options):
    asked = ["estimate", "--board", board, "--core-only", *options.split()]
    refused = cli(*asked)
    assert refused.status == 1
    assert cli(*asked, *shlex.split(refused.out.partition("the nearest that fits has")[2])).status == 0


def test_the_nearest_design_gives_up_no_more_than_it_must(cli):
    nearest = cli("estimate", "--board", "ulx3s", "--stages", 64, "--json").report["nearest"]
    assert list(nearest) == ["stages"]
    assert cli("estimate", "--board", "ulx3s", "--stages", nearest["stages"] + 1).status == 1


@pytest.mark.parametrize(("board", "unit"), [("icebreaker", "tables"), ("ulx3s", "multipliers")])
def test_the_cost_unit_is_one_that_the_chip_has_room_for(cli, board, unit):
    report = cli(
        "estimate", "--board", board, "--core-only", "--max-width", 200, "--stages", 1, "--json"
    ).report
    assert report["fits"] and report["design"]["cost_unit"] == unit


def test_a_saved_model_sets_the_classes_and_channels(cli, tmp_path):
    save_model(tmp_path / "model.json", ClassModel.grey_ramp(3, 1, 8))
    with_model = cli("estimate", "--model", tmp_path / "model.json", "--json").report
    # Two products for each class's term, and one for its cost.
    assert with_model["dsps"] == 9
    assert cli("estimate", "--board", "ulx3s", "--demo", "--model", tmp_path / "model.json").refused(
        "--model"
    )


def test_with_no_control_port_the_model_is_part_of_the_logic(cli, tmp_path):
    def dsps(variance):
        save_model(
            tmp_path / "model.json", ClassModel(np.array([[50.0], [200.0]]), np.full((2, 1), variance))
        )
        return cli(
            "estimate", "--no-control", "--stages", 1, "--model", tmp_path / "model.json", "--json"
        ).report["dsps"]

    # 1 / √(2 × 128) is a power of two, which needs no multiplier.
    assert (dsps(100), dsps(128)) == (6, 4)


def test_flip_flops_that_cannot_be_placed_do_not_fit(cli):
    ran = cli("estimate", "--board", "tangnano9k", "--stages", 4)
    assert ran.status == 1 and "flip-flops of 4,000 that can be placed" in ran.out
    alone = Target.of("tangnano9k", "core").chip
    assert alone.lacks(Resources(luts=4000, ffs=3900)) == "3,900 flip-flops of 3,800 that can be placed"


@pytest.mark.parametrize("board", ["icebreaker", "ulx3s", "ecpix5", "tangnano9k", "arty"])
def test_each_boards_default_design_fits(cli, board):
    assert cli("estimate", "--board", board).status == 0


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--board zedboard", "icebreaker"),
        ("--video 999p60", "1080p60"),
        ("--mhz nan", "1000"),
        ("--board ulx3s --mhz 80", "--core-only"),
        ("--board arty --demo", "ulx3s"),
        ("--board ulx3s --palette", "turn palette off"),
        ("--board ulx3s --camera", "turn camera off"),
        ("--board icebreaker --no-control", "turn control on"),
        ("--method regions", "software"),
        ("--video 1080p60 --max-width 640", "max_width"),
    ],
)
def test_refusals(cli, words, named):
    assert cli("estimate", *words.split()).refused(named)


@pytest.mark.slow
def test_held_out_designs():
    report = estimates.run(Setup())
    assert report["exact_brams_and_dsps"] == len(report["designs"])
    assert report["worst_lut_error"] <= 0.067 and report["worst_ff_error"] <= 0.048


def test_the_overlays_delay_lines_are_shown(cli):
    report = cli("estimate", "--overlay", "--stages", 2, "--classes", 2, "--max-width", 2000, "--json").report
    # Two lines of 24-bit pixels fill six block RAMs, and the wider output FIFO takes another or two.
    assert 6 <= report["blocks"]["overlay"]["brams"] <= 8
