"""How far two label maps agree: overall, by class, at boundaries and inside regions."""

import dataclasses
from collections.abc import Mapping
from typing import Self

import numpy as np

from latticeseg_tools.compare.sums import derive, share, total_by_label


@dataclasses.dataclass(frozen=True)
class Tally:
    """`agreement` is None where there are no pixels."""

    pixels: int = 0
    differing: int = 0
    agreement: float | None = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        derive(self, agreement=share(self.pixels - self.differing, self.pixels))

    @classmethod
    def of(cls, differs: np.ndarray, **others: object) -> Self:
        return cls(differs.size, int(np.count_nonzero(differs)), **others)

    def __add__(self, other: Self) -> Self:
        pixels, differing = self.pixels + other.pixels, self.differing + other.differing
        return dataclasses.replace(self, pixels=pixels, differing=differing)


@dataclasses.dataclass(frozen=True, kw_only=True)
class ClassTally(Tally):
    label: int
    name: str


@dataclasses.dataclass(frozen=True)
class Agreement:
    """Classes and boundaries are those of the float labels."""

    overall: Tally
    boundary: Tally
    interior: Tally
    classes: list[ClassTally]

    @classmethod
    def of(cls, floating: np.ndarray, fixed: np.ndarray, names: Mapping[int, str]) -> Self:
        """There is a class for each label in `names`, and for any other that either map has."""
        differs, boundary = floating != fixed, at_boundary(floating)
        labels = sorted({*names, *np.union1d(floating, fixed[differs]).tolist()})
        by_class = [ClassTally.of(differs[floating == k], label=k, name=names.get(k, "")) for k in labels]
        return cls(Tally.of(differs), Tally.of(differs[boundary]), Tally.of(differs[~boundary]), by_class)

    def __add__(self, other: "Agreement") -> "Agreement":
        return Agreement(
            self.overall + other.overall,
            self.boundary + other.boundary,
            self.interior + other.interior,
            total_by_label(*self.classes, *other.classes),
        )


def at_boundary(labels: np.ndarray) -> np.ndarray:
    """A mask of the pixels with another label among their 8 neighbours."""
    height, width = labels.shape
    padded, mask = np.pad(labels, 1, mode="edge"), np.zeros(labels.shape, bool)
    for dy, dx in np.ndindex(3, 3):
        mask |= padded[dy : dy + height, dx : dx + width] != labels
    return mask
