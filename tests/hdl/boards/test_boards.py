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


@pytest.mark.parametrize("option", [{"control": False}, {"palette": True}, {"camera": True}])
def test_a_core_that_the_link_cannot_serve_is_refused(option):
    with pytest.raises(LatticesegError, match=f"turn {next(iter(option))}"):
        LinkTop(BOARDS["ulx3s"], Design.of(TINY.replace(**option)))
