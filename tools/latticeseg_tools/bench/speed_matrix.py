"""Milliseconds of whole `segment` for each method, engine, size and class count, up to 1080p."""

import functools
from typing import Any

import numpy as np

from latticeseg import segment
from latticeseg.discs import make_discs
from latticeseg.jit.threads import thread_count
from latticeseg.params import METHODS
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import (
    FULL_HD,
    PHOTOS,
    SMALL,
    median_seconds,
    milliseconds,
    photo,
    size_name,
)

_CLASSES = (2, 4, 8, 16)


def run(setup: Setup) -> dict[str, Any]:
    counts = _CLASSES[:2] if setup.quick else _CLASSES
    for method in METHODS:
        segment(photo(PHOTOS[0], (48, 64)), method=method)
    figures: dict[str, Any] = {"threads": {"float": thread_count(), "fixed": 1}, "classes": list(counts)}
    for shape in [(48, 64)] if setup.quick else [(128, 192), SMALL, FULL_HD]:
        contents = {
            "discs": {classes: make_discs(setup.seed, shape, classes).image for classes in counts},
            "photo": dict.fromkeys(counts, photo(PHOTOS[0], shape)),
        }
        figures[size_name(shape)] = {
            f"{method} {engine} {content}": _row(images, method, engine)
            for engine in ("float", "fixed")
            for method in METHODS
            for content, images in contents.items()
            # The fixed engine does the same work on any content.
            if engine == "float" or content == "photo"
        }
    return figures


def _row(images: dict[int, np.ndarray], method: str, engine: str) -> list[float]:
    """A time for each class count, or a single one for `regions`, which has no classes."""
    jobs = {
        classes: functools.partial(segment, image, classes, method, engine=engine)
        for classes, image in images.items()
        if method != "regions" or classes == 4
    }
    slow = images[4].shape[:2] == FULL_HD and (engine == "fixed" or method == "regions")
    return [milliseconds(seconds) for seconds in median_seconds(jobs, 1 if slow else 3).values()]
