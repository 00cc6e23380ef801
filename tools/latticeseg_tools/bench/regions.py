"""Method regions beside its peers on BSDS500 val: region scores and time, on one thread."""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from skimage.measure import label
from skimage.segmentation import felzenszwalb

from latticeseg import segment
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg._support.files import atomic_write
from latticeseg._support.progress import track
from latticeseg.metrics.regions import region_scores
from latticeseg_tools.bench import Setup, bsds
from latticeseg_tools.bench.bsds import Photo

Segmenter = Callable[["np.ndarray"], "np.ndarray"]


def run(setup: Setup) -> dict[str, Any]:
    if setup.data is None:
        raise LatticesegError("this benchmark needs BSDS500: name its folder with --data")
    photos = bsds.load(setup.data, "val", 3 if setup.quick else None)
    opencv = require("cv2", "bench")
    segmenters = _segmenters(opencv)
    threads = opencv.getNumThreads()
    opencv.setNumThreads(1)
    try:
        for segmenter in segmenters.values():
            segmenter(photos[0].image)  # compiles and loads
        # All take each photo in turn, so that a busy moment slows them alike.
        rows = [[_measure(each, photo) for each in segmenters.values()] for photo in track(photos, "photos")]
    finally:
        opencv.setNumThreads(threads)
    columns = ("rand_index", "variation_of_information", "covering", "regions", "ms")
    methods = {
        name: dict(zip(columns, means.round(3).tolist(), strict=True))
        for name, means in zip(segmenters, np.mean(rows, 0), strict=True)
    }
    if setup.plots:
        _plot(methods, setup.plots / "regions-scores.png")
    return {
        "photos": len(photos),
        "threads": 1,
        "methods": methods,
        "time_over_opencv_graph": round(methods["default"]["ms"] / methods["opencv_graph"]["ms"], 3),
    }


def _segmenters(opencv: Any) -> dict[str, Segmenter]:
    """Each peer's settings were tuned on train."""
    graph = opencv.ximgproc.segmentation.createGraphSegmentation(sigma=0.8, k=600, min_size=500)
    return {
        "default": lambda image: segment(image, method="regions").labels,
        "paper": lambda image: segment(image, method="regions", preset="paper").labels,
        "opencv_graph": graph.processImage,
        "skimage_felzenszwalb": lambda image: felzenszwalb(image, scale=300, sigma=1.4, min_size=2000),
    }


def _measure(segmenter: Segmenter, photo: Photo) -> list[float]:
    """The scores and the count of the 4-connected regions, and the milliseconds."""
    start = time.perf_counter()
    labels = segmenter(photo.image)
    seconds = time.perf_counter() - start
    pieces, count = label(labels, background=-1, return_num=True, connectivity=1)
    return [*region_scores(pieces, photo.truths), count, 1000 * seconds]


def _plot(methods: dict[str, dict[str, float]], path: Path) -> None:
    figure = require("matplotlib.figure", "bench").Figure(figsize=(8, 2.2), layout="constrained")
    titles = {
        "covering": "covering ↑",
        "rand_index": "Rand index ↑",
        "variation_of_information": "VoI, bits ↓",
        "ms": "ms a photo ↓",
    }
    for axes, (column, title) in zip(figure.subplots(1, 4, sharey=True), titles.items(), strict=True):
        bars = axes.barh(
            list(methods), [row[column] for row in methods.values()], color=["C0", "C0", "C7", "C7"]
        )
        axes.bar_label(bars, fmt="%.3g", padding=2)
        axes.set(title=title, xmargin=0.5, ylim=(len(methods) - 0.5, -0.5))
    with atomic_write(path) as scratch:
        figure.savefig(scratch, dpi=100)
