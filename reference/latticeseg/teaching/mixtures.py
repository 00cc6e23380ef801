"""Fitting the colours of a class: Gaussians with correlated channels, by splitting and EM."""

from collections.abc import Sequence

import numpy as np

from latticeseg.lattice.colours import Colours

MOST_COLOURS = 8
_POINTS_A_CHANNEL = 6
"""A colour needs this many points for each channel, and for one more."""
_RIDGE = 0.002
"""The share of a class's whole variance that each of its colours gets in any case."""
_LEAST_GAIN = 0.04
"""In nats a point: what twice as many colours must gain. Cutting one Gaussian in two gains nothing."""


def fit_colours(
    samples: Sequence[np.ndarray], floor: float, rounds: int, count: int | None = None
) -> Colours:
    """Of each class's `(channels, points)` samples: `count` colours each, or as many as they call for."""
    return Colours.joined(
        [_Class(np.asarray(points, float), floor).fitted(rounds, count) for points in samples]
    )


def mean_cost(colours: Colours, points: np.ndarray) -> float:
    """The nats a point that one class's colours take to code `(channels, count)` points."""
    return _shared_out(colours, points)[1]


def _shared_out(colours: Colours, points: np.ndarray) -> tuple[np.ndarray, float]:
    costs = colours.misfits(points) + colours.offsets[:, None]
    lowest = costs.min(axis=0)
    likelihoods = np.exp(np.maximum(lowest - costs, -30))
    sums = likelihoods.sum(axis=0)
    return likelihoods / sums, float((lowest - np.log(sums)).mean())


class _Class:
    def __init__(self, points: np.ndarray, floor: float) -> None:
        self.points = points
        self.ridge = (floor + _RIDGE * points.var(axis=1).mean()) * np.eye(len(points))
        self.fewest = _POINTS_A_CHANNEL * (len(points) + 1)

    def fitted(self, rounds: int, count: int | None) -> Colours:
        members = np.ones((1, self.points.shape[1]))
        if count is not None:
            return self._settled(self._split(members, count), rounds)[0]
        best, members, least = self._settled(members, 1)
        for more in 2, 4, MOST_COLOURS:
            colours, members, cost = self._settled(self._split(members, more), rounds)
            # More colours flatter themselves on the points that they were fitted to.
            cost += colours.covariances.size / self.points.shape[1]
            if cost < least - _LEAST_GAIN:
                best, least = colours, cost
        return best

    def _colours(self, members: np.ndarray) -> Colours:
        """`members` is `(colours, points)`: how far each point belongs to each."""
        counts = members.sum(axis=1)
        weights = members / counts[:, None]
        means = weights @ self.points.T
        deviations = self.points - means[..., None]
        covariances = (deviations * weights[:, None]) @ deviations.transpose(0, 2, 1) + self.ridge
        return Colours(np.zeros(len(counts), np.intp), counts / counts.sum(), means, covariances)

    def _split(self, members: np.ndarray, count: int) -> np.ndarray:
        """Cut the colours that scatter most, each across its longest axis, until there are `count`."""
        while len(members) < count:
            colours = self._colours(members)
            spreads, axes = np.linalg.eigh(colours.covariances)
            upper = (axes[:, None, :, -1] @ (self.points - colours.means[..., None]))[:, 0] > 0
            halves = np.stack([members * upper, members * ~upper])
            can = np.flatnonzero(halves.sum(axis=2).min(axis=0) >= min(self.fewest, 2))
            can = can[members[can].sum(axis=1) >= 2 * self.fewest]
            cut = can[np.argsort(-(spreads[:, -1] * colours.shares)[can])[: count - len(members)]]
            if not len(cut):
                break
            members = np.vstack([np.delete(members, cut, axis=0), *halves[:, cut]])
        return members

    def _settled(self, members: np.ndarray, rounds: int) -> tuple[Colours, np.ndarray, float]:
        for _ in range(rounds):
            colours = self._colours(members)
            members, cost = _shared_out(colours, self.points)
            members = members[members.sum(axis=1) >= min(1, members.shape[1] / len(members))]
        return colours, members, cost
