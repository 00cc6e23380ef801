"""What leads one image's segmentation in place of a fit: strokes on it, or another model's output."""

import dataclasses
from typing import Any

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.evidence.given import Given
from latticeseg.evidence.maps import logit_planes
from latticeseg.evidence.marks import Marks
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.picture import Picture
from latticeseg.teaching.cutting import cut
from latticeseg.teaching.refining import refined
from latticeseg.teaching.strokes import Strokes, numbered


def guided(
    name: str, values: Any, picture: Picture, params: Params, model: ClassModel | None
) -> tuple[ClassModel, Given]:
    """The classes and the evidence of the argument `name`: "marks", "logits" or "initial"."""
    if not params.hears_evidence:
        raise LatticesegError(
            f"{name} needs method mrf with Potts weights, radius 1 and no converge; leave those options out"
        )
    if name == "marks":
        return _of_marks(values, picture, params, model)
    if params.reject:
        raise LatticesegError(f"{name} says which class is likelier, not whether any fits; leave reject out")
    logits = logit_planes(values, name, picture.shape, picture.void)
    if model is not None and model.classes != len(logits):
        raise LatticesegError(
            f"{name} has probabilities for {len(logits)} classes; give {model.classes}, as the model"
        )
    return refined(picture, logits, params.replace(classes=2).resolve().for_evidence(len(logits)), model)


def _of_marks(
    values: Any, picture: Picture, params: Params, model: ClassModel | None
) -> tuple[ClassModel, Given]:
    if model is not None:
        raise LatticesegError("marks teach this image's classes; leave model out")
    strokes = Strokes.of(values, picture.shape).without(picture.hidden)
    keys, owners = strokes.owners
    classes = numbered(keys, first=1)
    if keys != list(classes):
        owners = np.array([list(classes).index(key) for key in keys], np.uint8)[owners]
    labels, names = zip(*classes.values(), strict=True)
    marks = Marks(picture.shape, strokes.places, owners, len(keys))
    colours, given = cut(picture, marks, params.replace(classes=len(keys)).resolve())
    found = dataclasses.replace(
        ClassModel.of_colours(colours), labels=labels, names=names if any(names) else None
    )
    return found, given
