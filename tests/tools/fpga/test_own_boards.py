import re

import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_tools.fpga import flow
from latticeseg_tools.fpga.target import Target

ECP5 = """\
chip = "LFE5U-25F-6BG256C"
mhz = 25

[pins]
clock = "P6"
rx = "r7"
tx = "T6"
reset_n = "M13"
leds = ["P11", { pin = "L2", volts = 2.5 }]
"""
ICE40 = 'chip = "iCE40HX4K-TQ144"\nmhz = 8\nbaud = 1000000\npins = { clock = 21, rx = 9, tx = 8 }\n'
SMALL = ["--classes", 2, "--channels", 1, "--stages", 1, "--max-width", 64]
TINY = Design.of(Params(classes=2, channels=1, stages=1, max_width=8))


def prepared(path, text):
    path.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
    target = Target.of(str(path), "board")
    return target.board.platform().prepare(target.top(TINY), "top", emit_src=False).files


def test_each_pin_gets_its_place_level_and_pull_and_the_files_name_reaches_no_tool(tmp_path):
    files = prepared(tmp_path / 'my "[exit]" {0}.toml', ECP5)
    assert set(re.findall(r'"(\w+)" SITE "(\w+)";\s*IOBUF PORT "\1" (.*);', files["top.lpf"])) == {
        ("clock_0__io", "P6", "IO_TYPE=LVCMOS33 PULLMODE=NONE"),
        ("uart_0__rx__io", "R7", "IO_TYPE=LVCMOS33 PULLMODE=UP"),
        ("uart_0__tx__io", "T6", "IO_TYPE=LVCMOS33 PULLMODE=NONE"),
        ("reset_0__io", "M13", "IO_TYPE=LVCMOS33 PULLMODE=UP"),
        ("led_0__io", "P11", "IO_TYPE=LVCMOS33 PULLMODE=NONE"),
        ("led_1__io", "L2", "IO_TYPE=LVCMOS25 PULLMODE=NONE"),
    }
    assert 'FREQUENCY PORT "clock_0__io" 25000000.0 HZ' in files["top.lpf"]
    assert not any("[exit]" in str(text) for text in files.values())
    board = Target.of(str(next(tmp_path.iterdir()))).board
    assert [board.platform().lookup(name).ios[0].invert for name in ("reset", "led")] == [True, False]


def test_a_board_needs_no_button_and_no_lights(tmp_path):
    constraints = prepared(tmp_path / "board.toml", ICE40)["top.pcf"]
    assert sorted(re.findall(r"set_io \w+ (\w+)", constraints)) == ["21", "8", "9"]
    assert "set_frequency clock_0__io 8.0" in constraints


def test_estimate_prices_the_link_too(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(ICE40)
    whole, alone = (
        cli("estimate", "--board", tmp_path / "mine.toml", *SMALL, *more, "--json").report
        for more in ([], ["--core-only"])
    )
    assert (whole["board"], whole["chip"], whole["top"], whole["mhz"]) == ("mine", "iCE40HX4K", "board", 8)
    assert whole["brams"] == alone["brams"] + 1


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        ("mhz = 25", "", "lacks 'mhz'"),
        ("mhz = 25", "mhz = 25e6", "in MHz"),
        ("mhz = 25", "mhz = nan", "in MHz"),
        ("mhz = 25", 'mhz = "25"', "in MHz"),
        ("mhz = 25", "mhz = 8", "set baud to a whole number from 300 to 1600000"),
        ("mhz = 25", "mhz = 25\nvolts = 5", "volts must be"),
        ("mhz = 25", "mhz = ", "not a TOML board file"),
        ("-6BG256C", "", "whole part number"),
        ("BG256", "BG554", "comes in"),
        ('"LFE5U-25F-6BG256C"', "25", "iCE40 or ECP5"),
        ("LFE5U-25F-6BG256C", "XC7A35T", "iCE40 or ECP5"),
        ("clock", "clk", "the closest is 'clock'"),
        ('tx = "T6"', "", "lacks 'tx'"),
        ("T6", "R7", "R7 is given for rx and for tx"),
        ("T6", r"T6\"; LOCATE\n", "tx must be a pin"),
        ('"T6"', "true", "tx must be a pin"),
        ("leds", 'reset = "A2"\nleds', "both reset and reset_n"),
        ('"P11"', '"A2", "A3", "A4", "A5"', "up to 4"),
        ("pin = ", "ball = ", "unknown key 'ball'"),
    ],
)
def test_a_bad_file_gets_one_line(cli, tmp_path, old, new, named):
    (tmp_path / "mine.toml").write_text(ECP5.replace(old, new))
    assert cli("estimate", "--board", tmp_path / "mine.toml").refused("mine.toml", named)


def test_a_missing_file_is_named(cli, tmp_path):
    assert cli("estimate", "--board", tmp_path / "absent.toml").refused("cannot read", "absent.toml")


@pytest.mark.parametrize(
    "text", [ECP5.replace("T6", "Z99"), ICE40.replace("21", '"Z99"')], ids=["ecp5", "ice40"]
)
def test_a_pin_that_the_package_lacks_is_refused_before_synthesis(cli, tmp_path, text):
    (tmp_path / "mine.toml").write_text(text)
    ran = cli("build", "--board", tmp_path / "mine.toml", *SMALL, "-o", tmp_path / "out")
    assert ran.refused("mine.toml", "'Z99'") and not (tmp_path / "out").exists()


@pytest.mark.parametrize("text", [ECP5, ICE40], ids=["ecp5", "ice40"])
def test_the_packages_own_pins_go_on_to_synthesis(cli, tmp_path, monkeypatch, text):
    def stop(*arguments):
        raise LatticesegError("synthesis began")

    monkeypatch.setattr(flow, "run_synthesis", stop)
    (tmp_path / "mine.toml").write_text(text)
    assert cli("build", "--board", tmp_path / "mine.toml", *SMALL, "-o", tmp_path).refused("synthesis began")


@pytest.mark.slow
def test_a_bitstream(cli, tmp_path):
    (tmp_path / "mine.toml").write_text(ICE40)
    ran = cli("build", "--board", tmp_path / "mine.toml", *SMALL, "-o", tmp_path)
    assert ran.status == 0 and "meets 8 MHz" in ran.out and "--baud 1000000" in ran.out
    assert bytes.fromhex("7eaa997e") in (tmp_path / "latticeseg_top.bin").read_bytes()[:64]
    # Held in reset for want of a button, it would lose its logic to synthesis.
    estimated = cli("estimate", "--board", tmp_path / "mine.toml", *SMALL, "--json").report
    assert int(re.search(r"flip-flops +([\d,]+)", ran.out)[1].replace(",", "")) == pytest.approx(
        estimated["ffs"], rel=0.05
    )
    assert estimated["ffs"] > 1000
