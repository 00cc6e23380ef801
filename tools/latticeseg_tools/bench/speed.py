"""Whole `segment` with 4 classes, beside a mixture with a graph cut and beside `cv2.kmeans`."""

import functools
import time
from typing import Any

import numpy as np

from latticeseg import segment
from latticeseg._support.extras import require
from latticeseg.discs import make_discs
from latticeseg.jit.threads import thread_count
from latticeseg_tools.bench import Setup, peers
from latticeseg_tools.bench.timing import (
    FULL_HD,
    PHOTOS,
    SMALL,
    median_seconds,
    milliseconds,
    on_threads,
    photo,
)

_CLASSES = 4
_ROUNDS = 9
"""For us and the peers alike."""


def run(setup: Setup) -> dict[str, Any]:
    large, small = ((96, 128), (48, 48)) if setup.quick else (FULL_HD, SMALL)
    seeds = range(setup.seed, setup.seed + (1 if setup.quick else 4))
    cases = {
        "discs_1080p": [make_discs(seed, large, _CLASSES).image for seed in seeds[:3]],
        "photos_1080p": [photo(name, large) for name in PHOTOS[: len(seeds)]],
        "discs_256": [make_discs(seed, small, _CLASSES).image for seed in seeds],
        "photos_256": [photo(name, small) for name in PHOTOS[: len(seeds)]],
    }
    threads = {
        "ours": thread_count(),
        "baseline": "the faster of 1 and all cores in scikit-learn and NumPy; PyMaxflow has 1",
        "kmeans": require("cv2", "bench").getNumThreads(),
    }
    return {"threads": threads} | {name: _side_by_side(images) for name, images in cases.items()}


def _side_by_side(images: list[np.ndarray]) -> dict[str, Any]:
    """Each image's median time, averaged over the images, and the ratios of those."""
    times = [_seconds(image) for image in images]
    mean = {name: sum(each[name] for each in times) / len(times) for name in times[0]}
    return {
        "images": len(images),
        **{f"{name}_ms": milliseconds(seconds) for name, seconds in mean.items()},
        "times_baseline": round(mean["baseline"] / mean["ours"], 1),
        "times_baseline_worst_image": round(min(each["baseline"] / each["ours"] for each in times), 1),
        "times_baseline_one_thread": round(mean["baseline"] / mean["ours_one_thread"], 1),
        "times_kmeans": round(mean["kmeans"] / mean["ours"], 1),
        f"gain_of_{thread_count()}_threads": round(mean["ours_one_thread"] / mean["ours"], 2),
    }


def _seconds(image: np.ndarray) -> dict[str, float]:
    for warm_up in (peers.baseline, peers.kmeans, segment):
        warm_up(image[:48, :48], _CLASSES)
    pools = require("threadpoolctl", "bench").ThreadpoolController()

    def baseline_on(threads: int | None) -> None:
        with pools.limit(limits=threads):
            peers.baseline(image, _CLASSES)

    baseline = median_seconds({count: functools.partial(baseline_on, count) for count in (None, 1)}, _ROUNDS)
    kmeans = median_seconds({"kmeans": lambda: peers.kmeans(image, _CLASSES)}, _ROUNDS)
    # The peers' threads spin for a while after their work.
    time.sleep(0.2)
    ours = functools.partial(segment, image, _CLASSES)
    seconds = median_seconds({"ours": ours, "ours_one_thread": on_threads(1, ours)}, _ROUNDS)
    return seconds | {"baseline": min(baseline.values())} | kmeans
