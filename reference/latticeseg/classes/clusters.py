"""Classes from the clusters of samples."""

import numpy as np

from latticeseg.classes.samples import WINDOW
from latticeseg.floating.kmeans import cluster
from latticeseg.lattice.model import ClassModel

_NOISE_ALLOWANCE = 8 / WINDOW
"""The squared distance by which a window's mean may miss its class's, as a share of its pixels' variance."""


def cluster_model(
    points: np.ndarray,
    noise: np.ndarray | None,
    classes: int,
    starts: int,
    floor: float,
    random: np.random.Generator,
) -> tuple[ClassModel, np.ndarray]:
    """The Gaussians of the clusters, and their shares. Points are pixels, or window means with `noise`."""
    allowances = 0 if noise is None else noise.sum(axis=0) * _NOISE_ALLOWANCE
    centres, owners = cluster(points, allowances, classes, starts, random)
    members = (owners == np.arange(classes, dtype=np.float32)[:, None]).astype(np.float32)
    squares = np.square(points - centres.T.astype(np.float32) @ members) + (0 if noise is None else noise)
    sums, counts = members @ squares.T, members.sum(axis=1).astype(float)
    return ClassModel(centres, np.maximum(sums / np.maximum(counts, 1)[:, None], floor)), counts / len(owners)
