"""Generated faults in the gateware: each must be caught by the regression, or proved to change nothing."""

import collections
import itertools
from typing import Any

from latticeseg._support import progress
from latticeseg._support.executors import parallel_map
from latticeseg_sim.mutation.campaign import CORES, Campaign, run_campaign
from latticeseg_tools.bench import Setup

_MUTANTS_PER_CORE, _QUICK_MUTANTS = 20, 3


def run(setup: Setup) -> dict[str, Any]:
    cores, count = (["frame"], _QUICK_MUTANTS) if setup.quick else (list(CORES), _MUTANTS_PER_CORE)
    campaigns = [Campaign(core, count, setup.seed) for core in cores]
    running = parallel_map(run_campaign, campaigns, setup.scheduler, setup.jobs)
    fates = list(itertools.chain.from_iterable(progress.track(running, "mutants", len(cores), "core")))
    outcomes = collections.Counter(fate.outcome for fate in fates)
    return {
        "mutants": len(fates),
        **{outcome: outcomes[outcome] for outcome in ("caught", "equivalent", "different", "undecided")},
        "not_caught": [
            f"{fate.core}: {fate.mutant}: {fate.outcome}" for fate in fates if fate.outcome != "caught"
        ],
    }
