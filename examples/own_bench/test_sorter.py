"""Your own top level and cocotb bench, with latticeseg's scoreboard. Run it with `pytest`."""

from pathlib import Path

import cocotb
import skimage.data
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiStreamBus, AxiStreamSource

from latticeseg_sim.scoreboard import Scoreboard
from latticeseg_tools.cli import main as latticeseg


@cocotb.test()
async def labels_are_exact(dut):
    board = Scoreboard(
        dut, "ip", input="pixels", output="labels", clock=dut.clk, reset=dut.rst, reset_level=1
    )
    source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "pixels"), dut.clk, dut.rst)
    dut.rst.value = dut.labels_tready.value = 1
    Clock(dut.clk, 10, "ns").start(start_high=False)
    await ClockCycles(dut.clk, 2)
    dut.rst.value = 0
    for line in board.packets(skimage.data.coins()[:96:4, :128:4]):
        await source.send(line)
    await source.wait()
    await board.finish()


def test_sorter(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(here := Path(__file__).parent)
    options = ["--size", "32x24", "--channels", "1", "--classes", "2", "--stages", "2"]
    assert latticeseg(["verilog", "-o", str(tmp_path / "ip"), *options]) == 0
    runner, sources = get_runner("icarus"), [here / "sorter.v", tmp_path / "ip/latticeseg_core.v"]
    runner.build(sources=sources, hdl_toplevel="sorter", build_dir=tmp_path, timescale=("1ns", "1ps"))
    runner.test(test_module="test_sorter", hdl_toplevel="sorter")
