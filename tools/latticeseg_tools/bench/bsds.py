"""The Berkeley segmentation data set (BSDS500), read from its official layout."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.io import loadmat

from latticeseg._support.errors import LatticesegError
from latticeseg.images import read_image


class Photo(NamedTuple):
    """A photo, and the segmentations that people drew on it."""

    name: str
    image: np.ndarray
    truths: list[np.ndarray]


def load(folder: Path, split: str, count: int | None = None) -> list[Photo]:
    """The first `count` photos of a split, by name. `folder` is the data set's, or holds it."""
    roots = [folder, folder / "data", folder / "BSDS500", folder / "BSDS500" / "data"]
    paths = next(
        (found for root in roots if (found := sorted((root / "images" / split).glob("*.jpg")))), None
    )
    if paths is None:
        raise LatticesegError(f"no images/{split}/*.jpg under {folder}: give the folder of BSDS500")
    return [Photo(path.stem, read_image(path), _truths(path)) for path in paths[:count]]


def _truths(photo: Path) -> list[np.ndarray]:
    path = photo.parents[2] / "groundTruth" / photo.parent.name / f"{photo.stem}.mat"
    if not path.is_file():
        raise LatticesegError(f"{path} is missing: unpack the whole of BSDS500")
    return [person["Segmentation"].item() for person in loadmat(path)["groundTruth"].ravel()]
