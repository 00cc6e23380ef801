# amaranth: UnusedElaboratable=no
import re

import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl.boards import BOARDS
from latticeseg_hdl.boards.link_top import LinkTop
from latticeseg_hdl.design import Design

TINY = Params(classes=2, channels=1, stages=1, max_width=8)


@pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)
def test_an_entry_agrees_with_its_platform(board):
    platform = board.platform()
    assert platform.default_clk_frequency == board.mhz * 1e6
    for pin in (board.reset, *board.lights, *board.held_high):
        name, number = pin.partition(".")[0].split(":")
        assert platform.lookup(name, int(number))
    assert board.mhz * 1e6 / board.baud >= 5


def test_the_pins_of_a_top_level_are_constrained():
    board = BOARDS["icebreaker"]
    constraints = board.platform().prepare(LinkTop(board, Design.of(TINY)), "top").files["top.pcf"]
    pins = {line.split()[-1] for line in constraints.splitlines() if line.startswith("set_io")}
    assert pins == {"35", "10", "6", "9", "11", "37"}


def constraints(name, suffix):
    board = BOARDS[name]
    return board.platform().prepare(LinkTop(board, Design.of(TINY)), "top").files[f"top.{suffix}"]


def test_the_tang_nanos_lights_and_button_are_on_its_bank_of_1_8_volts():
    text = constraints("tangnano9k", "cst")
    ports = dict(re.findall(r'IO_LOC "(\w+)" (\d+)', text))
    volts = {ports[port]: level for port, level in re.findall(r'"(\w+)" IO_TYPE=LVCMOS(\d+)', text)}
    assert volts == dict.fromkeys(["3", "10", "11", "13", "14"], "18") | dict.fromkeys(
        ["17", "18", "52"], "33"
    )


def test_the_ulx3s_holds_gpio0_of_either_revision():
    assert {"L2", "F1"} <= set(re.findall(r'SITE "(\w+)"', constraints("ulx3s", "lpf")))


def test_the_ecpix5_has_its_reset_on_n5_and_a_programmer_for_each_revision():
    text = constraints("ecpix5", "lpf")
    assert '"rst_0__io" SITE "N5"' in text and '"AB1"' not in text
    assert re.findall(r"-b (\w+) a.bit", BOARDS["ecpix5"].program.format("a.bit")) == ["ecpix5_r03", "ecpix5"]


@pytest.mark.parametrize("option", [{"control": False}, {"palette": True}, {"camera": True}])
def test_a_core_that_the_link_cannot_serve_is_refused(option):
    with pytest.raises(LatticesegError, match=f"turn {next(iter(option))}"):
        LinkTop(BOARDS["ulx3s"], Design.of(TINY.replace(**option)))
