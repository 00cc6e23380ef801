"""One class model for all the frames of some files."""

import contextlib
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

import numpy as np

from latticeseg import images
from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.masks import Masking


def fit_shared_model(
    sources: Collection[Path], params: Params, flat: np.ndarray | None, masking: Masking
) -> ClassModel:
    from latticeseg.classes.sets import fit_set

    return fit_set(
        lambda: progress.track(_frames(sources), "fitting classes", unit="frame"), params, flat, masking
    )


def _frames(sources: Collection[Path]) -> Iterator[Callable[[], np.ndarray]]:
    for source in sources:
        with contextlib.suppress(LatticesegError):
            yield from images.read_frames(source)
