"""`train`: a class model from strokes or label maps."""

import dataclasses
import itertools
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel
from latticeseg.params import Params
from latticeseg.picture.masks import Masking
from latticeseg.teaching.report import TrainingReport
from latticeseg.teaching.strokes import Strokes

_MISSING = object()


@dataclasses.dataclass(frozen=True, eq=False)
class TaughtModel(AnchoredModel):
    report: TrainingReport = dataclasses.field(kw_only=True)


def train(
    images: Any,
    marks: Any = None,
    *,
    truth: Any = None,
    names: Mapping[int, str] | Sequence[str] | None = None,
    ignore: int | None = None,
    flat: np.ndarray | None = None,
    no_data: float | None = None,
    **options: Any,
) -> TaughtModel:
    """Learn the classes that `marks` or `truth` show. The model's `report` says how well they stand apart.

    Args:
        images: An image or its path, or any iterable of them. One is in memory at a time.
        marks: For each image, strokes: labels with 0 for unmarked, or colours on black or transparent.
        truth: For each image, a whole label map, in which 0 is a class. Give this or `marks`.
        names: A name for each label, or for each class in the order of the labels.
        ignore: A label of `truth` that is no class.
        flat: A picture of the empty scene, which shows how uneven the light is.
        no_data: A value of the images that stands for no data.
        **options: Fields of `Params`, of which `shading`, `pricing`, `table_bits`, `pixel_bits`,
            `pixel_format`, `channels` and `seed` count.
    """
    from latticeseg.teaching.lesson import Lesson

    if (marks is None) == (truth is None):
        raise LatticesegError("give either marks, for strokes, or truth, for whole label maps")
    if ignore is not None and truth is None:
        raise LatticesegError("ignore is a label of truth; in marks, paint such pixels 0")
    lesson = Lesson(Params.create(**options), flat, Masking(None, no_data), whole_maps=truth is not None)
    noun, answers = ("truth", truth) if marks is None else ("marks", marks)
    single = _is_one_image(images, answers)
    pairs = itertools.zip_longest([images] if single else images, _each(answers, single), fillvalue=_MISSING)
    for number, (image, answer) in enumerate(pairs, 1):
        if image is _MISSING or answer is _MISSING:
            short = "images" if image is _MISSING else noun
            raise LatticesegError(f"{short} ends after {number - 1}; give {noun} for each image")
        title = str(answer) if _is_path(answer) else noun if single else f"{noun} {number}"
        for frame, page in _pages(image, answer, marks is None):
            lesson.learn(frame, _strokes(frame, page, marks is None, ignore, title))
    model, report = lesson.conclude(names)
    return TaughtModel(**vars(model), report=report)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _is_one_image(images: Any, answers: Any) -> bool:
    """A stack of images is told from one image by its marks, which are then a stack too."""
    if not isinstance(images, np.ndarray):
        return _is_path(images) or hasattr(images, "__array_interface__") or not isinstance(images, Iterable)
    if isinstance(answers, list | tuple):
        return images.ndim < 3 or (len(answers) == 1 and len(images) > 1)
    stacked = isinstance(answers, np.ndarray) and answers.ndim == 3 and answers.shape[2] > 4
    return images.ndim < 4 and not stacked


def _each(answers: Any, single: bool) -> Iterable[Any]:
    listed = isinstance(answers, list | tuple) and len(answers) == 1
    alone = _is_path(answers) or not isinstance(answers, Iterable) or getattr(answers, "ndim", 0) == 2
    return [answers] if (single and not listed) or alone else answers


def _pages(image: Any, answer: Any, whole: bool) -> Iterator[tuple[Any, Any]]:
    """A file of several pages or frames has an answer of as many."""
    if not (_is_path(image) or _is_path(answer)):
        yield image, answer
        return
    from latticeseg.images import read_answers, read_frames

    frames: Iterable[Any] = (decode() for decode in read_frames(image)) if _is_path(image) else [image]
    answers: Iterable[Any] = read_answers(answer, whole=whole) if _is_path(answer) else [answer]
    for frame, page in itertools.zip_longest(frames, answers, fillvalue=_MISSING):
        if frame is _MISSING or page is _MISSING:
            first, second = (each if _is_path(each) else "the array" for each in (image, answer))
            raise LatticesegError(f"{first} and {second} differ in their number of pages; give one for each")
        yield frame, page


def _strokes(image: Any, answer: Any, whole: bool, ignore: int | None, title: str) -> Strokes:
    shape = (image.height, image.width) if hasattr(image, "getbands") else np.shape(image)[:2]
    if len(shape) < 2:
        raise LatticesegError(f"an image has the shape (H, W) or (H, W, channels), not {shape}")
    return Strokes.of_truth(answer, shape, ignore, title) if whole else Strokes.of(answer, shape, title)
