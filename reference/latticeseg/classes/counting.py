"""`classes="auto"`: the count whose segmentation describes the picture best, less a price for each class."""

import dataclasses
import math

import numpy as np

from latticeseg.classes.fit import fit_model
from latticeseg.classes.labelled import model_of_labels
from latticeseg.classes.specs import plain_spec
from latticeseg.floating.lattice import FloatLattice
from latticeseg.lattice.operations import Links
from latticeseg.params import MAX_CLASSES, Spec
from latticeseg.picture.picture import Picture

_MOST_PIXELS = 100_000
_BORDER_NATS = 1.0
"""The length of a pixel's side where two labels meet."""
_LEAST_PRICE = 0.002
"""Of a class, in nats a pixel."""
_SHADING_PRICE = 0.5
"""The same for one channel, where a pixel strays from its class exactly as its neighbour does."""
_PATIENCE = 3


def count_classes(picture: Picture, seed: int) -> int:
    """The count with the least description length, under AIC's penalty or a steeper one.

    A photo has no true count: each added class cuts its shading finer, and gains for ever. Shading,
    unlike noise, is alike in neighbours, so that likeness raises the price of a class.
    """
    picture = _thinned(picture)
    pixels = picture.levels[..., 0].size if picture.opaque is None else max(int(picture.opaque.sum()), 1)
    price = max(_LEAST_PRICE * pixels, 2 * picture.channels + 1)
    lengths: list[float] = []
    segmentations = {}

    def best(price: float) -> int:
        return 2 + int(np.argmin(lengths + price * np.arange(len(lengths))))

    for classes in range(2, MAX_CLASSES + 1):
        spec = plain_spec(classes, seed=seed)
        segmentations[classes] = _segmented(picture, spec)
        lengths.append(description_length(picture, segmentations[classes], classes))
        if classes - best(price) >= _PATIENCE:
            break
    shading = _residual_correlation(picture, segmentations[best(price)], best(price))
    return best(max(price, _SHADING_PRICE * shading * math.sqrt(picture.channels) * pixels))


def description_length(picture: Picture, labels: np.ndarray, classes: int) -> float:
    """The nats, less a constant, that it takes to state the labels' borders and then the pixels."""
    counted = np.ones(picture.shape, bool) if picture.opaque is None else picture.opaque
    variances = model_of_labels(picture, labels, classes, "diagonal").variances
    pixel_nats = np.bincount(labels[counted], minlength=classes) @ np.log(variances).sum(axis=1) / 2
    down = (labels[1:] != labels[:-1]) & counted[1:] & counted[:-1]
    across = (labels[:, 1:] != labels[:, :-1]) & counted[:, 1:] & counted[:, :-1]
    return float(pixel_nats + _BORDER_NATS * (np.count_nonzero(down) + np.count_nonzero(across)))


def _residual_correlation(picture: Picture, labels: np.ndarray, classes: int) -> float:
    """How alike neighbours are in their distances from their classes' means: 0 for noise, at most 1."""
    residuals = picture.levels - model_of_labels(picture, labels, classes, "diagonal").means[labels]
    if picture.opaque is not None:
        residuals[~picture.opaque] = 0
    shared = np.vdot(residuals[1:], residuals[:-1]) + np.vdot(residuals[:, 1:], residuals[:, :-1])
    return float(shared / 2 / max(np.vdot(residuals, residuals), picture.variance_floor * residuals.size))


def _segmented(picture: Picture, spec: Spec) -> np.ndarray:
    lattice = FloatLattice(picture, spec, fit_model(picture, spec))
    lattice.relax(spec.stages, Links())
    return lattice.labels


def _thinned(picture: Picture) -> Picture:
    """Every nth row and column. Averaging would change the noise that the classes describe."""
    step = math.ceil(math.sqrt(math.prod(picture.shape) / _MOST_PIXELS))
    opaque = None if picture.opaque is None else np.ascontiguousarray(picture.opaque[::step, ::step])
    return dataclasses.replace(
        picture, levels=np.ascontiguousarray(picture.levels[::step, ::step]), opaque=opaque
    )
