"""A first guess at the light that needs no labels: gentle slopes are light, and steps are things."""

import numpy as np

_DEGREE = 5
_PAIRS = 1024
_STEPS = 40
"""A pair's samples lie this many to the picture's side."""
_ROUNDS = 5
_DOWN, _ACROSS = np.array([(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)][1:]).T


def light_of_slopes(logs: np.ndarray, valid: np.ndarray, per: int, nodes: tuple[int, ...]) -> np.ndarray:
    """At the nodes, the polynomial whose slopes are those of most of the samples' `logs`. Its mean is 0."""
    down, across = (_terms(np.arange(size) + 0.5, size) for size in logs.shape)
    design, rises = [], []
    for dy, dx in (max(len(logs) // _STEPS, 1), 0), (0, max(logs.shape[1] // _STEPS, 1)):
        rows, columns = np.nonzero(valid[dy:, dx:] & valid[: len(valid) - dy, : valid.shape[1] - dx])
        # The golden ratio keeps in step with no pattern.
        picks = (np.arange(min(_PAIRS, len(rows))) * 0.6180339887 % 1 * len(rows)).astype(np.intp)
        y, x = rows[picks], columns[picks]
        design.append(
            down[y + dy][:, _DOWN] * across[x + dx][:, _ACROSS] - down[y][:, _DOWN] * across[x][:, _ACROSS]
        )
        rises.append(logs[y + dy, x + dx] - logs[y, x])
    terms, rise, weights = np.concatenate(design), np.concatenate(rises), np.zeros(len(_DOWN))
    for _ in range(_ROUNDS if len(rise) else 0):
        misses = np.abs(rise - terms @ weights)
        usual = 3 * np.partition(misses, len(misses) // 2)[len(misses) // 2] + 0.005
        trusted = terms.T / (1 + (misses / usual) ** 2) ** 2
        weights = np.linalg.solve(trusted @ terms + 1e-3 * np.eye(len(weights)), trusted @ rise)
    down, across = (
        _terms(np.arange(count) * per, size) for count, size in zip(nodes, logs.shape, strict=True)
    )
    return (down[:, _DOWN] * weights) @ across[:, _ACROSS].T


def _terms(positions: np.ndarray, size: int) -> np.ndarray:
    return np.polynomial.legendre.legvander((2 * positions / size - 1).clip(-1.05, 1.05), _DEGREE)
