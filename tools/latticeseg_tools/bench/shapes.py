"""The shape networks: their speed beside plain transcriptions, their energy, and how they keep sizes."""

from collections.abc import Callable
from functools import partial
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
from latticeseg.shapes.energy import boundary_length, energy
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.dense_hopfield import dense_hopfield
from latticeseg_tools.bench.timing import milliseconds

_PHOTOS = ("astronaut", "coffee", "chelsea", "rocket")
_ITERATIONS = 20
_SETTLING_ITERATIONS = 500
_PARAMS = Params(regularize=_ITERATIONS)
_ORDERS = ("hopfield", "sequential")


def run(setup: Setup) -> dict[str, Any]:
    photos = {name: getattr(data, name)() for name in _PHOTOS[: 1 if setup.quick else None]}
    repeats, large = (1, (135, 240)) if setup.quick else (7, (1080, 1920))
    energies = {name: _energies(photo, setup.quick) for name, photo in photos.items()}
    if setup.plots:
        _plot(energies, setup.plots / "shapes-energy.png")
    return {
        "threads": 1,
        "iterations": _ITERATIONS,
        "speed_128x192": {name: _small(photo, repeats) for name, photo in photos.items()},
        "many_segments": _many_segments(resize(photos[_PHOTOS[0]], large), repeats, setup.seed),
        "energy": energies,
    }


def _timed(
    jobs: dict[str, Callable[[], np.ndarray]], repeats: int
) -> tuple[dict[str, Any], dict[str, float]]:
    """Each job's labels, and its milliseconds."""
    results = {name: job() for name, job in jobs.items()}
    # Processor time: on a busy machine the clock would favour the short runs, which are never pre-empted.
    runs = {name: repeat(job, timer=thread_time, number=1, repeat=repeats) for name, job in jobs.items()}
    return results, {name: milliseconds(float(np.median(seconds))) for name, seconds in runs.items()}


def _networks(labels: np.ndarray) -> dict[str, Callable[[], np.ndarray]]:
    networks = (*_ORDERS, "competitive")
    return {name: partial(regularize_labels, labels, _PARAMS.replace(network=name)) for name in networks}


def _small(photo: np.ndarray, repeats: int) -> dict[str, Any]:
    """On a graph segmentation of the photo: tens of ragged segments, as in the paper."""
    labels = felzenszwalb(resize(photo, (128, 192)), scale=100, min_size=50)
    plain = {
        "dense": partial(dense_hopfield, labels, _PARAMS.size_weight, _PARAMS.boundary_weight, _ITERATIONS),
        "fixed": partial(regularize_labels, labels, _PARAMS, "fixed"),
    }
    results, times = _timed(_networks(labels) | plain, repeats)
    return {
        "segments": int(labels.max()) + 1,
        "moved_pixels": int(np.count_nonzero(results["hopfield"] != labels)),
        "hopfield_differs_from_fixed": int(np.count_nonzero(results["hopfield"] != results["fixed"])),
        "sequential_differs_from_dense": int(np.count_nonzero(results["sequential"] != results["dense"])),
        "ms": times,
        "dense_over_sequential": round(times["dense"] / times["sequential"], 1),
    }


def _many_segments(photo: np.ndarray, repeats: int, seed: int) -> dict[str, Any]:
    """Noise breaks a large photo into thousands of small, ragged segments."""
    noisy = photo + np.random.default_rng(seed).normal(0, 0.02, photo.shape)
    labels = felzenszwalb(noisy, scale=50, min_size=60)
    sizes = np.bincount(labels.ravel())
    results, times = _timed(_networks(labels), repeats)
    figures: dict[str, Any] = {"pixels": labels.size, "segments": len(sizes)}
    for name, smooth in results.items():
        change = np.abs(np.bincount(smooth.ravel(), minlength=len(sizes)) / sizes - 1)
        figures[name] = {
            "ms": times[name],
            "boundary_left": round(boundary_length(smooth) / boundary_length(labels), 3),
            "median_size_change": round(float(np.median(change)), 4),
            "size_change_95": round(float(np.quantile(change, 0.95)), 4),
        }
    return figures


def _energies(photo: np.ndarray, quick: bool) -> dict[str, Any]:
    """Eq. 1 after each iteration, as a share of the first, on the lattice's four classes."""
    labels = segment(photo[::4, ::4] if quick else photo, classes=4).labels
    figures = {}
    for network in _ORDERS:
        runs = (regularize(labels, network, iterations=count) for count in range(_ITERATIONS + 1))
        curve = np.array([energy(smooth, labels, _PARAMS) for smooth in runs])
        late, later = (regularize(labels, network, iterations=_SETTLING_ITERATIONS + n) for n in (0, 1))
        figures[network] = {
            "curve": (curve / curve[0]).round(4).tolist(),
            "rises": int(np.count_nonzero(np.diff(curve) > 0)),
            "pixels_that_keep_moving": int(np.count_nonzero(late != later)),
        }
    return figures


def _plot(energies: dict[str, Any], path: Path) -> None:
    figure = require("matplotlib.figure", "bench").Figure(figsize=(5.5, 3.2), layout="constrained")
    axes = figure.subplots()
    for index, (name, networks) in enumerate(energies.items()):
        axes.plot(networks["hopfield"]["curve"], f"C{index}-", label=name)
        axes.plot(networks["sequential"]["curve"], f"C{index}--")
    axes.set(xlabel="iteration", ylabel="energy / starting energy", xticks=range(0, _ITERATIONS + 1, 4))
    axes.legend(title="solid: hopfield, dashed: sequential", frameon=False, ncols=2)
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=110)
