"""Random cores under random stalls and broken frames, against the fixed engine.

Each small core also runs two frames under Icarus, which shows an X on a valid output. A few deep
cores then run large frames, until the pixel updates pass 10⁹.
"""

import collections
import os
from typing import Any

from latticeseg._support import progress
from latticeseg._support.executors import parallel_map
from latticeseg._support.programs import find_program
from latticeseg_sim.soak import Trial, run_trial
from latticeseg_tools.bench import Setup

_SMALL_CORES, _DEEP_CORES, _UPDATES = 200, 4, 10**9
_WIDE_CORES, _QUICK_CORES = 12, 2


def run(setup: Setup) -> dict[str, Any]:
    find_program("iverilog")
    deep = [Trial(setup.seed, n, _UPDATES // _DEEP_CORES) for n in range(0 if setup.quick else _DEEP_CORES)]
    trials = deep + [Trial(setup.seed, n) for n in range(_QUICK_CORES if setup.quick else _SMALL_CORES)]
    trials += [
        Trial(setup.seed, _SMALL_CORES + n, wide=True) for n in range(0 if setup.quick else _WIDE_CORES)
    ]
    before = sum(os.times()[:4])
    running = parallel_map(run_trial, trials, setup.scheduler, setup.jobs)
    results = list(progress.track(running, "soak", len(trials), "core"))
    counts = ("frames", "pixels", "pixel_updates", "cycles", "registers_read", "mismatches")
    return {
        "configurations": len(results),
        "cores": dict(collections.Counter(result.options.get("core", "stream") for result in results)),
        **{name: sum(getattr(result.verdict, name) for result in results) for name in counts},
        "hangs": sum(result.verdict.hung for result in results),
        "unknown_outputs": sum(len(result.unknowns) for result in results),
        "local_cpu_seconds": round(sum(os.times()[:4]) - before),
        "failures": [
            {
                "trial": repr(result.trial),
                "options": result.options,
                "complaints": [*result.verdict.complaints(), *result.unknowns][:5],
            }
            for result in results
            if not result.passed
        ],
    }
