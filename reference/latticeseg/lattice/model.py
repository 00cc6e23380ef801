"""Gaussian class models."""

import dataclasses

import numpy as np

from latticeseg._support.errors import LatticesegError
from latticeseg.lattice.colours import Colours
from latticeseg.params import MAX_CLASSES, Params
from latticeseg.picture.shading import Shading

MIN_CLASS_PIXELS = 8
"""Re-estimation leaves a class with fewer pixels as it was."""
REJECTED = 255
"""The label of a pixel that fits no class."""
_LEAST_VARIANCE = 1e-6


@dataclasses.dataclass(frozen=True, eq=False)
class ClassModel:
    """A mean and a variance for each class and channel, in a picture's levels: `(classes, channels)`."""

    means: np.ndarray
    variances: np.ndarray
    shading: Shading | None = dataclasses.field(default=None, kw_only=True)
    """The field that is taken out of a picture before these classes apply."""
    names: tuple[str, ...] | None = dataclasses.field(default=None, kw_only=True)
    """The user's name for each class, which is empty for a class that has none. It may be any text."""
    labels: tuple[int, ...] | None = dataclasses.field(default=None, kw_only=True)
    """The user's number for each class, where they do not count from 0."""
    colours: Colours | None = dataclasses.field(default=None, kw_only=True)
    """What classes of many colours really cost. `means` and `variances` then only sum them up."""

    @classmethod
    def of_colours(cls, colours: Colours) -> "ClassModel":
        return ClassModel(*colours.moments(), colours=colours)

    def all_colours(self, simple: bool = False) -> Colours:
        """`colours` or, if there are none or they are to be `simple`, the one of each class."""
        if self.colours is None or simple:
            return Colours.one_each(self.means, np.maximum(self.variances, _LEAST_VARIANCE))
        return self.colours

    def label_numbers(self, reject: bool = False) -> tuple[int, ...]:
        """The label of each class, and then that of `reject`."""
        return (self.labels or tuple(range(self.classes))) + (REJECTED,) * reject

    @property
    def names_by_label(self) -> dict[int, str]:
        return dict(zip(self.label_numbers(), self.names or (), strict=False))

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


def params_for(model: ClassModel, params: Params) -> Params:
    """`params` with all that a model settles."""
    if params.reject and REJECTED in model.label_numbers():
        raise LatticesegError(
            f"reject gives the label {REJECTED}, which a class has; number that class otherwise"
        )
    pricing = "colours" if params.pricing == "auto" and model.colours is not None else params.pricing
    return params.replace(
        classes=min(model.classes, MAX_CLASSES),
        channels=model.channels,
        shading=params.shading if model.shading is None else "fit",
        pricing=pricing,
    )


def renumbered(numbers: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """A map of the lattice's classes as the labels that `numbers` gives them."""
    if numbers.dtype != np.uint8 or classes.dtype != np.uint8:
        return numbers[classes]
    # Several times faster than indexing, which first widens each byte to a word.
    translated = bytearray(np.ascontiguousarray(classes).data).translate(np.resize(numbers, 256).tobytes())
    return np.frombuffer(translated, np.uint8).reshape(classes.shape)
