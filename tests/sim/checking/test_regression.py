"""The regression under cocotb: registers, sizes from 1×1, pauses, commits, broken frames and resets."""

import numpy as np
import pytest

from latticeseg.params import Params
from latticeseg_sim import soak
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.stimulus import pictures

SMALL = {"max_width": 12, "channels": 1, "classes": 2, "stages": 1}
MATRIX = {
    "colour": {"channels": 3, "lanes": 2, "stages": 2, "statistics": True},
    "paper": {"classes": 3, "weights": "paper", "update": "normalize", "delta": 0.25, "control": False},
    "packets": {"method": "boundary", "lanes": 4, "pixel_bits": 10, "tlast": "packet", "control": False},
    "frame": {"core": "frame", "max_height": 5, "max_iterations": 3, "control": False},
    "regularizer": {"core": "regularizer", "classes": 5, "regularize": 1, "palette": True, "control": False},
}


def verdict_of(options, simulator, seed=0):
    params, rng = Params(**options).resolve(), np.random.default_rng(seed)
    shape = min(4, params.max_height), min(7, params.max_width)
    design = pictures.random_design(params, shape, rng)
    return cosimulate(regression(design, seed, side=6), simulator).verdict


@pytest.mark.parametrize("name", MATRIX)
def test_under_icarus(name):
    verdict = verdict_of(SMALL | MATRIX[name], "icarus")
    assert verdict.passed, verdict.complaints()
    assert verdict.frames >= 10


@pytest.mark.slow
def test_shading_under_icarus():
    options = {"lanes": 4, "max_width": 20, "max_height": 20, "shading": "fit", "statistics": True}
    verdict = verdict_of(SMALL | options, "icarus")
    assert verdict.passed, verdict.complaints()


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(12))
def test_random_cores_under_icarus(seed):
    verdict = verdict_of(soak.random_options(np.random.default_rng([1, seed])), "icarus", seed)
    assert verdict.passed, verdict.complaints()


@pytest.mark.slow
def test_under_verilator():
    verdict = verdict_of(SMALL | MATRIX["colour"], "verilator")
    assert verdict.passed, verdict.complaints()
    assert verdict.registers_read > 100
