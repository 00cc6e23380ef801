import numpy as np
import pytest

from latticeseg.params import HARDWARE_GROUPS, OPTIONS, Params
from latticeseg_hdl.design import Design
from latticeseg_sim.soak import Trial, random_options, run_trial


@pytest.mark.parametrize("index", [0, 5])
def test_a_slice_of_the_soak(index):
    result = run_trial(Trial(seed=0, index=index))
    assert result.passed, (result.options, result.verdict.complaints(), result.unknowns)
    assert result.verdict.frames >= 10


@pytest.mark.slow
def test_a_deep_core_runs_until_it_has_made_its_updates():
    result = run_trial(Trial(seed=0, index=0, updates=10**7))
    assert result.passed and result.verdict.pixel_updates >= 10**7


def test_the_draws_can_be_built_and_vary_every_hardware_option():
    rng = np.random.default_rng(0)
    drawn = [Design.of(Params(**random_options(rng, wide=n >= 200))).params for n in range(212)]
    shaping = {
        name for name, (_, option) in OPTIONS.items() if option.group in (*HARDWARE_GROUPS, "bit widths")
    }
    constant = {name for name in shaping if len({getattr(params, name) for params in drawn}) == 1}
    assert constant == {"camera", "camera_bus", "camera_fifo"}
    assert {params.lanes for params in drawn} == {1, 2, 4, 8}
