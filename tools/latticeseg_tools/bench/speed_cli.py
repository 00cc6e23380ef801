"""`latticeseg segment` as a process: its start beside `import numba`, and each method, engine and size."""

import functools
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from latticeseg.images import write_image
from latticeseg.jit.threads import thread_count
from latticeseg.params import METHODS
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import (
    FULL_HD,
    LARGE,
    PHOTOS,
    SMALL,
    median_seconds,
    milliseconds,
    photo,
    size_name,
)

_PROGRAM = "-m", "latticeseg_tools"


def run(setup: Setup) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        return {"threads": thread_count()} | _measure(Path(folder), setup.quick)


def _measure(folder: Path, quick: bool) -> dict[str, Any]:
    # Warm caches include Python's bytecode, for both sides, whatever the installation has.
    environment = os.environ | {
        "PYTHONDONTWRITEBYTECODE": "",
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
    }

    def python(*arguments: str | Path, **variables: str) -> Callable[[], Any]:
        command = [sys.executable, *arguments]
        return functools.partial(
            subprocess.run, command, env=environment | variables, check=True, capture_output=True, text=True
        )

    def segment(shape: tuple[int, int], *options: str, **variables: str) -> Callable[[], Any]:
        source = folder / f"{size_name(shape)}.jpg"
        if not source.exists():
            write_image(source, photo(PHOTOS[0], shape))
        return python(*_PROGRAM, "segment", source, "-o", folder / "labels.png", *options, **variables)

    starts = {
        "import_numba": python("-c", "import numba"),
        "segment": segment(SMALL),
        "help": python(*_PROGRAM, "--help"),
    }
    warm = median_seconds(starts, 3 if quick else 7)
    imported = python("-X", "importtime", *_PROGRAM, "--help")().stderr.split()
    figures = {f"{name}_ms": milliseconds(seconds) for name, seconds in warm.items()} | {
        "segment_times_import_numba": round(warm["segment"] / warm["import_numba"], 2),
        "help_loads": [name for name in ("numba", "amaranth") if name in imported],
    }
    if quick:
        return figures

    first = median_seconds({"run": segment(SMALL, LATTICESEG_CACHE=str(folder / "cold"))}, 1)["run"]
    jobs = {
        f"{size_name(SMALL)} {method} {engine}": segment(SMALL, "--method", method, "--engine", engine)
        for engine in ("float", "fixed")
        for method in METHODS
    }
    jobs[f"{size_name(SMALL)} mrf rtl"] = segment(SMALL, "--engine", "rtl")
    jobs |= {f"{size_name(shape)} mrf float": segment(shape) for shape in ((128, 192), FULL_HD, LARGE)}
    for classes in "2", "8", "16":
        jobs[f"{size_name(FULL_HD)} mrf float, {classes} classes"] = segment(FULL_HD, "--classes", classes)
    return figures | {
        "first_run_ms": milliseconds(first),
        "first_run_compiles": sorted(path.name.partition("-")[0] for path in folder.glob("cold/kernels/*")),
        "jpeg_to_png_ms": {name: milliseconds(seconds) for name, seconds in median_seconds(jobs, 3).items()},
    }
