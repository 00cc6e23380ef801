"""The segmenters that ours is measured against."""

import numpy as np

from latticeseg._support.extras import require
from latticeseg.lattice.model import ClassModel

BASELINE_SMOOTHNESS = 4.0
"""Nats for each pair of side neighbours with different labels."""
_SAMPLE = 10_000


def class_costs(image: np.ndarray, model: ClassModel) -> np.ndarray:
    """Each class's negative log-likelihood, less a constant: `(H, W, classes)` float32."""
    pixels = image.reshape(-1, model.channels).astype(np.float32)
    precisions = 0.5 / model.variances
    offsets = (precisions * model.means**2 + np.log(model.variances) / 2).sum(axis=1)
    costs = np.square(pixels) @ precisions.T.astype(np.float32)
    costs -= pixels @ (2 * precisions * model.means).T.astype(np.float32)
    costs += offsets.astype(np.float32)
    return costs.reshape(*image.shape[:2], -1)


def expansion(costs: np.ndarray, smoothness: float, cycles: int | None) -> np.ndarray:
    """PyMaxflow's alpha-expansion on the Potts model over 4 neighbours. It takes only float64."""
    penalties = smoothness * (1 - np.eye(costs.shape[2]))
    return require("maxflow.fastmin", "bench").aexpansion_grid(
        costs.astype(float), penalties, max_cycles=cycles
    )


def baseline(image: np.ndarray, classes: int, seed: int = 0) -> np.ndarray:
    """scikit-learn's diagonal mixture, from three starts on a sample, and one cycle of alpha-expansion."""
    pixels = image.reshape(-1, image.shape[2])
    sample = pixels[np.random.default_rng(seed).integers(len(pixels), size=_SAMPLE)].astype(np.float32)
    mixture = require("sklearn.mixture", "bench").GaussianMixture(
        classes, covariance_type="diag", n_init=3, reg_covar=1, random_state=seed
    )
    mixture.fit(sample)
    model = ClassModel(mixture.means_.astype(float), mixture.covariances_.astype(float))
    return expansion(class_costs(image, model), BASELINE_SMOOTHNESS, cycles=1)


def kmeans(image: np.ndarray, classes: int, seed: int = 0) -> np.ndarray:
    """`cv2.kmeans` at its cheapest: one start, and 10 iterations or until the centres move under a level."""
    cv2 = require("cv2", "bench")
    cv2.setRNGSeed(seed)
    stop = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_MAX_ITER, 10, 1.0
    pixels = image.reshape(-1, image.shape[2]).astype(np.float32)
    return cv2.kmeans(pixels, classes, None, stop, 1, cv2.KMEANS_PP_CENTERS)[1].reshape(image.shape[:2])


def potts_energy(costs: np.ndarray, labels: np.ndarray, smoothness: float, diagonals: bool) -> float:
    """The labels' costs above each pixel's cheapest, and `smoothness` for each pair of unequal neighbours."""
    pairs = [(labels[1:], labels[:-1]), (labels[:, 1:], labels[:, :-1])]
    if diagonals:
        pairs += [(labels[1:, 1:], labels[:-1, :-1]), (labels[1:, :-1], labels[:-1, 1:])]
    chosen = np.take_along_axis(costs, labels[..., None].astype(np.intp), axis=2)[..., 0]
    borders = sum(int(np.count_nonzero(one != other)) for one, other in pairs)
    return float((chosen - costs.min(axis=2)).sum(dtype=np.float64)) + smoothness * borders


def expansion_over_8(costs: np.ndarray, smoothness: float) -> np.ndarray:
    """Alpha-expansion to convergence over 8 neighbours, the lattice's own energy, with PyMaxflow's cuts."""
    labels = costs.argmin(axis=2)
    energy = potts_energy(costs, labels, smoothness, diagonals=True)
    while True:
        for alpha in range(costs.shape[2]):
            labels = np.where(_takes_alpha(costs, labels, alpha, smoothness), alpha, labels)
        before, energy = energy, potts_energy(costs, labels, smoothness, diagonals=True)
        if energy >= before:
            return labels


def _takes_alpha(costs: np.ndarray, labels: np.ndarray, alpha: int, smoothness: float) -> np.ndarray:
    """The best expansion move, by Kolmogorov and Zabih's graph."""
    graph = require("maxflow", "bench").Graph[float]()
    nodes = graph.add_grid_nodes(labels.shape)
    moving = costs[..., alpha].astype(float) - np.take_along_axis(costs, labels[..., None], axis=2)[..., 0]
    whole, early, late = slice(None), slice(None, -1), slice(1, None)
    for one, other in (
        ((early, whole), (late, whole)),
        ((whole, early), (whole, late)),
        ((early, early), (late, late)),
        ((early, late), (late, early)),
    ):
        neither = smoothness * (labels[one] != labels[other])
        only_one, only_other = smoothness * (labels[other] != alpha), smoothness * (labels[one] != alpha)
        moving[one] += only_one - neither
        moving[other] -= only_one
        capacities = (only_one + only_other - neither).ravel()
        graph.add_edges(nodes[one].ravel(), nodes[other].ravel(), capacities, np.zeros_like(capacities))
    graph.add_grid_tedges(nodes, moving.clip(min=0), (-moving).clip(min=0))
    graph.maxflow()
    return graph.get_grid_segments(nodes)
