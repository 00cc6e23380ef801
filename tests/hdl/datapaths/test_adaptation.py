"""A core that refits its own classes, with no processor."""

import numpy as np
import pytest
from scipy import ndimage

from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_hdl.design import Design
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.oracle import Settings
from latticeseg_sim.scenario import Scenario

MEANS = np.array([40.0, 90.0, 140.0])
TRUTH = np.tile(np.arange(48) // 16, (32, 1))
PARAMS = Params(channels=1, stages=1, max_width=48, max_height=32, adapt=True)
DESIGN = Design.of(PARAMS, TRUTH.shape, ClassModel(MEANS[:, None], np.full((3, 1), 8.0**2)))


def errors(scenes, frozen=False):
    """The Verilog's share of wrong pixels in each `(truth, light)` scene."""
    rng, scenario = np.random.default_rng(0), Scenario(DESIGN)
    if frozen:
        scenario.freeze(True)
    for truth, light in scenes:
        scenario.send_frame(np.rint(rng.normal(MEANS[truth] + light, 8)).clip(0, 255).astype(np.uint8))
    run = cosimulate(scenario)
    assert run.verdict.passed, run.verdict.complaints()
    labels = run.seen.outputs[0].data.reshape(len(scenes), *TRUTH.shape)
    return (labels != [truth for truth, _ in scenes]).mean(axis=(1, 2))


def test_it_follows_a_drift_of_the_light_that_defeats_a_fixed_model():
    dawn = [(TRUTH, light) for light in range(0, 81, 4)]
    assert errors(dawn).max() < 0.02
    assert errors(dawn, frozen=True)[-1] > 0.6


@pytest.mark.parametrize("absent", [1, 2])
def test_a_class_outlasts_frames_that_have_none_of_it(absent):
    without = np.where(absent == TRUTH, 0, TRUTH)
    assert errors([(TRUTH, 0), *[(without, 0)] * 6, (TRUTH, 0)]).max() < 0.02


@pytest.mark.parametrize("grain", [0, 1.5])
def test_empty_frames_leave_a_class_that_is_four_sigmas_away(grain):
    rng = np.random.default_rng(0)
    model = ClassModel(np.array([[100.0], [132.0], [250.0]]), np.full((3, 1), 8.0**2))
    scenario = Scenario(DESIGN)
    scenario.commit(Settings(DESIGN.params, TRUTH.shape, model))
    for _ in range(60):
        noise = ndimage.gaussian_filter(rng.normal(size=TRUTH.shape), grain, mode="wrap")
        scenario.send_frame(np.rint(100 + 8 * noise / noise.std()).astype(np.uint8))
    scenario.check()
    scenario.expect("live_mean_1_0", 132 * 8)
    run = cosimulate(scenario)
    assert run.verdict.passed, run.verdict.complaints()
    assert run.seen.outputs[0].data[-TRUTH.size :].mean() < 0.04
