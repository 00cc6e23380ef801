"""The checks can fail: each fault planted in the gateware is caught, and named where it first shows."""

import re
from pathlib import Path

import numpy as np
import pytest
from amaranth import Const

from latticeseg.fixed.lattice import FixedLattice
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.params import Params
from latticeseg.picture.picture import Picture
from latticeseg_hdl.design import Design
from latticeseg_hdl.lattice import costs, neuron
from latticeseg_hdl.lib import window
from latticeseg_hdl.lib.pipeline import Timed
from latticeseg_hdl.verilog import emission
from latticeseg_sim.backends import four_state
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.backends.playback import play
from latticeseg_sim.backends.sources import verilog_of
from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.scenario import Scenario

SHAPE = (12, 15)
MODEL = ClassModel(np.array([[100.0], [150.0]]), np.full((2, 1), 20.0**2))
PARAMS = Params(channels=1, classes=2, stages=1, delta=1, max_width=15, control=False).resolve()
NOISE = np.random.default_rng(0).normal(125, 40, (*SHAPE, 1)).clip(0, 255).astype(np.uint8)


def one_frame(params=PARAMS):
    scenario = Scenario(Design.of(params, SHAPE, MODEL))
    scenario.send_frame(NOISE)
    return scenario


def afresh(design, taps):
    return emission.emit(design, taps=taps)


def ties_go_to_the_lowest_class(pipeline, scores, activations):
    return neuron.argmax(pipeline, scores, [Timed(Const(0, 1))] * len(scores))


def test_a_wrong_tie_rule_is_traced_to_its_stage_pixel_and_class(monkeypatch, tmp_path):
    params = PARAMS.replace(method="csnn", stages=2, lanes=2)
    monkeypatch.setattr(neuron, "winner", ties_go_to_the_lowest_class)
    verdict = cosimulate(one_frame(params), emit=afresh, evidence=tmp_path / "fault").verdict

    # The first pixel of class 1 with as many neighbours of each class.
    start = FixedLattice(Picture(NOISE), params, MODEL).labels
    votes = np.lib.stride_tricks.sliding_window_view(np.pad(2 * start.astype(int) - 1, 1), (3, 3))
    y, x = np.argwhere((start == 1) & (votes.sum(axis=(2, 3)) == 1))[0]
    first = verdict.first_difference
    assert verdict.mismatches > 0
    assert (first.stage, first.x, first.y, first.class_index, first.found, first.expected) == (
        1,
        x,
        y,
        0,
        1,
        0,
    )
    assert "tap_1_data" in Path(verdict.waveform).read_text()


def test_a_border_that_is_not_blanked_is_caught(monkeypatch):
    monkeypatch.setattr(window, "Mux", lambda inside, neighbour, outside: neighbour)
    run = cosimulate(one_frame(), emit=afresh)
    lattice = FixedLattice(Picture(NOISE), PARAMS, MODEL)
    lattice.relax(1, Links())
    wrong = run.seen.outputs[0].data.reshape(SHAPE) != lattice.labels
    assert run.verdict.mismatches == wrong.sum() > 0
    assert not wrong[1:-1, 1:-1].any()


def test_a_cost_that_wraps_is_caught_under_icarus(monkeypatch):
    monkeypatch.setattr(costs, "saturate", lambda value, bits: value[:bits])
    verdict = cosimulate(one_frame(PARAMS.replace(smoothness=0.3)), "icarus", emit=afresh).verdict
    assert verdict.mismatches > 0 and not verdict.faults


def with_output(text, port, value):
    undriven, count = re.subn(rf"assign {port} = [^;]+;|(?<=\(){port}(?=\))", "", text)
    assert count == 1
    return undriven.replace("endmodule", f"assign {port} = {value};\nendmodule", 1)


@pytest.mark.parametrize(
    ("port", "value", "complaint"),
    [
        ("m_axis_video_tdata", "8'bx", "m_axis_video_tdata is unknown"),
        ("m_axis_video_tuser", "0", "wrong tuser"),
        ("m_axis_video_tvalid", "0", "hung"),
    ],
)
def test_cocotb_sees_faults_of_the_port(port, value, complaint):
    verdict = cosimulate(
        one_frame(), "icarus", emit=lambda d, taps: with_output(verilog_of(d), port, value)
    ).verdict
    assert not verdict.passed and any(complaint in fault for fault in verdict.faults), verdict.faults


def test_the_replay_sees_an_x_that_two_states_hide():
    scenario = one_frame()
    good = verilog_of(scenario.design)
    library = compile_verilog(good, emission.TOP)
    bench = CoreBench(library, monitors=four_state.every_port(library))
    play(scenario.finish(), bench)
    record = bench.monitors["ports"].take()
    assert four_state.replay(good, library, record) == []
    (fault,) = four_state.replay(with_output(good, "m_axis_video_tlast", "1'bx"), library, record)
    assert "m_axis_video_tlast is x" in fault
