"""Finding the classes that a sample of flat windows misses: tiny ones and thin ones."""

import numpy as np

from latticeseg.classes.clusters import cluster_model
from latticeseg.classes.samples import spread
from latticeseg.floating.lattice import FloatLattice
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.picture.picture import Picture

_REPEAT_GAP = 0.25
"""Means this close, as a squared distance over the summed variances, are one class split by its noise."""
_STRAY_NATS = 20
"""With two more for each channel, the cost that makes a pixel a stray: about 7σ from every class."""
_STRAYS = 2048
_STARTS = 4
_CLEAR_NATS = 0.15


def with_strays(
    model: ClassModel, shares: np.ndarray, picture: Picture, random: np.random.Generator
) -> ClassModel:
    """Give the classes that are empty or repeat a larger one to the pixels that no class explains."""
    spare = _spare_classes(model, shares)
    if not spare.any():
        return model
    kept = ClassModel(model.means[~spare], model.variances[~spare])
    strays = np.flatnonzero(_strays(kept, picture))
    if not len(strays):
        return model
    levels = picture.levels.reshape(-1, picture.channels)[strays[spread(len(strays), _STRAYS, random)]]
    found, _ = cluster_model(levels.T, None, int(spare.sum()), _STARTS, picture.variance_floor, random)
    # A few pixels cannot show their own noise.
    variances = np.maximum(found.variances, kept.variances.min(axis=0))
    return ClassModel(np.vstack([kept.means, found.means]), np.vstack([kept.variances, variances]))


def _spare_classes(model: ClassModel, shares: np.ndarray) -> np.ndarray:
    gaps = np.square(model.means[:, None] - model.means).sum(axis=2)
    noise = model.variances.sum(axis=1)
    ranks = shares.argsort(kind="stable").argsort()
    repeats = (gaps <= _REPEAT_GAP * np.minimum(noise[:, None], noise)) & (ranks[:, None] < ranks)
    return repeats.any(axis=1) | (shares == 0)


def _strays(model: ClassModel, picture: Picture) -> np.ndarray:
    """The opaque pixels that prefer one more class, which is so wide that it costs the same everywhere."""
    widest = model.variances[np.log(model.variances).sum(axis=1).argmax()]
    wide = widest * np.exp(2 * (_STRAY_NATS / model.channels + 2))
    extended = ClassModel(np.vstack([model.means, model.means[0]]), np.vstack([model.variances, wide]))
    strays = (
        FloatLattice(picture, Params(classes=extended.classes).resolve(), extended).labels == model.classes
    )
    return strays if picture.opaque is None else strays & picture.opaque


def explains_better(rival: ClassModel, model: ClassModel, pixels: np.ndarray) -> bool:
    """Whether `rival`, as a mixture, codes `(channels, count)` pixels clearly shorter than `model`."""
    means = np.array([rival.means, model.means], np.float32)[..., None]
    variances = np.array([rival.variances, model.variances], np.float32)[..., None]
    costs = (np.square(pixels - means) / variances + np.log(variances)).sum(axis=2) / 2
    lowest = costs.min(axis=1, keepdims=True)
    likelihoods = np.exp(np.maximum(lowest - costs, -30))
    shares = (likelihoods / likelihoods.sum(axis=1, keepdims=True)).mean(axis=2, keepdims=True)
    rival_nats, nats = (lowest[:, 0] - np.log((shares * likelihoods).sum(axis=1))).mean(axis=1)
    # The rival was fitted to these very pixels, which flatters it by Akaike's term.
    flattery = min(2 * rival.means.size / pixels.shape[1], 2 * _CLEAR_NATS)
    return bool(rival_nats + flattery + _CLEAR_NATS < nats)
