"""Gaussian class models."""

import dataclasses

import numpy as np

from latticeseg.picture.shading import Shading

MIN_CLASS_PIXELS = 8
"""Re-estimation leaves a class with fewer pixels as it was."""


@dataclasses.dataclass(frozen=True, eq=False)
class ClassModel:
    """A mean and a variance for each class and channel, in a picture's levels: `(classes, channels)`."""

    means: np.ndarray
    variances: np.ndarray
    shading: Shading | None = dataclasses.field(default=None, kw_only=True)
    """The field that is taken out of a picture before these classes apply."""
    names: tuple[str, ...] | None = dataclasses.field(default=None, kw_only=True)
    """The user's name for each class, which is empty for a class that has none. It may be any text."""

    @property
    def classes(self) -> int:
        return self.means.shape[0]

    @property
    def channels(self) -> int:
        return self.means.shape[1]

    def by_brightness(self) -> "ClassModel":
        """The same classes, darkest first, which is the order that Eq. 4 needs."""
        order = np.argsort(self.means.sum(axis=1), kind="stable")
        names = self.names and tuple(self.names[index] for index in order)
        return ClassModel(self.means[order], self.variances[order], names=names)

    @classmethod
    def grey_ramp(cls, classes: int, channels: int, pixel_bits: int) -> "ClassModel":
        """Evenly spaced greys: the model of a core that was fitted to no image."""
        step = 2**pixel_bits / classes
        means = np.tile((np.arange(classes)[:, None] + 0.5) * step, (1, channels))
        return cls(means, np.full_like(means, (step / 2) ** 2))
