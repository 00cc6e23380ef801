"""Classes of many colours."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Self

import numpy as np


@dataclasses.dataclass(frozen=True, eq=False)
class Colours:
    """Gaussians with correlated channels, in a picture's levels. A class costs what its cheapest one does."""

    owners: np.ndarray
    """`(colours,)`: the class of each, in rising order. Every class has one at least."""
    shares: np.ndarray
    """`(colours,)`: how common each is."""
    means: np.ndarray
    """`(colours, channels)`."""
    covariances: np.ndarray
    """`(colours, channels, channels)`."""

    @classmethod
    def one_each(cls, means: np.ndarray, variances: np.ndarray) -> Self:
        classes, channels = means.shape
        return cls(np.arange(classes), np.ones(classes), means, variances[:, None] * np.eye(channels))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Of a class for each part."""
        owners = np.repeat(np.arange(len(parts)), [len(part.owners) for part in parts])
        fields = ("shares", "means", "covariances")
        return cls(owners, *(np.concatenate([getattr(part, name) for part in parts]) for name in fields))

    @property
    def classes(self) -> int:
        return int(self.owners[-1]) + 1

    @functools.cached_property
    def whitening(self) -> np.ndarray:
        """Lower triangles, each of which turns a deviation from its mean into independent units of σ."""
        return np.tril(np.linalg.inv(np.linalg.cholesky(self.covariances)))

    @functools.cached_property
    def offsets(self) -> np.ndarray:
        """What each costs at its mean, in nats."""
        return -np.log(self.whitening.diagonal(axis1=1, axis2=2)).sum(axis=1) - np.log(self.shares)

    @property
    def widest_offset(self) -> float:
        """The largest of the classes' mean offsets, from which `reject` counts."""
        sums = np.bincount(self.owners, self.shares * self.offsets)
        return float((sums / np.bincount(self.owners, self.shares)).max())

    def misfits(self, points: np.ndarray) -> np.ndarray:
        """`(colours, count)`: half the squared distance in σ of `(channels, count)` points."""
        return np.square(self.whitening @ (points - self.means[..., None])).sum(axis=1) / 2

    def cheapest(self, points: np.ndarray) -> np.ndarray:
        """The class of each of `(channels, count)` points."""
        return self.owners[(self.misfits(points) + self.offsets[:, None]).argmin(axis=0)]

    def of_class(self, k: int) -> "Colours":
        own = self.owners == k
        return Colours(self.owners[own] * 0, self.shares[own], self.means[own], self.covariances[own])

    def moments(self) -> tuple[np.ndarray, np.ndarray]:
        """Each class's mean and variance, over all of its colours."""
        weights = (self.owners == np.arange(self.classes)[:, None]) * self.shares
        weights /= weights.sum(axis=1, keepdims=True)
        means = weights @ self.means
        own = self.covariances.diagonal(axis1=1, axis2=2)
        return means, weights @ (own + (self.means - means[self.owners]) ** 2)

    def widened(self, variance: float) -> Self:
        wider = self.covariances + variance * np.eye(self.means.shape[1])
        return dataclasses.replace(self, covariances=wider)

    def rescaled(self, gain: float, shift: float) -> Self:
        return dataclasses.replace(
            self, means=self.means * gain + shift, covariances=self.covariances * gain**2
        )
