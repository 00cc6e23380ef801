"""The tests that a mutant must survive: the regression, and long runs that it has no time for."""

import dataclasses
import functools
from collections.abc import Callable

import numpy as np

from latticeseg.fixed.formats import PASS_BITS
from latticeseg.lattice.model import ClassModel
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_sim.checking.parts import part_scenario, parts_of
from latticeseg_sim.checking.regression import regression
from latticeseg_sim.oracle import Settings
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures
from latticeseg_sim.stimulus.script import Idle, Script

Trial = tuple[Scenario, Script]

_REGRESSIONS, _LONG_RUNS, _LONG_FRAMES = 39, 10, 40
_LEAST_PATIENCE = 10_000
_LIMITS = ("max_passes", "patience")


def trials(design: Design, seed: int, side: int) -> list[Callable[[], Trial]]:
    """Each is made when it is called, since most mutants fall to the first few."""
    params = design.params
    scenarios = [functools.partial(_at_full_speed, design, seed, wait) for wait in (40, 41)]
    scenarios += [functools.partial(regression, design, seed + n + 1, side) for n in range(_REGRESSIONS)]
    scenarios += [functools.partial(_part, design, name, seed) for name in parts_of(design)]
    if design.kind.takes_labels:
        scenarios += [functools.partial(_lopsided, design, seed + n) for n in range(_LONG_RUNS)]
    if params.coarse > 1:
        scenarios += [functools.partial(_noisy_cells, design, seed + n) for n in range(_LONG_RUNS)]
    makers: list[Callable[[], Trial]] = [functools.partial(_finished, make) for make in scenarios]
    if params.converge and not params.data_term:
        stops = [(limit, 0x5555 >> shift, 40) for shift in range(12, 0, -1) for limit in _LIMITS]
        # To the counters' top bit. A fault that toggles with the clock shows at only one of two starts.
        stops += [("max_passes", 2 ** (PASS_BITS - 1) + 2, wait) for wait in (40, 41)]
        makers += [functools.partial(_never_settling, design, *stop) for stop in stops]
    return makers


def _finished(make: Callable[[], Scenario]) -> Trial:
    scenario = make()
    return scenario, scenario.finish()


def _part(design: Design, name: str, seed: int) -> Scenario:
    scenario = part_scenario(design, name, seed)
    scenario.pauses = scenario.pauses or {"output": np.ones(1, bool)}  # So that its clocks are not counted.
    return scenario


def _at_full_speed(design: Design, seed: int, wait: int) -> Scenario:
    """Two frames with no pauses, for a core that has been idle, whose clocks must be the closed form's."""
    scenario, rng = Scenario(design), np.random.default_rng(seed)
    scenario.actions.append(Idle(timing.commit_cycles(design.params) + wait))
    for _ in range(2):
        scenario.send_frame(pictures.random_picture(design, rng))
    return scenario


def _noisy_cells(design: Design, seed: int) -> Scenario:
    """The largest frames, with a random colour in each cell, so that the coarse lattice has close calls."""
    params, rng = design.params, np.random.default_rng(seed)
    scenario, shape = Scenario(design, {"output": np.ones(1, bool)}), (params.max_height, params.max_width)
    for _ in range(_LONG_FRAMES):
        # Each class is the cheapest for a like share of the levels, and `reject` for those between them.
        ramp = ClassModel.grey_ramp(params.classes, params.channels, params.pixel_bits)
        smooth = params.replace(smoothness=rng.uniform(2, 8), reject=params.reject and rng.uniform(0.05, 0.3))
        scenario.commit(Settings(smooth, shape, ramp))
        cells = rng.integers(2**params.pixel_bits, size=(*shape, params.channels))
        rows, columns = (np.arange(size) // params.coarse for size in shape)
        scenario.send_frame(cells[rows][:, columns].astype(np.min_scalar_type(2**params.pixel_bits - 1)))
    return scenario


def _lopsided(design: Design, seed: int) -> Scenario:
    """The largest frames, of noise whose mix of labels keeps changing, so that pressures saturate."""
    params, rng = design.params, np.random.default_rng(seed)
    scenario = Scenario(design, {"output": np.ones(1, bool)})
    scenario.commit(Settings(params, (params.max_height, params.max_width), design.model))
    for _ in range(_LONG_FRAMES):
        bands = np.array_split(np.arange(params.max_height), rng.integers(1, 12))
        mixes = rng.dirichlet(np.full(params.classes, rng.choice([0.5, 2, 20])), len(bands))
        rows = [
            rng.choice(params.classes, (len(band), params.max_width), p=mix)
            for band, mix in zip(bands, mixes, strict=True)
        ]
        scenario.send_frame(np.concatenate(rows).astype(np.uint8))
        scenario.send_frame(_dotted(params.classes, (params.max_height, params.max_width), rng))
    return scenario


def _dotted(classes: int, shape: tuple[int, int], rng: np.random.Generator) -> np.ndarray:
    """Lone dots of one phase, on a ground with a stripe. A full row of them saturates a pressure."""
    labels = np.full(shape, rng.integers(classes), np.uint8)
    labels[:, : rng.integers(3, 7)] = rng.integers(classes)
    for row in labels[rng.integers(2) :: 2, rng.integers(2) :: 2]:
        row[rng.random(len(row)) < rng.choice([0.03, 0.1, 1])] = rng.integers(classes)
    return labels


def _never_settling(design: Design, limit: str, count: int, wait: int) -> Trial:
    """A frame that ends only by the register `limit`, which holds `count`.

    With no data term, two unlike pixels swap labels for ever. Two more passes change only the count.
    """
    scenario, few = Scenario(design, {"output": np.ones(1, bool)}), 2 + count % 2
    rule = {"patience": few, "max_iterations": 99} if limit == "patience" else {"max_iterations": few}
    params = design.params.replace(delta=1, **rule)
    scenario.commit(Settings(params, (1, 2), ClassModel.grey_ramp(params.classes, 1, 8)))
    for name in _LIMITS:
        scenario.write(name, count if name == limit else 2**PASS_BITS - 1)
    scenario.write("commit", apply=1)
    scenario.actions.append(Idle(wait))
    scenario.send_frame(np.array([[0, 255]], np.uint8))
    scenario.oracle.registers["passes"] += count - few
    patience = 2 * timing.frame_period(params, 2, 1, scenario.oracle.registers["passes"])
    return scenario, dataclasses.replace(scenario.finish(), patience=max(patience, _LEAST_PATIENCE))
