"""Dice and time on real two-class images, beside Otsu, Sauvola and ISauvola. Needs --data.

The folder, or each folder in it, holds `images/` and `truth/`, with things white in the truth.
Whether they are the darker or the brighter class is the set's, and every method is told.
"""

import functools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from latticeseg import segment
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg.images import read_image, read_mask
from latticeseg.picture.picture import prepare
from latticeseg_tools.bench import Setup
from latticeseg_tools.bench.timing import median_seconds, milliseconds

_SAUVOLA = {"window": 75, "k": 0.2}
_WORST = 10


def run(setup: Setup) -> dict[str, Any]:
    folders = [setup.data, *sorted(setup.data.iterdir())] if setup.data and setup.data.is_dir() else []
    sets = [folder for folder in folders if (folder / "images").is_dir() and (folder / "truth").is_dir()]
    scores = {folder.name: _scores(folder, setup) for folder in sets if not (folder / "dense").is_dir()}
    if not scores:
        raise LatticesegError(
            "the real benchmark needs --data DIR, with images/ and truth/ in it or in its folders"
        )
    return scores


def _scores(folder: Path, setup: Setup) -> dict[str, Any]:
    paths = sorted((folder / "images").iterdir())[: 2 if setup.quick else None]
    cases = [(read_image(path), read_mask(folder / "truth" / f"{path.stem}.png") > 0) for path in paths]
    greys = [prepare(image, 8, 1).levels[..., 0] for image, _ in cases]
    dark = bool(
        np.mean([grey[truth].mean() < grey.mean() for grey, (_, truth) in zip(greys, cases, strict=True)])
        > 0.5
    )
    rows: dict[str, list[tuple[float, float, float]]] = {}
    for (image, truth), grey in zip(cases, greys, strict=True):
        methods = _methods(image, grey if dark else 255 - grey, dark, setup.seed)
        found = {name: method() for name, method in methods.items()}
        for name, seconds in median_seconds(methods, 1 if setup.quick else 3).items():
            dice = 2 * np.count_nonzero(found[name] & truth) / (found[name].sum() + truth.sum())
            rows.setdefault(name, []).append((dice, found[name].sum() / truth.sum(), seconds))
    figures: dict[str, Any] = {"images": len(paths)}
    for name, (dices, areas, times) in ((name, np.transpose(row)) for name, row in rows.items()):
        figures[name] = {
            "dice": round(float(dices.mean()), 4),
            "median_area": round(float(np.median(areas)), 3),
            "mean_ms": milliseconds(times.mean()),
        }
    worst = sorted(zip((round(dice, 3) for dice, _, _ in rows["float"]), paths, strict=True))[:_WORST]
    return figures | {"worst": {path.name: dice for dice, path in worst}}


def _methods(
    image: np.ndarray, ink: np.ndarray, dark: bool, seed: int
) -> dict[str, Callable[[], np.ndarray]]:
    """Each gives the mask of the things. `ink` is the image in grey, with the things dark."""
    cv2, binarization = require("cv2", "bench"), require("doxapy", "bench").Binarization

    def ours(engine: str) -> np.ndarray:
        return segment(image, 2, engine=engine, seed=seed).labels != dark

    def doxa(algorithm: Any) -> np.ndarray:
        method, binary = binarization(algorithm), np.empty_like(ink)
        method.initialize(ink)
        method.to_binary(binary, _SAUVOLA)
        return binary == 0

    return {
        "float": functools.partial(ours, "float"),
        "fixed": functools.partial(ours, "fixed"),
        "otsu": lambda: cv2.threshold(ink, 0, 1, cv2.THRESH_OTSU)[1] == 0,
        "sauvola": functools.partial(doxa, binarization.Algorithms.SAUVOLA),
        "isauvola": functools.partial(doxa, binarization.Algorithms.ISAUVOLA),
    }
