"""The dense kernel beside the processor's limits and the other methods; the fixed engine beside Verilog."""

import functools
import statistics
import time
from typing import Any

import numpy as np

from latticeseg import Params, segmentation
from latticeseg.discs import make_discs
from latticeseg.floating.lattice import FloatLattice
from latticeseg.floating.sweep import aligned_zeros
from latticeseg.jit.threads import thread_count
from latticeseg.lattice.operations import Links
from latticeseg.params import METHODS
from latticeseg.segmentation import Plan, plan
from latticeseg_sim.cosimulation import cosimulate, scenario_for
from latticeseg_sim.jobs.engine import design_of
from latticeseg_tools.bench import Setup, limits
from latticeseg_tools.bench.timing import FULL_HD, PHOTOS, median_seconds, milliseconds, on_threads, photo

_OPERATIONS_A_NEURON = 25
"""Of `floating.neuron` under the default rule: 8 for the score, 7 for the winner, 10 for the update."""
_CACHED_NEURONS = 32_768
"""Three planes of these are as large as a tile's ring."""


def run(setup: Setup) -> dict[str, Any]:
    shape, rounds = ((64, 96), 3) if setup.quick else (FULL_HD, 5)
    images = {"discs": make_discs(setup.seed, shape, 4).image, "photo": photo(PHOTOS[0], shape)}
    return {
        "dense_kernel": _dense_rate(images["photo"], 3 * rounds),
        "times_dense_mrf_an_iteration": {"threads": thread_count()}
        | {name: _methods(image, rounds) for name, image in images.items()},
        "fixed_against_verilog": _against_verilog(photo(PHOTOS[0], (16, 32) if setup.quick else (360, 640))),
    }


def _dense(planned: Plan, narrow: bool = False) -> np.ndarray:
    assert planned.model is not None
    lattice = FloatLattice(planned.picture, planned.params, planned.model, skip_settled=False, narrow=narrow)
    lattice.relax(planned.params.stages, Links())
    return lattice.labels


def _dense_rate(image: np.ndarray, rounds: int) -> dict[str, Any]:
    """The time includes the class costs and the labels; the operations counted are the iterations' alone."""
    planned, planes, turns = plan(image, Params()), aligned_zeros(3, _CACHED_NEURONS), 1000
    jobs = {
        "dense": on_threads(1, lambda: _dense(planned)),
        "bytes": on_threads(1, lambda: _dense(planned, narrow=True)),
        "arithmetic": lambda: limits.arithmetic(turns**2, 1.0, 1.0),
        "traffic": lambda: limits.traffic(turns, planes),
    }
    seconds = median_seconds(jobs, rounds)
    updates = image[..., 0].size * planned.params.stages / seconds["dense"]
    neurons = updates * planned.params.classes
    operations = turns**2 * limits.OPERATIONS_A_ROUND / seconds["arithmetic"]
    moved = turns * _CACHED_NEURONS / seconds["traffic"]
    return {
        "threads": 1,
        "million_pixel_updates_a_second": round(updates / 1e6),
        "the_same_in_bytes": round(updates * seconds["dense"] / seconds["bytes"] / 1e6),
        "arithmetic_limit_billion_operations_a_second": round(operations / 1e9, 1),
        "share_of_arithmetic_limit": round(neurons * _OPERATIONS_A_NEURON / operations, 3),
        "cache_limit_billion_neurons_a_second": round(moved / 1e9, 2),
        "share_of_cache_limit": round(neurons / moved, 3),
    }


def _methods(image: np.ndarray, rounds: int) -> dict[str, Any]:
    """Whole runs after the fit, with edge detection and the pyramid's upper levels."""
    plans = {name: segmentation.plan(image, Params(method=name)) for name in METHODS if name != "regions"}
    jobs = {name: functools.partial(segmentation.run, planned) for name, planned in plans.items()}
    iterations = {name: job().iterations for name, job in jobs.items()}
    seconds = median_seconds({"dense": lambda: _dense(plans["mrf"]), **jobs}, rounds)
    dense = seconds["dense"] / iterations["mrf"]
    return {
        "dense_mrf_ms": milliseconds(seconds["dense"]),
        "pixels_that_skipping_changes": int((_dense(plans["mrf"]) != jobs["mrf"]().labels).sum()),
        **{name: round(seconds[name] / iterations[name] / dense, 2) for name in plans},
    }


def _against_verilog(image: np.ndarray) -> dict[str, Any]:
    """The simulator's time leaves out its compilation, and the fixed engine's run that it is checked by."""
    planned = segmentation.plan(image, Params())
    simulated = []
    for _ in range(3):
        scenario = scenario_for(design_of(planned))
        scenario.send_frame(planned.picture.codes())
        start = time.perf_counter()
        cosimulate(scenario)
        simulated.append(time.perf_counter() - start)
    fixed = median_seconds({"fixed": lambda: segmentation.run(planned, "fixed")}, 3)["fixed"]
    return {
        "threads": 1,
        "pixels": image[..., 0].size,
        "fixed_ms": milliseconds(fixed),
        "cxxrtl_ms": milliseconds(statistics.median(simulated)),
        "times_verilog": round(statistics.median(simulated) / fixed, 1),
    }
