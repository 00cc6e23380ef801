"""The regression on cores with a colour table, costs for input, reject or a coarse lattice."""

import numpy as np
import pytest

from latticeseg.params import Params
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.stimulus import pictures

SMALL = {"max_width": 41, "channels": 1, "classes": 2, "stages": 1}
TABLE = {"pricing": "colours", "table_bits": 2}
QUICK = {
    "table": TABLE | {"channels": 3, "reject": 3, "coarse": 4, "lanes": 2, "statistics": True},
}
SLOW = {
    "costs": {"pricing": "input", "classes": 3},
    "adapt": {"adapt": True, "statistics": True, "reject": 3, "lanes": 2},
    "adapt in colour": {"adapt": True, "channels": 3, "classes": 3},
    "two words an entry": TABLE | {"classes": 7, "palette": True},
    "no data term": TABLE | {"method": "boundary", "core": "frame", "max_height": 6, "statistics": True},
    "more lanes than a cell": {"coarse": 2, "lanes": 4, "compact": True, "delta": 1},
    "large cells": {"coarse": 8, "pricing": "input", "robust": False},
    "frame": {"core": "frame", "max_height": 6, "reject": 2, "cost_unit": "tables", "regularize": 1},
}


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_the_regression(name):
    params = Params(**SMALL | (QUICK | SLOW)[name]).resolve()
    design = pictures.random_design(params, (5, 7), np.random.default_rng(0))
    verdict = cosimulate(regression(design, 0)).verdict
    assert verdict.passed, verdict.complaints()
    assert verdict.frames >= 30
