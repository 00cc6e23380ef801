"""The default class model: clusters of smoothed samples, refined as the picture calls for.

Flat colours under white noise get a variance each. Anything else, such as blur, texture or shading, gets one
variance for all classes: otherwise the widest class would take every half-way pixel, widen, and take more.
"""

import numpy as np

from latticeseg.classes.clusters import cluster_model
from latticeseg.classes.medians import Specimens, median_model
from latticeseg.classes.rescue import NOISE_GAP, TEXTURE_GAP, explains_better, stand_apart, with_strays
from latticeseg.classes.residuals import Residuals
from latticeseg.classes.samples import Windows, mosaic, sample_windows, spread
from latticeseg.classes.specs import plain_spec
from latticeseg.floating.lattice import FloatLattice
from latticeseg.floating.nearest import nearest
from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_WINDOWS_A_CLASS = 400
_STARTS = 6
_PATCHES = 224
_REFIT_ITERATIONS = 8
_RAW_PIXELS = 512
_SPECIMENS = 4096
_ENOUGH_SPECIMENS = 200
_MEDIAN_ROUNDS = 6
_SHARPER = 1.3
_TRUST = 0.5
"""The share of a class's spread that counts as noise. The rest is structure, which smoothing cannot mend."""


def fit_model(picture: Picture, spec: Spec) -> ClassModel:
    """`spec.classes` classes, darkest first. Of the other options, only `seed` and `variance` count."""
    random, classes, floor = np.random.default_rng(spec.seed), spec.classes, picture.variance_floor
    windows = sample_windows(picture, _WINDOWS_A_CLASS * max(classes, 4), random)

    def clustered(points: np.ndarray, noise: np.ndarray | None) -> ClassModel:
        return with_strays(
            *cluster_model(points, noise, classes, _STARTS, floor, random), NOISE_GAP, picture, random
        )

    flat = windows.flattest()
    model = flat_model = clustered(flat.means, flat.variances)
    # Smoothing blends what is finer than a window: hatching, dither, or an image of a few pixels.
    pixels = windows.centres.take(spread(windows.centres.shape[1], _RAW_PIXELS, random), axis=1)
    if fine := explains_better(cluster_model(pixels, None, classes, 1, floor, random)[0], model, pixels):
        model = clustered(windows.centres, None)

    specimens = Specimens.of(picture, _SPECIMENS, random)
    guides = specimens.centres if fine else specimens.boxes
    medians = median_model(model, guides, specimens.centres, 1, floor)[0]
    residuals = Residuals.of(medians, specimens, floor)
    # Features that run into each other are no blurred picture: their classes do differ in spread.
    features = picture.channels > 3 and residuals.blurred and not stand_apart(medians)
    if residuals.blurred and not features:
        model = _with_one_variance(model, fine, picture, windows, specimens, random)
    elif residuals.impulses and not features:
        model = medians
    else:
        start = _of_kind(flat_model if features else model, spec.variance)
        model = _refitted(start, mosaic(picture, _PATCHES, random), spec.variance)
    return _of_kind(model, spec.variance).by_brightness()


def _with_one_variance(
    model: ClassModel,
    fine: bool,
    picture: Picture,
    windows: Windows,
    specimens: Specimens,
    random: np.random.Generator,
) -> ClassModel:
    floor, start = picture.variance_floor, model
    # Small blurred objects have no flat window. But flat windows make no class of rims.
    every = cluster_model(windows.means, windows.variances, model.classes, 2, floor, random)[0]
    if fine or 2 * _misfit(every, windows.means) < _misfit(model, windows.means):
        start = every
    settled, counts = median_model(start, specimens.boxes, specimens.boxes, _MEDIAN_ROUNDS, floor)
    if counts.min() < _ENOUGH_SPECIMENS and counts.sum() == _SPECIMENS:
        specimens = Specimens.of(picture, 4 * _SPECIMENS, random)
        settled, counts = median_model(settled, specimens.boxes, specimens.boxes, 2, floor)
    # Strokes thinner than a box are paler in it than they are, and would grow.
    sharp = median_model(model if fine else settled, specimens.centres, specimens.centres, 3, floor)[0]
    pixels = specimens.centres.levels
    thin = _contrast(sharp) > _SHARPER * _contrast(settled) and (
        _SHARPER * _misfit(sharp, pixels) < _misfit(settled, pixels)
    )
    settled = sharp if thin else settled
    spreads, counts = median_model(settled, specimens.centres, specimens.centres, 1, floor)
    # Sorted by their own levels, impulses widen a class. Sorted by their boxes, the pixels at edges do.
    by_boxes = median_model(settled, specimens.boxes, specimens.centres, 1, floor)[0]
    variances = np.maximum(np.minimum(spreads.variances, by_boxes.variances) * _TRUST, floor)
    # Splitting a textured ground gains more than finding a rare thing on it does.
    rescued = settled if thin else with_strays(settled, counts / counts.sum(), TEXTURE_GAP, picture, random)
    if rescued is settled:
        weights = (counts >= MIN_CLASS_PIXELS) + 1e-9
        shared = weights @ variances / weights.sum()
    else:
        shared = rescued.variances.min(axis=0) + variances.min(axis=0)
    return ClassModel(rescued.means, shared[None].repeat(model.classes, axis=0))


def _contrast(model: ClassModel) -> float:
    brightness = model.means.sum(axis=1).tolist()
    return max(brightness) - min(brightness)


def _misfit(model: ClassModel, points: np.ndarray) -> float:
    return float(nearest(points, model.means)[0].sum())


def _refitted(model: ClassModel, patches: Picture, variance: str) -> ClassModel:
    """The model of the labels of a short relaxation."""
    lattice = FloatLattice(patches, plain_spec(model.classes, variance=variance, robust=False), model)
    lattice.relax(_REFIT_ITERATIONS, Links())
    lattice.reestimate()
    return lattice.model or model


def _of_kind(model: ClassModel, variance: str) -> ClassModel:
    if variance == "diagonal":
        return model
    return ClassModel(model.means, model.variances.mean(axis=1, keepdims=True).repeat(model.channels, 1))
