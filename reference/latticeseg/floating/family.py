"""Sums between two levels of the pyramid: those of `fixed.family`, in float."""

import numpy as np

from latticeseg.jit.compiler import kernel


@kernel(allocates=True)
def add_children(votes: np.ndarray, below: np.ndarray, weight: np.float32) -> None:
    """Add to each site of `votes` its 16 children, weighted."""
    classes, height, width = below.shape
    padded = np.zeros(width + 4, np.float32)
    columns = padded[1 : width + 1]
    for k in range(classes):
        for y in range(votes.shape[1]):
            columns[:] = 0
            for child in range(max(2 * y - 1, 0), min(2 * y + 3, height)):
                row = below[k, child]
                for x in range(width):
                    columns[x] += row[x]
            sites = votes[k, y]
            for x in range(len(sites)):
                sites[x] += weight * (
                    padded[2 * x] + padded[2 * x + 1] + padded[2 * x + 2] + padded[2 * x + 3]
                )


@kernel(allocates=True)
def put_parents(votes: np.ndarray, above: np.ndarray, weight: np.float32) -> None:
    """Set each site of `votes` to the sum of its 4 parents, weighted."""
    classes, height, width = above.shape
    padded = np.zeros(width + 2, np.float32)
    columns, pairs = padded[1 : width + 1], np.empty(2 * width + 2, np.float32)
    shifted = pairs[1:]
    for k in range(classes):
        for y in range(votes.shape[1]):
            # Rows 2i + 1 and 2i + 2 have the same parents.
            if y == 0 or y % 2:
                columns[:] = 0
                for parent in range(max((y - 1) // 2, 0), min((y + 3) // 2, height)):
                    row = above[k, parent]
                    for x in range(width):
                        columns[x] += row[x]
                for x in range(width + 1):
                    pairs[2 * x] = pairs[2 * x + 1] = weight * (padded[x] + padded[x + 1])
            sites = votes[k, y]
            for x in range(len(sites)):
                sites[x] = shifted[x]
