"""How even the speed is: each method, engine and kind of input over float `mrf` on a 1080p photo."""

import functools
from typing import Any

import numpy as np
from skimage import data

from latticeseg import ClassModel, segment, train
from latticeseg.jit.threads import thread_count
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.speed_large import growth
from latticeseg_tools.bench.timing import (
    FULL_HD,
    LARGE,
    PHOTOS,
    SMALL,
    median_seconds,
    milliseconds,
    mirrored,
    photo,
)

_METHODS = ("mrf", "boundary", "multiscan", "pyramid")
_STROKE_ROWS = 40


def run(setup: Setup) -> dict[str, Any]:
    shape, large, rounds = ((96, 128), (400, 600), 1) if setup.quick else (FULL_HD, LARGE, 7)
    page = mirrored(data.page(), shape)
    times = [_seconds(photo(name, shape), page, rounds) for name in PHOTOS[: 1 if setup.quick else None]]
    mean = {name: sum(each[name] for each in times) / len(times) for name in times[0]}

    small = photo(PHOTOS[0], (32, 32) if setup.quick else SMALL)
    converge = functools.partial(segment, small, engine="fixed", converge=True)
    iterations, seconds = converge().iterations, median_seconds({"converge": converge}, rounds)["converge"]
    return {
        "threads": {"float": thread_count(), "fixed": 1},
        "ms": {name: milliseconds(each) for name, each in mean.items()},
        "times_mrf": {name: round(each / mean["mrf"], 2) for name, each in mean.items() if name != "mrf"},
        "taught_times_gaussian_model": round(mean["taught_model"] / mean["gaussian_model"], 2),
        "page_is_shaded": segment(page, 2).shading is not None,
        "fixed_converge": {
            "iterations": iterations,
            "us_a_pixel": round(1e6 * seconds / small[..., 0].size, 2),
        },
        "pyramid": growth([photo(PHOTOS[0], size) for size in (shape, large)], "pyramid"),
    }


def _seconds(image: np.ndarray, page: np.ndarray, rounds: int) -> dict[str, float]:
    """Whole `segment`. All but the two jobs that are given a model include the fit."""
    result, ours = segment(image), functools.partial(segment, image)
    jobs = {method: functools.partial(ours, method=method) for method in _METHODS} | {
        "fixed": functools.partial(ours, engine="fixed"),
        "shaded_page": functools.partial(segment, page, 2),
        "one_pixel_wide": functools.partial(segment, image.reshape(-1, 1, 3)),
        "gaussian_model": functools.partial(ours, model=result.model),
        "taught_model": functools.partial(ours, model=_taught(image, result.labels)),
    }
    for job in jobs.values():
        job()
    return median_seconds(jobs, rounds)


def _taught(image: np.ndarray, labels: np.ndarray) -> ClassModel:
    """Strokes right across a photo give each class about as many colours as it may have."""
    strokes = np.zeros_like(labels)
    strokes[::_STROKE_ROWS] = labels[::_STROKE_ROWS] + 1
    return train([image], marks=[strokes], pricing="colours")
