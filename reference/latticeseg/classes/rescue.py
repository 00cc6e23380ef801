"""Finding the classes that a sample of flat windows misses: tiny ones and thin ones."""

import dataclasses

import numpy as np

from latticeseg.classes.clusters import cluster_model
from latticeseg.classes.samples import spread
from latticeseg.classes.specs import plain_spec
from latticeseg.floating.lattice import FloatLattice
from latticeseg.lattice.model import ClassModel
from latticeseg.lattice.operations import Links
from latticeseg.picture.picture import Picture

NOISE_GAP, TEXTURE_GAP = 0.5, 3.6
"""In σ: classes this close are one, split by its noise or, with no valley between them, by its texture."""
_STRAY_NATS = 20
"""With two more for each channel, the cost that makes a pixel a stray: about 7σ from every class."""
_STRAYS = 2048
_STARTS = 4
_ITERATIONS = 2
"""Enough to remove impulses, which are no class."""
_CLEAR_NATS = 0.15


def with_strays(
    model: ClassModel, shares: np.ndarray, gap: float, picture: Picture, random: np.random.Generator
) -> ClassModel:
    """Give the classes that are empty or within `gap` of a larger one to pixels that no class explains."""
    kept = _merged(model, shares, gap)
    if kept.classes == model.classes or not _leaves_room(kept, picture):
        return model
    odd = np.flatnonzero(strays(kept, picture))
    if not len(odd):
        return model
    levels = picture.levels.reshape(-1, picture.channels)[odd[spread(len(odd), _STRAYS, random)]]
    found, _ = cluster_model(
        levels.T, None, model.classes - kept.classes, _STARTS, picture.variance_floor, random
    )
    # A few pixels cannot show their own noise.
    variances = np.maximum(found.variances, kept.variances.min(axis=0))
    return ClassModel(np.vstack([kept.means, found.means]), np.vstack([kept.variances, variances]))


def distinct_classes(model: ClassModel, picture: Picture) -> ClassModel | None:
    """The classes that do not just split another, if some do and there is room for something else."""
    labels = FloatLattice(picture, plain_spec(model.classes), model).labels
    counts = np.bincount(
        labels.ravel() if picture.opaque is None else labels[picture.opaque], minlength=model.classes
    )
    kept = _merged(model, counts / counts.sum(), TEXTURE_GAP)
    return kept if kept.classes < model.classes and _leaves_room(kept, picture) else None


def stand_apart(model: ClassModel) -> bool:
    """Whether a valley lies between any two of the classes."""
    return _merged(model, np.ones(model.classes), TEXTURE_GAP) is model


def _merged(model: ClassModel, shares: np.ndarray, gap: float) -> ClassModel:
    """Each class that is empty or close to a larger one joins that."""
    squares = np.square(model.means[:, None] - model.means).sum(axis=2)
    noise, order = model.variances.sum(axis=1), (-shares).argsort(kind="stable").tolist()
    close = ((squares <= gap**2 * np.minimum(noise[:, None], noise)) | (shares == 0)[:, None]).tolist()
    hosts = list(range(model.classes))
    for rank, k in enumerate(order):
        hosts[k] = next((hosts[larger] for larger in order[:rank] if close[k][larger]), k)
    if len(kept := sorted(set(hosts))) == model.classes:
        return model
    weights = np.equal.outer(kept, hosts) * shares
    weights = weights / weights.sum(axis=1, keepdims=True)
    means = weights @ model.means
    return ClassModel(means, weights @ (model.variances + model.means**2) - means**2)


def _leaves_room(model: ClassModel, picture: Picture) -> bool:
    """Whether any level is far enough from the classes for a stray. A photo's classes reach them all."""
    reach = np.sqrt(2 * _STRAY_NATS * model.variances)
    lows, highs = np.sort(model.means - reach, axis=0), np.sort(model.means + reach, axis=0)
    return bool((lows[0] > 0).any() or (highs[-1] < 2**picture.bits).any() or (lows[1:] > highs[:-1]).any())


def strays(model: ClassModel, picture: Picture) -> np.ndarray:
    """The opaque pixels that prefer one more class, which is so wide that it costs the same everywhere."""
    widest = model.variances[np.log(model.variances).sum(axis=1).argmax()]
    wide = widest * np.exp(2 * (_STRAY_NATS / model.channels + 2))
    extended = ClassModel(np.vstack([model.means, model.means[0]]), np.vstack([model.variances, wide]))
    spec = plain_spec(extended.classes)
    odd = FloatLattice(picture, spec, extended).labels == model.classes
    # A class spreads a pixel an iteration, and hears as far again, so only these rows need relaxing.
    near = np.convolve(odd.any(axis=1), np.ones(4 * _ITERATIONS + 1))[2 * _ITERATIONS : -2 * _ITERATIONS] > 0
    if near.any():
        lattice = FloatLattice(dataclasses.replace(picture, levels=picture.levels[near]), spec, extended)
        lattice.relax(_ITERATIONS, Links())
        odd[near] = lattice.labels == model.classes
    return odd if picture.opaque is None else odd & picture.opaque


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
