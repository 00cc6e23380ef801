"""A first guess at the light that needs no labels: gentle slopes are light, and steps are things."""

import functools

import numpy as np

_DEGREE = 5
_PAIRS = 1024
_STEPS = 40
"""A pair's samples lie this many to the picture's side."""
_ROUNDS = 5
_ORDERS = np.array([(i, j) for i in range(_DEGREE + 1) for j in range(_DEGREE + 1 - i)][1:]).T


def light_of_slopes(logs: np.ndarray, valid: np.ndarray, per: int, nodes: tuple[int, ...]) -> np.ndarray:
    """At the nodes, the polynomial whose slopes are those of most of the samples' `logs`. Its mean is 0."""
    down, across = (_terms(axis, size, size, 1, 0.5) for axis, size in enumerate(logs.shape))
    design, rises = [], []
    for dy, dx in (max(len(logs) // _STEPS, 1), 0), (0, max(logs.shape[1] // _STEPS, 1)):
        pairs = valid[dy:, dx:] & valid[: len(valid) - dy, : valid.shape[1] - dx]
        places = np.flatnonzero(pairs)
        # The golden ratio keeps in step with no pattern.
        turns = np.arange(min(_PAIRS, len(places))) * 0.6180339887
        y, x = np.divmod(places[((turns - np.floor(turns)) * len(places)).astype(np.intp)], pairs.shape[1])
        rows, columns = (down[dy:] - down[:-dy], across) if dy else (down, across[dx:] - across[:-dx])
        design.append(rows.take(y, axis=0) * columns.take(x, axis=0))
        rises.append(logs[y + dy, x + dx] - logs[y, x])
    terms, rise = np.concatenate(design).T.copy(), np.concatenate(rises)
    weights, ridge = np.zeros(len(terms), np.float32), 1e-3 * np.eye(len(terms))
    for _ in range(_ROUNDS if len(rise) else 0):
        misses = np.abs(rise - weights @ terms)
        usual = 3 * np.partition(misses, len(misses) // 2)[len(misses) // 2] + 0.005
        trusted = terms * (1 / (1 + (misses / usual) ** 2) ** 2)
        weights = np.linalg.solve(trusted @ terms.T + ridge, trusted @ rise).astype(np.float32)
    down, across = (_terms(axis, logs.shape[axis], nodes[axis], per, 0) for axis in (0, 1))
    return (down * weights) @ across.T


@functools.lru_cache(maxsize=16)
def _terms(axis: int, size: int, count: int, step: int, first: float) -> np.ndarray:
    """Each term's factor along an axis of `size` samples, at `count` places."""
    places = (2 * (np.arange(count) * step + first) / size - 1).clip(-1.05, 1.05)
    return np.polynomial.legendre.legvander(places, _DEGREE).take(_ORDERS[axis], axis=1).astype(np.float32)
