"""24 megapixels: time and memory beside a tenth of the pixels, and each method and class count."""

import functools
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import segment
from latticeseg.discs import make_discs
from latticeseg.jit.threads import thread_count
from latticeseg.params import METHODS
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import LARGE, PHOTOS, median_seconds, milliseconds, photo, size_name

_TENTH = (1265, 1897)
_MEASURE = """
import json, re, sys, timeit, pathlib, numpy, latticeseg

def peak_megabytes():
    return int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024 / 1e6

latticeseg.segment(numpy.zeros((9, 9, 3), numpy.uint8), 4, sys.argv[2])
idle = peak_megabytes()
image = numpy.load(sys.argv[1])
seconds = numpy.median(timeit.repeat(lambda: latticeseg.segment(image, 4, sys.argv[2]), number=1, repeat=7))
peak = peak_megabytes()
print(json.dumps({"ms": 1000 * seconds, "peak_mb": peak, "above_idle_mb": peak - idle}))
"""
"""Run in a new process, on Linux: `getrusage` would count the parent's memory too."""


def run(setup: Setup) -> dict[str, Any]:
    options: dict[str, dict[str, Any]] = {name: {"method": name} for name in METHODS if name != "regions"}
    options |= {f"mrf, {classes} classes": {"classes": classes} for classes in (2, 8, 16)}
    options["mrf, fixed"] = {"engine": "fixed"}
    # Compiling would count as time here, and as idle memory in the new processes.
    for given in options.values():
        segment(photo(PHOTOS[0], (48, 64)), **given)

    shapes = ((126, 190), (400, 600)) if setup.quick else (_TENTH, LARGE)
    contents = {
        "discs": [make_discs(setup.seed, shape, 4).image for shape in shapes],
        "photo": [photo(PHOTOS[0], shape) for shape in shapes],
    }
    figures: dict[str, Any] = {"threads": thread_count()}
    figures |= {content: growth(images, "mrf") for content, images in contents.items()}

    jobs = {
        name: functools.partial(segment, contents["photo"][1], **given) for name, given in options.items()
    }
    figures["photo_ms"] = {name: milliseconds(seconds) for name, seconds in median_seconds(jobs, 1).items()}
    return figures


def growth(images: list[np.ndarray], method: str) -> dict[str, Any]:
    """Time and memory on a small and a large image, each in a new process. The kernels must be compiled."""
    measured = {}
    for image in images:
        with tempfile.TemporaryDirectory() as folder:
            np.save(path := Path(folder) / "image.npy", image)
            printed = subprocess.check_output([sys.executable, "-c", _MEASURE, path, method])
        measured[size_name(image.shape)] = {"pixels": image[..., 0].size} | json.loads(printed)
    small, large = measured.values()
    rounded = {
        size: {name: round(value, 1) for name, value in each.items()} for size, each in measured.items()
    }
    return rounded | {"growth": {name: round(large[name] / small[name], 2) for name in small if small[name]}}
