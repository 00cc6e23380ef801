"""The classical starts. They differ only in how hard each pixel pulls on each centre."""

from collections.abc import Callable

import numpy as np

from latticeseg.fixed.neuron import one_hot
from latticeseg.floating.kmeans import far_points
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

_SAMPLE = 8192
_ROUNDS = 40
_ATTEMPTS = 4
_REVIVAL = (0.6, 0.8)
"""The share of the rounds between which a centre that wins no pixel is drawn again."""

Pull = Callable[[np.ndarray, float], np.ndarray]
"""From `(classes, pixels)` squared distances and the share of rounds done, the weights of the new means."""


def _kmeans(distances: np.ndarray, done: float) -> np.ndarray:
    return one_hot(distances.argmin(axis=0), len(distances))[:, 0]


def _kohonen(distances: np.ndarray, done: float) -> np.ndarray:
    """The batch rule on a chain of units: a winner drags its neighbours along, less and less."""
    units = np.arange(len(distances))
    reach = len(units) / 2 * (0.1 / len(units)) ** done
    return np.exp(-0.5 * ((units[:, None] - units) / reach) ** 2)[:, distances.argmin(axis=0)]


def _fcm(distances: np.ndarray, done: float) -> np.ndarray:
    """Fuzzy c-means with the usual exponent, 2."""
    closeness = 1 / (distances + 1e-9)
    return (closeness / closeness.sum(axis=0)) ** 2


_PULLS: dict[str, Pull] = {"kmeans": _kmeans, "kohonen": _kohonen, "fcm": _fcm}


def cluster(picture: Picture, spec: Spec) -> ClassModel:
    """The tightest of a few clusterings. All share one variance, so a pixel starts at its nearest centre."""
    random = np.random.default_rng(spec.seed)
    pixels = picture.levels.reshape(-1, picture.channels)
    if picture.opaque is not None and picture.opaque.any():
        pixels = pixels[picture.opaque.ravel()]
    if len(pixels) > _SAMPLE:
        pixels = pixels[random.integers(len(pixels), size=_SAMPLE)]
    pixels = pixels.astype(float)

    def spread(centres: np.ndarray) -> float:
        return _distances(centres, pixels).min(axis=0).mean() / picture.channels

    attempts = [_settle(pixels, spec.classes, _PULLS[spec.start], random) for _ in range(_ATTEMPTS)]
    centres = min(attempts, key=spread)
    variance = max(spread(centres), picture.variance_floor)
    return ClassModel(centres, np.full_like(centres, variance)).by_brightness()


def _distances(centres: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    lengths = np.einsum("pc,pc->p", pixels, pixels) + np.square(centres).sum(axis=1, keepdims=True)
    return np.maximum(lengths - 2 * centres @ pixels.T, 0)


def _settle(pixels: np.ndarray, classes: int, pull: Pull, random: np.random.Generator) -> np.ndarray:
    centres = pixels[random.integers(len(pixels), size=1)]
    centres = np.vstack([centres, far_points(pixels.T, centres, classes - 1, random)])
    for done in np.linspace(0, 1, _ROUNDS):
        distances = _distances(centres, pixels)
        weights = pull(distances, done).astype(float, copy=False)
        totals = weights.sum(axis=1, keepdims=True)
        centres = np.divide(weights @ pixels, totals, out=centres.copy(), where=totals > 1e-100)
        # A Kohonen chain strands units in the gaps between clusters.
        if _REVIVAL[0] < done < _REVIVAL[1]:
            for idle in np.flatnonzero(np.bincount(distances.argmin(axis=0), minlength=classes) == 0):
                (centres[idle],) = far_points(pixels.T, centres, 1, random)
    return centres
