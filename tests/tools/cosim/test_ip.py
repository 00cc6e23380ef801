"""`cosim --ip` and `--verilog`: the files as they are on disk."""

import re
import shlex
import shutil
import xml.etree.ElementTree as ET
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

from latticeseg._support.programs import run_yosys
from latticeseg_tools.cli import main
from latticeseg_tools.cosim import inputs

CORE = ["--classes", "2", "--stages", "1", "--max-width", "24", "--max-height", "300", "--prefix", "my"]
PARTS = "registers commits results corners stalls broken-frames resets aborts sizes reset-values".split()  # noqa: SIM905
VERILOG = Path("ip/my_core.v")
ICARUS = ("--simulator", "icarus", "--jobs", 1)
SIMULATORS = ["cxxrtl", "icarus", pytest.param("verilator", marks=pytest.mark.slow)]


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    Image.fromarray(data.camera()).resize((20, 12)).save(folder / "photo.png")
    assert main(["verilog", "-o", str(folder / "ip"), "--fit", str(folder / "photo.png"), *CORE]) == 0
    return folder


@pytest.fixture(autouse=True)
def copy(made, tmp_path, monkeypatch):
    shutil.copytree(made, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def edit(pattern, replacement, path=VERILOG):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count
    path.write_text(text)


def test_the_folder_passes_with_full_coverage_and_a_case_for_each_part_and_image(cli):
    Path("photos").mkdir()
    Image.fromarray(data.astronaut()).resize((9, 30)).save("photos/<a> & b.png")
    ran = cli("cosim", "photo.png", "photos", "--ip", "ip", "--junit", "results.xml", "--json")
    coverage = ran.report["coverage"]
    assert ran.status == 0 and coverage["reached"] == coverage["total"]
    assert set(coverage["groups"]["errors"]["reached"]) == {
        *("short_line", "long_line", "early_start", "missing_start", "bad_settings")
    }
    suite = ET.parse("results.xml").find("testsuite")
    assert [case.get("name") for case in suite.iter("testcase")] == [
        *PARTS,
        "photo.png",
        "photos/<a> & b.png",
    ]
    assert (suite.get("tests"), suite.get("failures")) == (str(len(PARTS) + 2), "0")
    assert [case["pixels"] for case in ran.report["cases"][-2:]] == [240, 270]


def test_an_edit_fails_and_its_line_repeats_it(cli):
    """Only the frames from reset can show this one: no register reads a committed setting."""
    edit(r"(committed_mean_1_0 <= 11'd)\d+", r"\g<1>1100")
    ran = cli("cosim", "photo.png", "--ip", "ip", "--seed", 5, "--junit", "results.xml")
    assert ran.status == 1 and ran.out.startswith("FAIL") and Path("cosim-mismatch.vcd").stat().st_size
    failure = ET.parse("results.xml").find(".//testcase[@name='reset-values']/failure")
    line = failure.text.splitlines()[-1]
    assert line == "repeat: latticeseg cosim --ip ip --seed 5 --only=reset-values" and line in ran.out
    again = cli(*shlex.split(line)[2:])
    assert again.status == 1 and failure.get("message") in again.out


@pytest.mark.parametrize(
    ("pattern", "replacement", "complaint"),
    [
        (r"\n *register_gain <= 16'd\d+;", "", "gain is"),
        (r"\[7:0\] m_axis_video_tdata", "[15:0] m_axis_video_tdata", "has 16 bits, not 8"),
    ],
    ids=["no reset", "port"],
)
def test_edits_fail_under_icarus(cli, pattern, replacement, complaint):
    edit(pattern, replacement)
    ran = cli("cosim", "--ip", "ip", *ICARUS, "--only", "reset-values")
    assert ran.status == 1 and complaint in ran.out


def test_a_model_that_was_edited_after_the_verilog_fails(cli):
    edit(r'"mean": \[?[\d.]+\]?', '"mean": [3.0]', Path("ip/my_core_model.json"))
    ran = cli("cosim", "--ip", "ip", *ICARUS, "--only", "reset-values")
    assert ran.status == 1 and "mean_0_0 is" in ran.out


@pytest.mark.parametrize("simulator", SIMULATORS)
def test_garbage_gets_the_tools_message(cli, simulator):
    VERILOG.write_text("garbage\n")
    ran = cli("cosim", "--ip", "ip", "--simulator", simulator, "--jobs", 1, "--junit", "results.xml")
    assert ran.refused("my_core.v:", "syntax error")
    assert "syntax error" in ET.parse("results.xml").find(".//error").get("message")


@pytest.mark.parametrize("simulator", [pytest.param("cxxrtl", marks=pytest.mark.slow), "icarus"])
def test_a_hand_tuned_version_in_several_files_as_windows_saves_them(cli, simulator):
    top, rest = VERILOG.read_text().split("endmodule\n", 1)
    top = top.replace("module my_core (", '`include "own defs.vh"\nmodule tuned (').replace(
        "~aresetn", "`RESET"
    )
    Path("rtl").mkdir()
    Path("rtl/own defs.vh").write_text("`define RESET !aresetn\n", encoding="utf-16")
    Path("rtl/top level.v").write_text(
        f'// Größe\n{top}initial $display("hello");\nendmodule\n', encoding="utf-8-sig", newline="\r\n"
    )
    Path("rtl/rest.v").write_text(rest)
    VERILOG.unlink()
    files = ("--verilog", "rtl/top level.v", "rtl/rest.v")
    ran = cli(
        "cosim", "photo.png", "--ip", "ip", *files, "--simulator", simulator, "--only", "photo.png", "--json"
    )
    assert (ran.status, ran.report["pixels"]) == (0, 240)


@pytest.mark.slow
def test_a_netlist_passes_with_the_options_that_made_it(cli):
    steps = "synth -flatten -top my_core -noalumacc -run :fine; write_verilog -noattr netlist.v"
    run_yosys(f"read_verilog {VERILOG}; {steps}", Path())
    ran = cli("cosim", "photo.png", *CORE[:-2], "--verilog", "netlist.v", "--json")
    assert ran.status == 0 and len(ran.report["cases"]) == len(PARTS) + 1


@pytest.mark.slow
@pytest.mark.parametrize("simulator", ["icarus", "verilator"])
def test_the_whole_regression_under_cocotb(cli, simulator):
    report = cli("cosim", "--ip", "ip", "--simulator", simulator, "--json").report
    assert report["passed"] and report["coverage"]["reached"] == report["coverage"]["total"]


@pytest.mark.slow
@pytest.mark.parametrize("only", [(), (*ICARUS, "--only", "camera")], ids=["cxxrtl", "icarus"])
def test_a_camera_core_is_checked_at_its_pins(cli, only):
    cli("verilog", "-o", "cam", "--fit", "photo.png", *CORE, "--lanes", 2, "--camera", "--camera-fifo", 16)
    report = cli("cosim", "photo.png", "--ip", "cam", *only, "--json").report
    assert report["passed"] and report["frames"] > 4
    if not only:
        assert report["coverage"]["reached"] == report["coverage"]["total"]
        assert "overflow" in report["coverage"]["groups"]["errors"]["reached"]


@pytest.mark.slow
def test_icarus_gets_the_top_of_a_large_frame_and_says_what_it_skipped(cli):
    cli("verilog", "-o", "tall", *CORE[:6], "--channels", 1, "--size", "24x2000", "--no-control")
    ran = cli("cosim", "--ip", "tall", *ICARUS, "--junit", "results.xml", "--json")
    assert ran.status == 0 and 3 * 24 <= ran.report["pixels"] <= 5 * 24
    assert ET.parse("results.xml").getroot().get("skipped") == "5"
    assert "short_line" in ran.report["coverage"]["groups"]["errors"]["missed"]
    assert cli("cosim", "--ip", "tall", *ICARUS, "--only", "stalls").refused("nothing was checked")


def test_a_video_is_spread_over_processes_in_pieces(cli, monkeypatch, write_video):
    monkeypatch.setattr(inputs, "_CASE_PIXELS", 20_000)
    write_video(Path("clip.mkv"), [data.astronaut()[n : n + 8, :16].copy() for n in range(5)])
    report = cli("cosim", "clip.mkv", "--ip", "ip", "--only", "clip.mkv", "--jobs", 2, "--json").report
    cases = {case["name"]: case["frames"] for case in report["cases"]}
    assert cases == {"clip.mkv from frame 0": 2, "clip.mkv from frame 2": 2, "clip.mkv from frame 4": 1}
    assert report["passed"] and report["dataflow"]["stations"][0]["beats"] == 5 * 128


def test_one_of_several_cores_is_chosen_by_prefix(cli):
    shutil.copy("ip/my_core.toml", "ip/other_core.toml")
    assert cli("cosim", "--ip", "ip").refused("my, other", "--prefix")
    assert cli("cosim", "--ip", "ip", "--prefix", "my", "--only", "resets").status == 0
    assert cli("cosim", "--ip", "ip", "--prefix", "other").refused("other_core.v")


@pytest.mark.parametrize(
    ("argv", "word"),
    [
        (["--ip", "."], "_core.toml"),
        (["--ip", "ip", "--stages", 3], "--stages"),
        (["--ip", "ip", "--no-model"], "--no-model"),
        (["--ip", "ip", "--only", "size"], "sizes"),
        (["--ip", "ip", "--verilog", VERILOG, "photo.png"], "before --verilog"),
        (["--ip", "ip", "--junit", VERILOG], ".xml"),
        (["wide.png", "--ip", "ip"], "wide.png: a 25×3"),
    ],
)
def test_bad_input_is_refused(cli, argv, word):
    Image.new("L", (25, 3)).save("wide.png")
    assert cli("cosim", *argv).refused(word)
