"""The default core's Verilog on a whole 1920×1080 photo, and a folder of them on one core and on all."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg._support import files
from latticeseg._support.errors import LatticesegError
from latticeseg._support.executors import usable_cores
from latticeseg.images import write_image
from latticeseg.params import Params
from latticeseg.segmentation import plan
from latticeseg_sim.jobs.engine import design_of
from latticeseg_sim.jobs.job import Job
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import photo
from latticeseg_tools.output.wording import flags

_IMAGES_A_CORE = 8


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
        "folder": _folder(photo("coffee", shape), options, setup),
    }


def _folder(image: np.ndarray, options: dict[str, int], setup: Setup) -> dict[str, Any]:
    """The whole command, with its start and its fit, once its simulator is compiled."""
    jobs = setup.jobs or usable_cores()
    count = 2 if setup.quick else _IMAGES_A_CORE * jobs
    with tempfile.TemporaryDirectory(prefix="latticeseg-") as scratch, files.overseen():
        for index in range(count):
            write_image(Path(scratch, "photos", f"{index}.png"), np.roll(image, 7 * index, axis=1))

        def timed(*words: str) -> tuple[float, dict[str, Any]]:
            command = [sys.executable, "-m", "latticeseg_tools", "cosim", "photos", "--json", *words]
            start = time.perf_counter()
            ran = subprocess.run([*command, *flags(options).split()], cwd=scratch, stdout=subprocess.PIPE)
            if not ran.stdout:
                raise LatticesegError(f"cosim stopped with status {ran.returncode}")
            return time.perf_counter() - start, json.loads(ran.stdout)

        timed("--only", "photos/0.png")
        (alone, _), (spread, report) = (timed("--jobs", str(each)) for each in (1, jobs))
    return {
        "images": count,
        "jobs": jobs,
        "mismatches": report["mismatches"],
        "one_core_seconds": alone,
        "all_cores_seconds": spread,
        "speed_up": alone / spread,
    }
