"""The frame core of multiscan and pyramid, against the fixed engine."""

import numpy as np
import pytest

from latticeseg import LatticesegError, Params, segment
from latticeseg.segmentation import plan
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_sim.checking.regression import random_settings, regression
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.jobs.engine import segment_rtl
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures

SMALL = {"max_width": 19, "max_height": 18, "channels": 1, "classes": 3, "stages": 1}
CORES = {
    "multiscan": {"method": "multiscan", "scans": 4, "converge": True, "weights": "paper"},
    "pyramid": {"method": "pyramid", "levels": 4, "detail": 0.3, "stages": 2, "statistics": True},
}
NOISE = np.random.default_rng(0).integers(256, size=(21, 26, 3), dtype=np.uint8)


def design_of(options):
    return pictures.random_design(Params(**SMALL | options).resolve(), (18, 19), np.random.default_rng(0))


@pytest.mark.parametrize("name", CORES)
def test_the_regression(name):
    verdict = cosimulate(regression(design_of(CORES[name]), seed=0, side=18)).verdict
    assert verdict.passed, verdict.complaints()
    assert verdict.frames >= 20


@pytest.mark.parametrize("name", CORES)
@pytest.mark.parametrize("shape", [(1, 1), (2, 3), (18, 19)])
def test_the_clocks_are_the_closed_forms(name, shape):
    design, rng = design_of(CORES[name]), np.random.default_rng(1)
    scenario, settings = Scenario(design), random_settings(design, shape, rng)
    scenario.commit(settings)
    for _ in range(2):
        scenario.send_frame(pictures.random_picture(design, rng, shape, settings.model))
    run, frame = cosimulate(scenario), scenario.oracle.frames[0]
    assert run.verdict.passed, run.verdict.complaints()
    period = run.seen.input_cycles[len(frame.beats)] - run.seen.input_cycles[0]
    least, most = (timing.frame_period(frame.params, *shape[::-1], passes) for passes in (1, frame.passes))
    # Repeats of a scan have only a bound, unless there is one scan.
    assert least <= period <= most if name == "multiscan" and shape != (1, 1) else period == most


@pytest.mark.slow
@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("method", CORES)
def test_the_rtl_engine_gives_the_fixed_engines_labels(method, preset):
    rtl = segment_rtl(plan(NOISE, Params.create(preset, method=method)))
    fixed = segment(NOISE, method=method, preset=preset, engine="fixed")
    assert np.array_equal(rtl.labels, fixed.labels) and len(np.unique(fixed.labels)) > 1
    assert rtl.energies == fixed.energies


@pytest.mark.parametrize("method", CORES)
def test_the_default_is_one_pass_of_eight_stages_in_the_frame_core(method):
    for params in (Params(method=method), Params(method=method, core="frame")):
        spec = Design.of(params).params
        assert (spec.core, spec.converge, spec.stages, spec.replace().converge) == ("frame", False, 8, False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"core": "stream"}, "use core frame"), ({"lanes": 2}, "use lanes 1"), ({"radius": 2}, "use radius 1")],
)
def test_what_is_past_the_limits_is_refused(options, cause):
    with pytest.raises(LatticesegError, match=cause):
        Design.of(Params(method="pyramid", **options))
