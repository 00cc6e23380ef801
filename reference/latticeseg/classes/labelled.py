"""The class model of a given label map (Eqs. 10 and 11)."""

import numpy as np

from latticeseg.lattice.model import MIN_CLASS_PIXELS, ClassModel
from latticeseg.picture.picture import Picture


def model_of_labels(picture: Picture, labels: np.ndarray, classes: int, variance: str) -> ClassModel:
    """Each label's mean and variance. What a class has too few pixels for is the whole picture's."""
    counted = ... if picture.opaque is None or not picture.opaque.any() else picture.opaque
    labels = labels[counted].ravel().astype(np.intp)
    counts = np.bincount(labels, minlength=classes)
    means, variances = np.empty((2, classes, picture.channels))
    for channel in range(picture.channels):
        levels = picture.levels[counted][..., channel].ravel().astype(float)
        mean = np.bincount(labels, levels, classes) / counts.clip(1)
        spread = np.bincount(labels, levels**2, classes) / counts.clip(1) - mean**2
        means[:, channel] = np.where(counts > 0, mean, levels.mean())
        variances[:, channel] = np.where(counts >= MIN_CLASS_PIXELS, spread, levels.var())
    if variance == "spherical":
        variances[:] = variances.mean(axis=1, keepdims=True)
    return ClassModel(means, np.maximum(variances, picture.variance_floor))
