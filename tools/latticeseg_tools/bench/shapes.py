"""The sparse shape networks against a dense Hopfield network, and the energy of the hardware's rule."""

from pathlib import Path
from time import thread_time
from timeit import repeat
from typing import Any

import numpy as np
from skimage import data
from skimage.segmentation import felzenszwalb
from skimage.transform import resize

from latticeseg import Params, segment
from latticeseg._support.extras import require
from latticeseg._support.files import atomic_write
from latticeseg.shapes import regularize, regularize_labels
from latticeseg.shapes.energy import energy
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.dense_hopfield import dense_hopfield

_PHOTOS = ("astronaut", "coffee", "chelsea", "rocket")
_ITERATIONS = 20
_SETTLING_ITERATIONS = 500


def run(setup: Setup) -> dict[str, Any]:
    photos = {name: getattr(data, name)() for name in _PHOTOS[: 1 if setup.quick else None]}
    energies = {name: _energies(photo, setup.quick) for name, photo in photos.items()}
    if setup.plots:
        _plot(energies, setup.plots / "shapes-energy.png")
    return {
        "threads": 1,
        "iterations": _ITERATIONS,
        "speed_128x192": {name: _speeds(photo, 1 if setup.quick else 7) for name, photo in photos.items()},
        "energy": energies,
    }


def _speeds(photo: np.ndarray, repeats: int) -> dict[str, Any]:
    """On a graph segmentation of the photo: tens of ragged segments, as in the paper."""
    labels = felzenszwalb(resize(photo, (128, 192)), scale=100, min_size=50)
    params = Params(regularize=_ITERATIONS)
    competitive = params.replace(network="competitive")
    jobs = {
        "dense": lambda: dense_hopfield(labels, params.size_weight, params.boundary_weight, _ITERATIONS),
        "sparse": lambda: regularize_labels(labels, params),
        "fixed": lambda: regularize_labels(labels, params, "fixed"),
        "competitive": lambda: regularize_labels(labels, competitive),
    }
    results = {name: job() for name, job in jobs.items()}
    # Processor time: on a busy machine the clock would favour the short runs, which are never pre-empted.
    seconds = {
        name: np.median(repeat(job, timer=thread_time, number=1, repeat=repeats))
        for name, job in jobs.items()
    }
    return {
        "segments": int(labels.max()) + 1,
        "moved_pixels": int(np.count_nonzero(results["sparse"] != labels)),
        "differences_from_dense": int(np.count_nonzero(results["sparse"] != results["dense"])),
        **{f"{name}_ms": round(1000 * value, 3) for name, value in seconds.items()},
        "speedup": round(seconds["dense"] / seconds["sparse"], 1),
    }


def _energies(photo: np.ndarray, quick: bool) -> dict[str, Any]:
    """Eq. 1 after each iteration, as a share of the first, on the lattice's four classes."""
    labels = segment(photo[::4, ::4] if quick else photo, classes=4).labels
    figures = {}
    for engine in ("float", "fixed"):
        runs = (regularize(labels, engine=engine, iterations=count) for count in range(_ITERATIONS + 1))
        curve = np.array([energy(smooth, labels, Params()) for smooth in runs])
        late, later = (regularize(labels, engine=engine, iterations=_SETTLING_ITERATIONS + n) for n in (0, 1))
        figures[engine] = {
            "curve": (curve / curve[0]).round(4).tolist(),
            "rises": int(np.count_nonzero(np.diff(curve) > 0)),
            "pixels_that_keep_moving": int(np.count_nonzero(late != later)),
        }
    return figures


def _plot(energies: dict[str, Any], path: Path) -> None:
    figure = require("matplotlib.figure", "bench").Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for index, (name, engines) in enumerate(energies.items()):
        axes.plot(engines["float"]["curve"], f"C{index}-", label=name)
        axes.plot(engines["fixed"]["curve"], f"C{index}--")
    axes.set(xlabel="iteration", ylabel="energy / starting energy", xticks=range(0, _ITERATIONS + 1, 4))
    axes.legend(title="solid: float, dashed: fixed", frameon=False, ncols=2)
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=110)
