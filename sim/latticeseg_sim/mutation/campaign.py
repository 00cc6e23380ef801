"""Runs the regression on each mutant of a core, and tries to prove the survivors equivalent."""

import dataclasses
import functools
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.params import Params
from latticeseg_hdl import timing
from latticeseg_hdl.design import Design
from latticeseg_hdl.verilog.emission import TOP
from latticeseg_sim.backends.bench import CoreBench
from latticeseg_sim.backends.playback import play
from latticeseg_sim.backends.sources import verilog_of
from latticeseg_sim.checking.verdict import judge
from latticeseg_sim.compiled import Library, compile_verilog
from latticeseg_sim.mutation.equivalence import compare
from latticeseg_sim.mutation.mutants import SELECT, make_mutants
from latticeseg_sim.mutation.trials import trials
from latticeseg_sim.scenario import Scenario
from latticeseg_sim.stimulus import pictures
from latticeseg_sim.stimulus.script import Observation, Script

_SMALL = {"max_width": 15, "max_height": 15, "channels": 1, "classes": 3}
CORES: dict[str, dict[str, Any]] = {
    "stream": _SMALL | {"lanes": 2, "stages": 2, "statistics": True, "adapt": True, "reject": 4},
    "taught": _SMALL | {"stages": 1, "pricing": "colours", "table_bits": 2, "reject": 4, "coarse": 2},
    "costs": _SMALL | {"stages": 1, "pricing": "input", "channels": 3},
    "objects": _SMALL | {"stages": 1, "lanes": 2, "objects": True},
    "video": _SMALL
    | {"stages": 1, "channels": 3, "classes": 2, "pricing": "colours", "table_bits": 2}
    | {"pixel_format": "yuv422", "overlay": True, "line_scan": True},
    "frame": _SMALL
    | {
        "core": "frame",
        "method": "boundary",
        "weights": "paper",
        "update": "normalize",
        "activation_bits": 4,
    },
    "multiscan": _SMALL | {"method": "multiscan", "stages": 2},
    "pyramid": _SMALL | {"method": "pyramid", "converge": True, "detail": 0.75},
    "regularizer": _SMALL
    | {"core": "regularizer", "regularize": 1, "size_weight": 0.25, "max_width": 73, "max_height": 56},
}
"""Between them they have most blocks. They are small, so that a test can fill their counters."""

_SIDE = 15
_PROOF_SECONDS = 300


@dataclasses.dataclass(frozen=True)
class Campaign:
    core: str
    count: int
    seed: int


@dataclasses.dataclass(frozen=True)
class Fate:
    """`outcome` is "caught" or "equivalent"; or, for a gap in the tests, "different" or "undecided"."""

    core: str
    mutant: str
    outcome: str
    evidence: str


def run_campaign(campaign: Campaign) -> list[Fate]:
    params, rng = Params(**CORES[campaign.core]).resolve(), np.random.default_rng(campaign.seed)
    design = Design.of(params, (_SIDE, _SIDE), pictures.random_model(params, rng))
    mutants = make_mutants(verilog_of(design), campaign.count, campaign.seed)
    library = compile_verilog(mutants.verilog, TOP)

    makers = trials(design, campaign.seed, _SIDE)

    @functools.cache
    def test(index: int) -> tuple[Scenario, Script]:
        scenario, played = makers[index]()
        if complaint := _complaint(scenario, played, library, 0):
            raise LatticesegError(f"the {campaign.core} core fails with no mutation: {complaint}")
        return scenario, played

    fates = []
    for number, description in enumerate(mutants.descriptions, 1):
        complaints = (_complaint(*test(index), library, number) for index in range(len(makers)))
        evidence = next(filter(None, complaints), None)
        outcome = "caught" if evidence else compare(mutants.verilog, library, number, _PROOF_SECONDS)
        fates.append(Fate(campaign.core, description, outcome, evidence or "ABC"))
    return fates


def _complaint(scenario: Scenario, played: Script, library: Library, number: int) -> str | None:
    bench = CoreBench(library, inputs={SELECT: number})
    seen = play(played, bench)
    verdict = judge(scenario, seen)
    if not verdict.passed:
        return verdict.complaints()[0]
    # The finder's time depends on the picture, and an endless frame's on its abort.
    params = scenario.design.params
    return None if played.pauses or params.objects or params.line_scan else _lateness(scenario, seen)


def _lateness(scenario: Scenario, seen: Observation) -> str | None:
    design, frame = scenario.design, scenario.oracle.frames[0]
    period = int(seen.input_cycles[len(frame.beats)] - seen.input_cycles[0])
    predicted = timing.frame_period(design.params, design.width, design.height, frame.passes)
    if seen.input_waits > period - len(frame.beats):
        return "an idle core kept a frame waiting"
    return None if period == predicted else f"a frame took {period} clocks, not {predicted}"
