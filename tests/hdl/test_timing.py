"""The closed forms equal the simulated clocks."""

import dataclasses

import numpy as np
import pytest

from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import TOP
from latticeseg_sim import soak
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.backends.sources import verilog_of
from latticeseg_sim.checking.regression import random_settings
from latticeseg_sim.compiled import compile_verilog
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.oracle import expected_frames, input_beats
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures

SMALL = {"max_width": 24, "max_height": 12, "channels": 1, "classes": 2, "stages": 1}
CORES = {
    "tables": {"lanes": 2, "stages": 2, "cost_unit": "tables", "adapt": True},
    "frame": {"core": "frame", "statistics": True, "max_iterations": 4, "shading": "fit"},
    "boundary": {"method": "boundary", "regularize": 1, "control": False},
}


def design_of(options):
    params = Params(**options).resolve()
    shape = min(6, params.max_height), min(11, params.max_width)
    return pictures.random_design(params, shape, np.random.default_rng(0))


def check_closed_forms(options):
    design, rng = design_of(options), np.random.default_rng(1)
    params = design.params
    shapes = [(1, 1), (min(3, params.max_height), params.max_width)] if params.control else []
    for shape in [None, *shapes]:
        scenario = Scenario(design)
        if shape:
            scenario.commit(random_settings(design, shape, rng))
        for _ in range(3):
            scenario.send_frame(pictures.random_picture(design, rng, shape))
        run = cosimulate(scenario)
        assert run.verdict.passed, run.verdict.complaints()
        taken, given = run.seen.input_cycles.reshape(3, -1), run.seen.output_cycles.reshape(3, -1)
        for n, frame in enumerate(scenario.oracle.frames[:2]):
            size = (params, *frame.labels.shape[::-1], frame.passes)
            assert given[n, 0] - taken[n, 0] == timing.latency(*size)
            assert given[n, -1] - taken[n, 0] + 1 == timing.frame_cycles(*size)
            assert taken[n + 1, 0] - taken[n, 0] == timing.frame_period(*size)
        assert (np.diff(taken) == 1).all() and (np.diff(given) == 1).all()


@pytest.mark.parametrize("name", CORES)
def test_latency_frame_cycles_and_period(name):
    check_closed_forms(SMALL | CORES[name])


@pytest.mark.slow
@pytest.mark.parametrize("costs", [{}, {"pricing": "colours", "table_bits": 2}])
def test_the_same_with_a_coarse_lattice(costs):
    check_closed_forms(SMALL | {"coarse": 2} | costs)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(16))
def test_the_same_on_random_cores(seed):
    options = soak.random_options(np.random.default_rng([2, seed]))
    # The finder's time depends on the picture, and an endless frame has no period.
    options |= {"objects": False, "line_scan": False}
    # The repeats of a scan have only a bound.
    check_closed_forms(options | {"converge": False} if options.get("method") == "multiscan" else options)


def test_a_commit_adds_its_cycles_between_two_frames():
    design = design_of(SMALL | CORES["tables"])
    bench, commit = (
        CoreBench(compile_verilog(verilog_of(design), TOP)),
        {r.name: r for r in design.registers}["commit"],
    )
    pixels = pictures.random_picture(design, np.random.default_rng(2))
    beats = input_beats(pixels, design.params)
    bench.send(beats)
    bench.send(beats)
    bench.wait(bench.source, 1, "a frame")
    bench.write(commit.address, commit.pack(apply=1))
    out = bench.receive(2 * len(beats))
    # The commit also undid what the core had learnt from the first frame.
    assert np.array_equal(out.data[len(beats) :], expected_frames(design, [pixels])[0].beats.data)
    period = timing.frame_period(design.params, design.width, design.height)
    assert bench.source.cycles[len(beats)] - bench.source.cycles[0] == period + timing.commit_cycles(
        design.params
    )


def test_a_commit_in_any_clock_changes_whole_frames_only():
    design, rng = design_of(SMALL | CORES["frame"]), np.random.default_rng(3)
    library, table = compile_verilog(verilog_of(design), TOP), {r.name: r for r in design.registers}
    model = dataclasses.replace(pictures.random_model(design.params, rng), shading=design.model.shading)
    pixels = pictures.random_picture(design, rng)
    changed = Design.of(design.params, (design.height, design.width), model)
    old, new = (expected_frames(each, [pixels])[0] for each in (design, changed))
    assert not np.array_equal(old.labels, new.labels)
    period = timing.frame_period(design.params, design.width, design.height, old.passes)

    seen = set()
    for delay in range(period - 24, period + 8):
        bench = CoreBench(library)
        for register in changed.registers:
            if register.name.startswith(("mean", "scale", "offset")):
                bench.write(register.address, register.reset)
        for _ in range(3):
            bench.send(input_beats(pixels, design.params))
        bench.simulator.run(delay)
        bench.write(table["commit"].address, 1)
        answered = bench.simulator.cycle
        frames = bench.receive(3 * len(old.beats)).data.reshape(3, *old.labels.shape)
        is_new = [np.array_equal(labels, new.labels) for labels in frames]
        assert all(
            fresh or np.array_equal(labels, old.labels) for fresh, labels in zip(is_new, frames, strict=True)
        )
        assert is_new[1] or bench.source.cycles[len(old.beats)] <= answered
        seen.add(tuple(is_new))
    assert seen == {(False, True, True), (False, False, True)}
