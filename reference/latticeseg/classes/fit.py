"""The default class model: cluster smoothed, flat samples, then refit to the labels of a short relaxation."""

import functools

import numpy as np

from latticeseg.classes.clusters import cluster_model
from latticeseg.classes.rescue import explains_better, with_strays
from latticeseg.classes.samples import mosaic, sample_windows, spread
from latticeseg.floating.lattice import FloatLattice
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.params import Params, Spec
from latticeseg.picture.picture import Picture

_WINDOWS_A_CLASS = 400
_STARTS = 6
_PATCHES = 224
_REFIT_ITERATIONS = 8
_RAW_PIXELS = 512


def fit_model(picture: Picture, spec: Spec) -> ClassModel:
    """`spec.classes` classes, darkest first. Of the other options, only `seed` and `variance` count."""
    random, classes, floor = np.random.default_rng(spec.seed), spec.classes, picture.variance_floor
    windows = sample_windows(picture, _WINDOWS_A_CLASS * max(classes, 4), random)
    patches = mosaic(picture, _PATCHES, random)

    def fit(points: np.ndarray, noise: np.ndarray | None) -> ClassModel:
        model, shares = cluster_model(points, noise, classes, _STARTS, floor, random)
        model = with_strays(model, shares, picture, random)
        if spec.variance == "spherical":
            model = ClassModel(
                model.means, model.variances.mean(axis=1, keepdims=True).repeat(model.channels, 1)
            )
        lattice = FloatLattice(patches, _refit_spec(classes, spec.variance), model)
        lattice.relax(_REFIT_ITERATIONS, Links())
        lattice.reestimate()
        return lattice.model

    flat = windows.flattest()
    model = fit(flat.means, flat.variances)

    # Smoothing blends what is finer than a window: hatching, dither, or an image of a few pixels.
    pixels = windows.centres.take(spread(windows.centres.shape[1], _RAW_PIXELS, random), axis=1)
    if explains_better(cluster_model(pixels, None, classes, 1, floor, random)[0], model, pixels):
        model = fit(windows.centres, None)
    return model.by_brightness()


@functools.cache
def _refit_spec(classes: int, variance: str) -> Spec:
    return Params(classes=classes, variance=variance).resolve()
