import collections
import re
import shlex

import pytest
from amaranth.back import rtlil

from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.storage import save_model
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import Top
from latticeseg_tools.bench import Setup, estimates
from latticeseg_tools.fpga.cost import structure

GREY = {"classes": 2, "channels": 1, "stages": 2, "control": False}


@pytest.mark.parametrize(
    "options",
    [
        {"lanes": 2, "cost_unit": "tables", "regularize": 1, "max_width": 512},
        {"method": "boundary", "camera": True, "camera_fifo": 100, "palette": True, "lanes": 2},
        {"core": "frame", "max_width": 100, "max_height": 100, "activation_bits": 6, "stages": 1},
    ],
)
def test_the_structure_is_the_gatewares(options):
    design = Design.of(Params(**GREY | options))
    text = rtlil.convert(Top(design), emit_src=False)
    built = collections.Counter(
        (int(w), int(d)) for w, d in re.findall(r"memory width (\d+) size (\d+)", text)
    )
    listed = collections.Counter()
    for memory in structure.memories(design.params):
        listed[memory.width + memory.constant_bits, memory.depth] += memory.count
    assert listed == built
    assert sum(count for count, _, _ in structure.products(design.params)) == text.count("cell $mul ")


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
        ("ulx3s", "--stages 64"),
        ("icebreaker", "--lanes 8 --classes 16 --adapt --regularize 4"),
        ("icebreaker", "--cost-unit multipliers --no-compact"),
        ("tangnano9k", "--core frame"),
        ("ecpix5", "--core regularizer --regularize 32 --max-width 8000"),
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
        ("--method pyramid", "software"),
        ("--video 1080p60 --max-width 640", "max_width"),
    ],
)
def test_refusals(cli, words, named):
    assert cli("estimate", *words.split()).refused(named)


@pytest.mark.slow
def test_held_out_designs():
    report = estimates.run(Setup())
    assert report["exact_brams_and_dsps"] == len(report["designs"])
    assert max(report["worst_lut_error"], report["worst_ff_error"]) <= 0.1
