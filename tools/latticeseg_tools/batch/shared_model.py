"""One class model for a whole set or video, fitted to a mosaic of its frames."""

import collections
import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from latticeseg import images, segmentation
from latticeseg._support import progress
from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import anchor
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.picture import visible_values

_MOST_FRAMES = 32
_THUMBNAIL_SIDE = 480


def fit_shared_model(sources: Iterable[Path], params: Params) -> ClassModel:
    """The classes of frames taken evenly from all of `sources`. What cannot be read is left out."""
    samples: dict[int, np.ma.MaskedArray] = {}
    stride, failure = 1, None
    for index, decode in enumerate(progress.track(_frames(sources), "fitting classes", unit="frame")):
        if index % stride == 0:
            try:
                samples[index] = _thumbnail(decode(), params)
            except LatticesegError as error:
                failure = error
        # The length is not known beforehand, so thin out what is kept whenever there is too much.
        if len(samples) > _MOST_FRAMES:
            stride *= 2
            samples = {at: sample for at, sample in samples.items() if at % stride == 0}
    if not samples:
        raise failure or LatticesegError("no input can be read, so no classes can be fitted; check the files")
    plan = segmentation.plan(_mosaic(list(samples.values())), params)
    assert plan.model is not None
    return anchor(plan.model, plan.picture)


def _frames(sources: Iterable[Path]) -> Iterator[Callable[[], np.ndarray]]:
    for source in sources:
        with contextlib.suppress(LatticesegError):
            yield from images.read_frames(source)


def _thumbnail(image: np.ndarray, params: Params) -> np.ma.MaskedArray:
    """Every few pixels: averaging them would hide the noise that the variances must describe."""
    values, visible = visible_values(image, params.given().get("channels"))
    step = math.ceil(max(values.shape[:2]) / _THUMBNAIL_SIDE)
    if not np.isfinite(values).all():
        raise LatticesegError("the image holds NaN or infinite values; replace them")
    thumbnail = np.ma.masked_array(values[::step, ::step].copy())
    if visible is not None:
        thumbnail[~visible[::step, ::step]] = np.ma.masked
    return thumbnail


def _mosaic(samples: list[np.ma.MaskedArray]) -> np.ma.MaskedArray:
    """The samples of the commonest type, one above another. The model carries over to the other types."""

    def kind(sample: np.ndarray) -> tuple[str, int]:
        family = "byte" if sample.dtype == np.uint8 else "float" if sample.dtype.kind == "f" else "integer"
        return family, 3 if sample.shape[2] == 1 else sample.shape[2]

    ((commonest, _),) = collections.Counter(map(kind, samples)).most_common(1)
    samples = [sample for sample in samples if kind(sample) == commonest]
    width, channels = (max(sample.shape[axis] for sample in samples) for axis in (1, 2))
    shape = (sum(map(len, samples)), width, channels)
    mosaic = np.ma.masked_array(np.zeros(shape, np.result_type(*samples)), mask=True)
    top = 0
    for sample in samples:
        mosaic[top : top + len(sample), : sample.shape[1]] = sample
        top += len(sample)
    return mosaic
