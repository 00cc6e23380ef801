"""Pairing two maps' labels by overlap, since the numbers themselves mean nothing."""

import dataclasses

import numpy as np
from scipy.optimize import linear_sum_assignment

from latticeseg._support.errors import LatticesegError

_MOST_PAIRS = 50_000_000


@dataclasses.dataclass(frozen=True, eq=False)
class Pairing:
    """The pixels shared by each label (a row) and true label, both sorted, and the best one-to-one pairs."""

    overlaps: np.ndarray
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, truth: np.ndarray) -> "Pairing":
        if np.shape(labels) != np.shape(truth) or not np.size(labels):
            raise LatticesegError(
                f"labels has shape {np.shape(labels)} and truth {np.shape(truth)}; give two maps of one image"
            )
        found, rows = np.unique(labels, return_inverse=True)
        wanted, columns = np.unique(truth, return_inverse=True)
        pairs = len(found) * len(wanted)
        if pairs > _MOST_PAIRS:
            raise LatticesegError(
                f"{len(found)} by {len(wanted)} segments are too many to pair; score a crop"
            )
        overlaps = np.bincount((rows * len(wanted) + columns).ravel(), minlength=pairs).reshape(
            len(found), -1
        )
        return cls(overlaps, *linear_sum_assignment(overlaps, maximize=True))


def pixel_error(labels: np.ndarray, truth: np.ndarray) -> float:
    """The share of wrong pixels under the best pairing of labels."""
    pairing = Pairing.of(labels, truth)
    return float(1 - pairing.overlaps[pairing.rows, pairing.columns].sum() / pairing.overlaps.sum())
