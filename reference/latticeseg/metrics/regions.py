"""The Berkeley benchmark's region scores. Each is a mean over one or more true segmentations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from latticeseg._support.errors import LatticesegError

Truths = np.ndarray | Sequence[np.ndarray]
"""One `(H, W)` label map, or several."""


class RegionScores(NamedTuple):
    """Higher is better, but for the variation of information."""

    rand_index: float
    variation_of_information: float
    covering: float


def rand_index(labels: np.ndarray, truths: Truths) -> float:
    """The probabilistic Rand index: the share of pixel pairs that both put together or both put apart."""
    return region_scores(labels, truths).rand_index


def variation_of_information(labels: np.ndarray, truths: Truths) -> float:
    """H(labels | truth) + H(truth | labels), in bits."""
    return region_scores(labels, truths).variation_of_information


def covering(labels: np.ndarray, truths: Truths) -> float:
    """Each true region's best intersection over union with any label, weighted by its area."""
    return region_scores(labels, truths).covering


def region_scores(labels: np.ndarray, truths: Truths) -> RegionScores:
    """All three scores at the cost of one."""
    return overlap_scores(overlaps(labels, truths))


def overlaps(labels: np.ndarray, truths: Truths) -> list[sparse.csr_array]:
    """For each truth, the pixels shared by each label (a row) and each true region (a column)."""
    labels = np.asarray(labels)
    maps = [truths] if len(truths) and np.ndim(truths[0]) == 1 else truths
    shapes = {np.shape(truth) for truth in maps}
    if shapes != {labels.shape} or not labels.size:
        raise LatticesegError(f"labels are {labels.shape}, truths {sorted(shapes)}: give maps of one size")
    rows = _ranks(labels)
    return [sparse.csr_array((np.ones(labels.size), (rows, _ranks(truth)))) for truth in maps]


def overlap_scores(tables: Sequence[sparse.csr_array]) -> RegionScores:
    """The scores of `overlaps`."""
    return RegionScores(*np.mean([_scores(table.tocoo()) for table in tables], axis=0).tolist())


def _ranks(labels: Truths) -> np.ndarray:
    flat = np.ravel(labels)
    return np.searchsorted(np.unique(flat), flat)


def _scores(table: sparse.coo_array) -> RegionScores:
    shared, pixels = table.data, table.data.sum()
    areas, true_areas = np.bincount(table.row, shared), np.bincount(table.col, shared)
    area, true_area = areas[table.row], true_areas[table.col]
    disputed_pairs = areas @ areas + true_areas @ true_areas - 2 * shared @ shared
    best = np.zeros(len(true_areas))
    np.maximum.at(best, table.col, shared / (area + true_area - shared))
    return RegionScores(
        1 - disputed_pairs / max(pixels * (pixels - 1), 1),
        shared @ np.log2(area * true_area / shared**2) / pixels,
        best @ true_areas / pixels,
    )
