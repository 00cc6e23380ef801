import json

import pytest

from latticeseg_tools.fpga import survey
from latticeseg_tools.fpga.chips import DEVICES
from latticeseg_tools.fpga.parts import find_chip
from latticeseg_tools.fpga.resources import Resources
from latticeseg_tools.fpga.target import Target

SMALL = ["--classes", 2, "--channels", 1, "--stages", 1, "--max-width", 64]


@pytest.mark.parametrize(
    ("part", "place"),
    [
        ("LFE5U-25F-7BG256C", "--25k --package CABGA256 --speed 7"),
        ("lfe5um-45f-8mg285i", "--um-45k --package CSFBGA285 --speed 8"),
        ("LFE5U-12F-6TG144C", "--12k --package TQFP144 --speed 6"),
        ("LFE5UM5G-85F-CABGA756", "--um5g-85k --package CABGA756 --speed 8"),
        ("iCE40HX4K-TQ144", "--hx4k --package tq144"),
        ("ICE40UP5K-SG48ITR50", "--up5k --package sg48"),
        ("iCE40LP1K-SWG16TR1K", "--lp1k --package swg16tr"),
    ],
)
def test_part_numbers(part, place):
    assert find_chip(part).place == place


def test_capacities_are_the_data_sheets():
    assert find_chip("iCE40HX8K").capacity == Resources(7680, 7680, 32, 0)
    assert find_chip("iCE5LP4K").capacity == Resources(3520, 3520, 20, 4)
    assert (find_chip("LFE5U-45F").capacity.brams, find_chip("LFE5U-45F").capacity.dsps) == (108, 72)


@pytest.mark.parametrize(("family", "device"), [("ice40", "iCE40LP1K"), ("ecp5", "LFE5UM-25F")])
def test_the_kept_devices_are_those_of_the_installed_tools(family, device, tmp_path):
    kept = {
        name: facts for name, facts in json.loads(DEVICES.read_text()).items() if facts["family"] == family
    }
    assert survey.flags(family, tmp_path) == {name: facts["flag"] for name, facts in kept.items()}
    assert survey.capacity(family, kept[device]["flag"], tmp_path) == kept[device]["capacity"]


def test_a_chip_with_no_dsps_multiplies_in_logic(cli):
    with_dsps, without = (
        cli("estimate", "--chip", chip, *SMALL, "--cost-unit", "multipliers", "--json").report
        for chip in ("iCE40UP5K", "iCE40HX8K")
    )
    assert (without["board"], without["top"], without["dsps"], without["fits"]) == (None, "core", 0, True)
    assert with_dsps["dsps"] and without["luts"] > with_dsps["luts"] + 100 * with_dsps["dsps"]


def test_a_chip_with_no_block_ram_takes_no_core():
    assert find_chip("iCE40LP384").lacks(Resources(brams=2)) == "2 block RAMs of 0"


def test_a_board_may_carry_another_chip_in_its_package():
    target = Target.of("ulx3s", "board", part="LFE5U-12F")
    assert (target.kind, target.chip.place) == ("board", "--12k --package CABGA381 --speed 6")


@pytest.mark.parametrize(
    ("words", "named"),
    [
        ("--chip LFE5U-26F", "the closest is LFE5U-25F"),
        ("--chip LFE5U-85F-6BG256", "BG381, BG554, BG756, MG285, not BG256"),
        ("--chip LFE5UM5G-25F-6", "must be 8"),
        ("--chip iCE40HX8K-6", "write it as iCE40HX8K-"),
        ("--chip LFE5U-25F;ls", "write it as LFE5U-25F-"),
        ("--chip XC7A35T", "--board arty"),
        ("--chip LFE5U-25F --demo", "no demo"),
        ("--board ulx3s --chip iCE40HX8K", "not BG381"),
        ("--board ulx3s --chip LFE5U-25F-6BG256", "in its package"),
        ("", "--board or --chip"),
    ],
)
def test_refusals(cli, tmp_path, words, named):
    assert cli("build", *words.split(), "-o", tmp_path / "out").refused(named)
