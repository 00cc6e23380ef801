"""The few lattice operations that each engine supplies and every method is written over."""

import abc
import dataclasses
from typing import Any, Self

import numpy as np

from latticeseg.lattice.evidence import Evidence
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture

ONWARD = ((0, 1), (1, -1), (1, 0), (1, 1))
LINK_FRACTION = 4
FULL_LINK = 1 << LINK_FRACTION


@dataclasses.dataclass(frozen=True, eq=False)
class Links:
    """Who listens to whom. Neighbours outside the image add nothing."""

    radius: int = 1
    edges: np.ndarray | None = None
    """`(H, W)` mask, for radius 1. An edge pixel listens but is not heard, and a diagonal link
    that passes between two edge pixels is cut."""
    active: np.ndarray | None = None
    """`(H, W)` mask of the pixels that update; the others keep their activations and label."""
    votes: Any = None
    """Added to the neighbour sums: `(classes, H, W)` activations, or whatever `family_votes` gives."""
    strengths: np.ndarray | None = None
    """`(4, H, W)` uint8, for radius 1 and no edges: each pixel's links to its neighbours at `ONWARD`, in
    parts of `FULL_LINK`."""


class Lattice(abc.ABC):
    """A neuron for each pixel and class. It starts one-hot at each pixel's cheapest class."""

    picture: Picture
    spec: Spec

    @abc.abstractmethod
    def __init__(self, picture: Picture, spec: Spec, model: ClassModel | Evidence) -> None: ...

    @property
    @abc.abstractmethod
    def model(self) -> ClassModel | None:
        """The present class model, unless the costs were given."""

    @property
    @abc.abstractmethod
    def labels(self) -> np.ndarray:
        """`(H, W)` uint8: the most active class; a tie goes to the last winner, then the lowest class."""

    @abc.abstractmethod
    def activations(self) -> np.ndarray:
        """`(classes, H, W)` float32 from 0 to 1."""

    @abc.abstractmethod
    def restart(self, start: np.ndarray) -> None:
        """Start again from `(H, W)` labels or `(classes, H, W)` probabilities."""

    @abc.abstractmethod
    def relax(self, iterations: int, links: Links) -> list[float]:
        """Update all pixels at once, `iterations` times, and return each iteration's energy (Eq. 1)."""

    @abc.abstractmethod
    def coarser(self, cell: int, weight: int) -> Self:
        """A lattice with a site for each `cell`×`cell` pixels, which costs `weight` times their mean."""

    @abc.abstractmethod
    def inherit(self, above: Self, cell: int, sure: float) -> None:
        """Start again from a coarser lattice's labels, but where one costs a pixel `sure` nats or more."""

    def over(self, evidence: Evidence) -> Self:
        """A lattice like this one, on other costs."""
        return type(self)(evidence.blank, self.spec, evidence)

    @abc.abstractmethod
    def family_votes(self, above: Self | None, below: Self | None, weights: tuple[float, float]) -> Any:
        """What each site hears of its 4 parents and 16 children, given what one of each counts for."""

    @abc.abstractmethod
    def commonest_children(self) -> np.ndarray:
        """For each site of a pyramid's level above, the label that most of its 16 children have."""

    @abc.abstractmethod
    def reestimate(self) -> None:
        """Refit the class model to the present labels (Eqs. 10 and 11)."""
