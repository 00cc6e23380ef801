"""Training: samples are gathered image by image, and end in a model and a report on it."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.classes.anchored import AnchoredModel, anchor
from latticeseg.lattice.model import ClassModel
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.picture.masks import Masking
from latticeseg.teaching.camera import Exposure
from latticeseg.teaching.choice import model_of
from latticeseg.teaching.report import TrainingReport
from latticeseg.teaching.samples import FOLDS, ClassSample, samples_of
from latticeseg.teaching.strokes import Strokes, known_as, numbered

_PRIOR_POWER = 0.5
"""Label maps show how common each class is, but smoothing already counts against the rare ones."""
_TRIAL_POINTS = 1500


class Lesson:
    def __init__(self, params: Params, flat: np.ndarray | None, masking: Masking, whole_maps: bool) -> None:
        self._params, self._whole_maps = params, whole_maps
        self._camera, self._random = Exposure(params, flat, masking), np.random.default_rng(params.seed)
        self._samples: dict[int, ClassSample] = {}
        self._images = 0

    def learn(self, image: Any, strokes: Strokes) -> None:
        picture, gain, shift = self._camera.picture(image, len(strokes.owners[0]))
        for sample in self._samples.values():
            sample.levels = np.broadcast_to(
                sample.levels * gain + shift, (picture.channels, len(sample.ranks))
            )
        for key, sample in samples_of(
            picture, strokes.without(picture.hidden), self._images, self._random
        ).items():
            if (known := self._samples.setdefault(known_as(key, self._samples), sample)) is not sample:
                known.add(sample)
        if len(self._samples) > MAX_CLASSES:
            numbered(self._samples, 0)
        self._picture, self._images = picture, self._images + 1

    def conclude(
        self, names: Mapping[int, str] | Sequence[str] | None
    ) -> tuple[AnchoredModel, TrainingReport]:
        classes = numbered(self._samples, first=int(not self._whole_maps))
        labels, paints = zip(*classes.values(), strict=True)
        titles, samples = _titles(names, labels, paints), [self._samples[key] for key in classes]
        picture, pixels = self._picture, np.array([sample.pixels for sample in samples])
        priors = (pixels / pixels.max()) ** (_PRIOR_POWER * self._whole_maps)
        params = self._params.replace(classes=len(labels), channels=picture.channels, pixel_bits=picture.bits)
        model = model_of([sample.levels for sample in samples], priors, picture.variance_floor, params)

        folds, kinds = zip(*(sample.folds() for sample in samples), strict=True)
        trial = params.replace(pricing="gaussians" if model.colours is None else "colours")
        confusion = np.zeros((len(labels), len(labels)))
        for fold in range(FOLDS):
            held = [its_folds == fold for its_folds in folds]
            # A class with no pixels to spare keeps them all.
            kept = [
                s.levels[:, ~out | out.all()][:, :_TRIAL_POINTS] for s, out in zip(samples, held, strict=True)
            ]
            others = model_of(kept, priors, picture.variance_floor, trial)
            confusion += _confusion(others, [s.levels[:, out] for s, out in zip(samples, held, strict=True)])
        overlap = _confusion(model, [sample.levels for sample in samples])
        report = TrainingReport(
            labels,
            titles,
            tuple(pixels.tolist()),
            tuple(np.bincount(model.all_colours().owners).tolist()),
            confusion / confusion.sum(axis=1, keepdims=True),
            kinds,
            overlap / overlap.sum(axis=1, keepdims=True),
        )
        whole = dataclasses.replace(
            model, labels=labels, names=titles if any(titles) else None, shading=self._camera.shading
        )
        return anchor(whole, picture), report


def _confusion(model: ClassModel, samples: Sequence[np.ndarray]) -> np.ndarray:
    colours = model.all_colours()
    return np.array([np.bincount(colours.cheapest(points), minlength=model.classes) for points in samples])


def _titles(
    names: Mapping[int, str] | Sequence[str] | None, labels: tuple[int, ...], paints: tuple[str, ...]
) -> tuple[str, ...]:
    if names is None:
        return paints
    by_label = dict(names) if isinstance(names, Mapping) else dict(zip(labels, names, strict=False))
    fits = isinstance(names, Mapping) or (not isinstance(names, str) and len(names) == len(labels))
    if (
        not fits
        or not by_label.keys() <= set(labels)
        or not all(isinstance(n, str) for n in by_label.values())
    ):
        listed = ", ".join(f"{label} {paint}".strip() for label, paint in zip(labels, paints, strict=True))
        raise LatticesegError(f"the names {names!r:.60} do not fit the labels, which are {listed}")
    return tuple(by_label.get(label, paint) for label, paint in zip(labels, paints, strict=True))
