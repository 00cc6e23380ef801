"""Wrong pixels and time of refining a network's logits, beside DenseCRF. Needs --data with BSDS500.

A stand-in plays the network. Its classes are a person's five largest regions and the rest, and its logits
are those blurred, with smooth noise.
"""

from typing import Any

import numpy as np
from scipy import ndimage, special

from latticeseg import segment
from latticeseg._support.errors import LatticesegError
from latticeseg._support.extras import require
from latticeseg_tools.bench import Setup, bsds
from latticeseg_tools.bench.timing import median_seconds, milliseconds

_PHOTOS, _CLASSES = 20, 6
_SIGNAL, _BLUR = 5, 10
_NOISE, _NOISE_BLUR = 1.3, 8
_CRF_ITERATIONS = 5


def run(setup: Setup) -> dict[str, Any]:
    if setup.data is None:
        raise LatticesegError("the refine benchmark needs --data DIR, the folder of BSDS500")
    random, rows = np.random.default_rng(setup.seed), []
    for photo in bsds.load(setup.data, "val", 1 if setup.quick else _PHOTOS):
        rows.append(_scores(photo.image, *_stand_in(photo.truths[0], random)))
    means = {name: np.mean([row[name] for row in rows], axis=0) for name in rows[0]}
    figures = {
        name: {"wrong_percent": round(100 * float(wrong), 2), "mean_ms": milliseconds(seconds)}
        for name, (wrong, seconds) in means.items()
    }
    return figures | {"times_faster": round(float(means["densecrf"][1] / means["float"][1]), 1)}


def _stand_in(regions: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The true classes, and `(classes, H, W)` logits."""
    ranks = (-np.bincount(regions.ravel())).argsort(kind="stable").argsort()
    truth = np.minimum(ranks, _CLASSES - 1)[regions]
    signal = ndimage.gaussian_filter(np.eye(_CLASSES)[:, truth], _BLUR, axes=(1, 2))
    noise = ndimage.gaussian_filter(random.normal(size=signal.shape), _NOISE_BLUR, axes=(1, 2))
    return truth, np.ascontiguousarray(_SIGNAL * signal + _NOISE * noise / noise.std(), np.float32)


def _scores(image: np.ndarray, truth: np.ndarray, logits: np.ndarray) -> dict[str, tuple[float, float]]:
    crf, pixels = require("pydensecrf.densecrf", "crf"), np.array(image)
    unary = -special.log_softmax(logits, axis=0).reshape(_CLASSES, -1)

    def densecrf() -> np.ndarray:
        field = crf.DenseCRF2D(*truth.shape[::-1], _CLASSES)
        field.setUnaryEnergy(unary)
        field.addPairwiseGaussian(3, 3)
        field.addPairwiseBilateral(20, 13, pixels, 10)
        return np.argmax(field.inference(_CRF_ITERATIONS), axis=0).reshape(truth.shape)

    methods = {
        "argmax": lambda: logits.argmax(axis=0),
        "float": lambda: segment(image, logits=logits).labels,
        "fixed": lambda: segment(image, logits=logits, engine="fixed").labels,
        "densecrf": densecrf,
    }
    wrong = {name: float((method() != truth).mean()) for name, method in methods.items()}
    return {name: (wrong[name], seconds) for name, seconds in median_seconds(methods, 3).items()}
