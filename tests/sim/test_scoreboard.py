"""The cocotb tests here run in one simulator, on the core's own ports."""

import itertools
from pathlib import Path

import cocotb
import numpy as np
import pytest
from cocotb.clock import Clock
from cocotb.triggers import ClockCycles
from cocotb_tools.check_results import get_results
from cocotb_tools.runner import get_runner
from cocotbext.axi import AxiLiteBus, AxiLiteMaster, AxiStreamBus, AxiStreamSink, AxiStreamSource

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_sim.backends.sources import verilog_of
from latticeseg_sim.scoreboard import Scoreboard
from latticeseg_tools.export.recipe import Recipe

PARAMS = Params(classes=2, stages=1, channels=1, lanes=2, max_width=16)
NOISE = np.random.default_rng(0).integers(0, 256, (6, 9), np.uint8)
OTHER = ClassModel(np.array([[20.0], [90.0]]), np.full((2, 1), 400.0))
WIDTH, COMMIT, DELTA = 0x40, 0x24, 0x48


class Bench:
    def __init__(self, dut, ip="ip", **options):
        self.dut, self.board = dut, Scoreboard(dut, ip, **options)
        clocking = dut.aclk, dut.aresetn, False
        self.source = AxiStreamSource(AxiStreamBus.from_prefix(dut, "s_axis_video"), *clocking)
        self.sink = AxiStreamSink(AxiStreamBus.from_prefix(dut, "m_axis_video"), *clocking)
        self.sink.set_pause_generator(itertools.cycle([0, 0, 1]))
        self.control = AxiLiteMaster(AxiLiteBus.from_prefix(dut, "s_axi_ctrl"), *clocking)
        Clock(dut.aclk, 10, "ns").start(start_high=False)

    async def reset(self):
        self.dut.aresetn.value = 0
        await ClockCycles(self.dut.aclk, 2)
        self.dut.aresetn.value = 1
        return self

    async def send(self, image, lines=slice(None)):
        for line in self.board.packets(image)[lines]:
            await self.source.send(line)
        await self.source.wait()

    async def write(self, *writes):
        for address, word in writes:
            await self.control.write_dword(address, word)


@cocotb.test()
async def it_follows_commits_broken_frames_and_resets(dut):
    bench = await Bench(dut).reset()
    await bench.send(NOISE, slice(3))
    await bench.write((WIDTH, 5), (COMMIT, 1))
    await bench.send(NOISE, slice(3, None))
    await bench.send(NOISE[:, :5])
    await bench.write(*bench.board.settings((4, 9), OTHER, smoothness=0.5))
    await bench.send(NOISE[:2])
    await bench.send(NOISE[:4])
    await ClockCycles(dut.aclk, 200)
    await bench.reset()
    await bench.send(NOISE)
    verdict = await bench.board.finish()
    assert (verdict.frames, verdict.pixels) == (5, 54 + 30 + 36 + 36 + 54)


@cocotb.test()
async def another_cores_labels_fail(dut):
    bench = await Bench(dut, "other", input=None).reset()
    bench.board.expect(NOISE)
    await bench.send(NOISE)
    with pytest.raises(AssertionError, match=r"frame 0, pixel x=\d y=\d: the label is 0, not 1"):
        await bench.board.finish()


@cocotb.test()
async def labels_that_never_come_fail(dut):
    bench = await Bench(dut).reset()
    bench.sink.set_pause_generator(itertools.repeat(1))
    await bench.send(NOISE)
    with pytest.raises(AssertionError, match="54 wrong pixels"):
        await bench.board.finish(patience=100)


@cocotb.test()
async def no_frame_is_no_pass(dut):
    bench = await Bench(dut).reset()
    with pytest.raises(AssertionError, match="nothing was checked"):
        await bench.board.finish()


@cocotb.test()
async def unknown_settings_and_prefixes_are_named(dut):
    with pytest.raises(LatticesegError, match="video_tdata is missing"):
        Scoreboard(dut, "ip", output="video")
    bench = await Bench(dut).reset()
    await bench.write((DELTA, 2), (COMMIT, 1))
    with pytest.raises(AssertionError, match="a commit changed delta"):
        await bench.board.finish()


@pytest.mark.parametrize("pricing", ["gaussians", pytest.param("colours", marks=pytest.mark.slow)])
def test_the_scoreboard(tmp_path, monkeypatch, pricing):
    params = PARAMS.replace(pricing=pricing, table_bits=2)
    monkeypatch.syspath_prepend(Path(__file__).parent)
    recipe = Recipe(params, shape=NOISE.shape)
    recipe.save(tmp_path / "ip")
    Recipe(params, shape=NOISE.shape, model=OTHER).save(tmp_path / "other")
    (tmp_path / "core.v").write_text(verilog_of(recipe.design()))
    runner, top = get_runner("icarus"), {"hdl_toplevel": "latticeseg_core"}
    runner.build(sources=[tmp_path / "core.v"], build_dir=tmp_path, timescale=("1ns", "1ps"), **top)
    assert get_results(runner.test(test_module="test_scoreboard", **top)) == (5, 0)
