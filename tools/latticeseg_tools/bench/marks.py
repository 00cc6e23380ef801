"""IoU and time of cutting photos along strokes, beside OpenCV's GrabCut, and of a taught core. Needs --data.

The folder, or `marked` in it, holds `images/`, `truth/` (255 is the object, and 128 is not scored) and the
strokes in `sparse/` and `dense/` (1 is the object, and 2 the rest).
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import ndimage

from latticeseg import segment, train
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg.images import read_image, read_labels, read_mask
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import median_seconds, milliseconds

_GRABCUT_ITERATIONS = 5
_CORES: dict[str, dict[str, int]] = {
    **{f"table_bits_{bits}": {"table_bits": bits} for bits in (3, 4, 5, 6)},
    **{f"coarse_{cell}": {"coarse": cell} for cell in (4, 8)},
}


def run(setup: Setup) -> dict[str, Any]:
    folders = [] if setup.data is None else [setup.data, setup.data / "marked"]
    if (folder := next((each for each in folders if (each / "dense").is_dir()), None)) is None:
        raise LatticesegError(
            "the marks benchmark needs --data DIR, with images/, truth/, sparse/ and dense/"
        )
    rows: dict[str, dict[str, list[tuple[float, float]]]] = {"sparse": {}, "dense": {}}
    cores: dict[str, list[float]] = {name: [] for name in ("float", *_CORES)}
    for path in sorted((folder / "images").iterdir())[: 1 if setup.quick else None]:
        image, truth = read_image(path), read_mask(folder / "truth" / f"{path.stem}.png")
        for kind, scores in rows.items():
            marks = read_labels(folder / kind / f"{path.stem}.png")
            for name, (found, seconds) in _cuts(image, marks, setup.seed).items():
                scores.setdefault(name, []).append((_iou(found, truth), seconds))
        model = train(image, marks, pricing="colours", seed=setup.seed)
        for name, ious in cores.items():
            options: dict[str, Any] = _CORES.get(name, {}) | {
                "engine": "float" if name == "float" else "fixed"
            }
            ious.append(_iou(segment(image, model=model, **options).labels == 1, truth))
    figures: dict[str, Any] = {"images": len(cores["float"])}
    for kind, scores in rows.items():
        means = {name: np.mean(row, axis=0) for name, row in scores.items()}
        figures[kind] = {
            name: {"iou": round(float(iou), 4), "mean_ms": milliseconds(seconds)}
            for name, (iou, seconds) in means.items()
        } | {"times_faster": round(float(means["grabcut"][1] / means["float"][1]), 1)}
    return figures | {
        "taught_core_iou": {name: round(float(np.mean(ious)), 4) for name, ious in cores.items()}
    }


def _cuts(image: np.ndarray, marks: np.ndarray, seed: int) -> dict[str, tuple[np.ndarray, float]]:
    def ours(engine: str) -> Callable[[], np.ndarray]:
        return lambda: segment(image, marks=marks, engine=engine, seed=seed).labels == 1

    methods = {engine: ours(engine) for engine in ("float", "fixed")}
    found = {name: method() for name, method in methods.items()}
    cuts = {name: (found[name], seconds) for name, seconds in median_seconds(methods, 3).items()}
    return cuts | {"grabcut": _grabcut(image, marks, seed)}


def _grabcut(image: np.ndarray, marks: np.ndarray, seed: int) -> tuple[np.ndarray, float]:
    """From the strokes, and keeping the pieces that touch them, as we do. That last step is not timed."""
    cv2 = require("cv2", "bench")
    cv2.setRNGSeed(seed)
    state = np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[marks]
    began = time.perf_counter()
    cv2.grabCut(image, state, None, None, None, _GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_MASK)
    seconds = time.perf_counter() - began
    pieces = ndimage.label(np.isin(state, [cv2.GC_FGD, cv2.GC_PR_FGD]), np.ones((3, 3)))[0]
    return np.isin(pieces, pieces[marks == 1]), seconds


def _iou(found: np.ndarray, truth: np.ndarray) -> float:
    found, thing = found & (truth != 128), truth == 255
    return np.count_nonzero(found & thing) / np.count_nonzero(found | thing)
