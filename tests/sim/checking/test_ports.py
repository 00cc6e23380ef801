"""The regression on cores with objects, a pixel format, an overlay or an endless frame."""

import dataclasses

import numpy as np
import pytest

import latticeseg
from latticeseg.fixed.objects import RECORD, objects_of
from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.video.rasters import VideoTiming
from latticeseg_sim.backends.sources import generic_design
from latticeseg_sim.checking.parts import part_scenario
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.checking.verdict import judge
from latticeseg_sim.cosimulation import cosimulate
from latticeseg_sim.jobs.job import Job
from latticeseg_sim.oracle import Settings
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures

SMALL = {"max_width": 41, "max_height": 20, "channels": 1, "classes": 2, "stages": 1}
QUICK = {
    "everything": {
        "objects": True,
        "overlay": True,
        "line_scan": True,
        "pixel_format": "yuv422",
        "channels": 3,
    }
}
SLOW = {
    "packets": {"objects": True, "tlast": "packet", "pixel_format": "rgbx", "channels": 3, "lanes": 2},
    "coarse": {"line_scan": True, "overlay": True, "coarse": 4, "reject": 3, "pixel_bits": 10},
    "frame": {"objects": True, "core": "frame", "max_height": 6, "connectivity": 4, "palette": True},
}


def design_of(name):
    params = Params(**SMALL | (QUICK | SLOW)[name]).resolve()
    if name in QUICK:  # So that the jobs below share its simulator.
        return generic_design(params)
    return pictures.random_design(params, (5, 7), np.random.default_rng(0))


@pytest.mark.parametrize("name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)])
def test_the_regression(name):
    design = design_of(name)
    verdict = cosimulate(regression(design, 0)).verdict
    assert verdict.passed, verdict.complaints()
    assert verdict.frames >= 30 and (verdict.objects > 100) == design.params.objects


def two_frames(pixels, model=None):
    design = design_of("everything")
    scenario = Scenario(design)
    scenario.commit(Settings(design.params.replace(min_area=2), pixels.shape[:2], model or design.model))
    for _ in range(2):
        scenario.send_frame(pixels)
    return scenario, cosimulate(scenario)


def test_the_records_are_the_objects_of_the_fixed_engines_labels_under_the_users_numbers():
    design = design_of("everything")
    model = dataclasses.replace(design.model, labels=(200, 7))
    pixels = pictures.random_picture(design, np.random.default_rng(1), (20, 41))
    _, run = two_frames(pixels, model)
    labels = latticeseg.segment(pixels, engine="fixed", model=model, stages=1, pixel_format="yuv422").labels
    expected = latticeseg.objects(labels, min_area=2).tolist()
    found = objects_of(np.ascontiguousarray(run.seen.records[0].data).view(RECORD)[:, 0]).tolist()
    assert sorted(found) == sorted(2 * expected) and {each[0] for each in found} == {200, 7}
    assert run.verdict.objects == len(found)


@pytest.mark.parametrize("width", [4, 30])
def test_a_calm_frame_takes_the_closed_forms_clocks(width):
    scenario, run = two_frames(np.full((6, width, 3), 90, np.uint8))
    params, taken = scenario.design.params, run.seen.input_cycles
    assert run.seen.output_cycles[0] - taken[0] == timing.latency(params, width, 6)
    assert taken[6 * width] - taken[0] == timing.frame_period(params, width, 6)


def test_a_wrong_or_missing_record_fails_the_verdict():
    scenario, run = two_frames(np.full((3, 4, 3), 90, np.uint8))
    (records,) = run.seen.records
    run.seen.records = [records[:3]]
    assert judge(scenario, run.seen).faults == ["3 records came out, not 4"]
    records.data[2, 12] += 1
    run.seen.records = [records]
    assert judge(scenario, run.seen).faults == ["frame 1, record 0: area is 13, not 12"]


@pytest.mark.slow
def test_a_dvp_camera_at_its_pins():
    options = {"camera": True, "camera_bus": "dvp", "camera_fifo": 16, "pixel_format": "yuv422", "lanes": 2}
    params = Params(**SMALL | options | {"channels": 3, "objects": True, "line_scan": True}).resolve()
    design = pictures.random_design(params, (5, 7), np.random.default_rng(0))
    for part in ("reset-values", "sizes", "stalls", "camera"):
        verdict = cosimulate(part_scenario(design, part, 0)).verdict
        assert verdict.passed and verdict.objects, (part, verdict.complaints())


def test_a_line_scan_cameras_frames_follow_each_other_with_no_blanking():
    design = dataclasses.replace(design_of("everything"), width=30, height=6)
    frames = [np.full((6, 30, 3), 90, np.uint8)]
    report = Job(design=design, frames=frames, timing=VideoTiming.parse("31x6@60", (6, 30))).run()
    assert report.verdict.passed and report.camera.keeps_up and report.camera.fifo_depth == 0
    assert (report.verdict.frames, report.verdict.pixels) == (1, (2 * 6 + 1) * 30)
