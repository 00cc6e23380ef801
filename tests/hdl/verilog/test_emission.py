"""The Verilog as a reviewer meets it."""

import re
import shlex
import subprocess

import numpy as np
import pytest

from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import emit
from latticeseg_sim.soak import random_options


def test_the_default_core_is_short_and_has_each_module_once():
    text = emit(Design.of(Params()))
    modules = dict(re.findall(r"^module (\w+) (.*?)^endmodule", text, re.MULTILINE | re.DOTALL))
    assert len(set(modules.values())) == len(modules)
    assert [name for name in modules if "stage" in name] == ["latticeseg_core__stage"]
    assert re.findall(r"latticeseg_core__stage (\w+) \(", text) == [f"stage_{n}" for n in range(1, 9)]
    assert text.isascii() and text.count("\n") < 4000
    assert not re.search(r"\\|\[-1:|lint_off|\$(?!signed)", text)


def test_the_headers_command_makes_the_file_again(cli, tmp_path, monkeypatch):
    options = ["--prefix", "sorter", "--size", "40x30", "--classes", 3, "--stages", 1, "--no-control"]
    cli("verilog", "-o", tmp_path, *options)
    text = (tmp_path / "sorter_core.v").read_text()
    header = text.partition("\n\n")[0]
    assert all(line.startswith("//") for line in header.splitlines())
    assert all(word in header for word in ("40x30", "classes=3", "control=false"))
    assert re.search(r"latticeseg \d+\.\d+", header)
    monkeypatch.chdir(tmp_path)
    _, program, *argv = shlex.split(header.splitlines()[-1])
    assert program == "latticeseg" and cli(*argv).status == 0
    assert (tmp_path / argv[-1] / "sorter_core.v").read_text() == text


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(24))
def test_verilator_finds_nothing(seed, tmp_path):
    options = random_options(np.random.default_rng(seed)) if seed else {}
    options["camera"] = seed % 3 == 1 and options["tlast"] != "packet"
    (tmp_path / "core.v").write_text(emit(Design.of(Params(**options))))
    done = subprocess.run(
        ["verilator", "--lint-only", "core.v"], cwd=tmp_path, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_ports_have_vivados_attributes_and_only_synchronisers_async_reg():
    text = emit(Design.of(Params(camera=True, stages=1, classes=2, channels=1)))
    ports = re.findall(r"((?: *\(\*.*\n)*) *(?:in|out)put .* (\w+)", text.partition(");")[0])
    marks = {name: re.findall('"(.*)"', attributes) for attributes, name in ports}
    assert marks["m_axis_video_tuser"] == ["xilinx.com:interface:axis:1.0 m_axis_video TUSER"]
    assert marks["s_axi_ctrl_wstrb"] == ["xilinx.com:interface:aximm:1.0 s_axi_ctrl WSTRB"]
    assert marks["aclk"][1] == "ASSOCIATED_BUSIF m_axis_video:s_axi_ctrl, ASSOCIATED_RESET aresetn"
    assert {name for name in marks if not marks[name]} == {"camera_vsync", "camera_de", "camera_data"}
    assert re.findall(r'ASYNC_REG = "TRUE" \*\) reg .*?(\w+) =', text) == ["stage0", "stage1"] * 4
