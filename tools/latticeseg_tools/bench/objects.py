"""`objects` on 1080p label maps, beside OpenCV and connected-components-3d.

Each finds the area, box and centroid of every piece of every label. OpenCV takes one label at a time, so on a
map of two labels it is also timed on the things alone.
"""

import functools
from typing import Any

import numpy as np

from latticeseg import objects, segment
from latticeseg._support.extras import require
from latticeseg.discs import make_discs
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import FULL_HD, SMALL, median_seconds, milliseconds, photo, size_name


def run(setup: Setup) -> dict[str, Any]:
    shape = SMALL if setup.quick else FULL_HD
    figures: dict[str, Any] = {"size": size_name(shape)}
    for name, labels in _maps(shape, setup.seed).items():
        figures[name] = {
            f"connectivity_{connectivity}": _race(labels, connectivity, 1 if setup.quick else 9)
            for connectivity in (8, 4)
        }
    return figures


def _maps(shape: tuple[int, int], seed: int) -> dict[str, np.ndarray]:
    rows, columns = np.indices(shape)
    maps = {
        "parts": np.hypot(rows % 90 - 45, columns % 120 - 60) < 25,
        "discs": make_discs(seed, shape, classes=4).truth,
        "photo": segment(photo("astronaut", shape), 4, seed=seed).labels,
        "texture": segment(photo("immunohistochemistry", shape), 8, seed=seed).labels,
        "noise": np.random.default_rng(seed).integers(0, 2, shape),
        "checkerboard": (rows + columns) % 2,
    }
    return {name: labels.astype(np.uint8) for name, labels in maps.items()}


def _race(labels: np.ndarray, connectivity: int, rounds: int) -> dict[str, Any]:
    cv2, cc3d = require("cv2", "bench"), require("cc3d", "bench")
    present, from_one = np.unique(labels), labels + np.uint8(1)  # To cc3d, 0 is no label.

    def of_mask(mask: np.ndarray) -> np.ndarray:
        return cv2.connectedComponentsWithStats(mask, connectivity=connectivity)[2][1:, cv2.CC_STAT_AREA]

    def by_cc3d() -> np.ndarray:
        pieces = cc3d.connected_components(from_one, connectivity=connectivity)
        return cc3d.statistics(pieces, no_slice_conversion=True)["voxel_counts"][1:]

    areas = {
        "latticeseg": lambda: objects(labels, connectivity=connectivity)["area"],
        "opencv": lambda: np.concatenate([of_mask((labels == label).view(np.uint8)) for label in present]),
        "cc3d": by_cc3d,
    }
    ours, *theirs = (np.sort(job()) for job in areas.values())
    alone = {"opencv_things_alone": functools.partial(of_mask, labels)} if len(present) == 2 else {}
    seconds = median_seconds(areas | alone, rounds)
    return {
        "objects": len(ours),
        "areas_agree": all(np.array_equal(ours, each) for each in theirs),
        **{f"{name}_ms": milliseconds(time) for name, time in seconds.items()},
        "times_faster": round(min(seconds["opencv"], seconds["cc3d"]) / seconds["latticeseg"], 1),
    }
