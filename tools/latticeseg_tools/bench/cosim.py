"""The default core's Verilog on a whole 1920×1080 photo, against the fixed engine."""

import time
from typing import Any

from latticeseg.params import Params
from latticeseg.segmentation import plan
from latticeseg_sim.jobs.engine import design_of
from latticeseg_sim.jobs.job import Job
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import photo


def run(setup: Setup) -> dict[str, Any]:
    shape, options = ((48, 64), {"stages": 1, "classes": 2}) if setup.quick else ((1080, 1920), {})
    planned = plan(photo("coffee", shape), Params(seed=setup.seed).replace(**options))
    job = Job(design=design_of(planned), frames=[planned.picture.codes()])
    seconds = []
    for _ in range(2):
        start = time.perf_counter()
        found = job.run()
        seconds.append(time.perf_counter() - start)
    verdict, flow = found.verdict, found.dataflow
    return {
        "pixels": verdict.pixels,
        "mismatches": verdict.mismatches,
        "faults": verdict.faults,
        "cycles": verdict.cycles,
        "latency": flow and flow.latency,
        "idle_cycles": flow and {station.name: station.idle_cycles for station in flow.stations},
        "first_run_seconds": seconds[0],
        "cached_run_seconds": seconds[1],
    }
