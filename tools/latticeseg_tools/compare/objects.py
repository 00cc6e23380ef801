"""What becomes of each object of the float labels in the fixed ones. An object is a connected piece."""

import dataclasses

import numpy as np
from skimage import measure

from latticeseg_tools.compare.sums import derive, share, total

LEAST_AREAS = (1, 10, 100, 1000)
"""Objects are counted by size, so that specks do not hide what happens to the things that matter."""


@dataclasses.dataclass(frozen=True)
class Fates:
    """Of the float `objects`, some are `reshaped` and some `lost`. Fixed ones with no match are `new`.

    `area` is that of the reshaped ones, and `area_change` the sum of their gains and losses, in pixels.
    """

    objects: int
    reshaped: int
    lost: int
    new: int
    area: int
    area_change: int
    most_change: float
    """The largest change of one object, as a share of its area."""
    changed: int = dataclasses.field(init=False)
    mean_change: float | None = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        derive(self, changed=self.reshaped + self.lost, mean_change=share(self.area_change, self.area))

    def __add__(self, other: "Fates") -> "Fates":
        counts = ("objects", "reshaped", "lost", "new", "area", "area_change")
        sums = {name: getattr(self, name) + getattr(other, name) for name in counts}
        return Fates(**sums, most_change=max(self.most_change, other.most_change))


@dataclasses.dataclass(frozen=True)
class ObjectChanges:
    by_area: dict[int, Fates]
    """By the least area of the band."""
    overall: Fates = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        derive(self, overall=total(self.by_area.values()))

    def __add__(self, other: "ObjectChanges") -> "ObjectChanges":
        return ObjectChanges({least: fates + other.by_area[least] for least, fates in self.by_area.items()})


def object_changes(floating: np.ndarray, fixed: np.ndarray) -> ObjectChanges:
    """Two objects of one label match if they share over half of their union, which no third one can."""
    (before, areas), (after, new_areas) = _pieces(floating), _pieces(fixed)
    same = floating == fixed
    pairs, shared = np.unique(
        before[same].astype(np.int64) * len(new_areas) + after[same], return_counts=True
    )
    old, new = np.divmod(pairs, len(new_areas))
    matched = 3 * shared > areas[old] + new_areas[new]
    old, new, shared = old[matched], new[matched], shared[matched]
    reshaped, change = 2 * shared < areas[old] + new_areas[new], np.abs(new_areas[new] - areas[old])

    def fates(least: int, stop: float) -> Fates:
        def within(sizes: np.ndarray) -> np.ndarray:
            return (least <= sizes) & (sizes < stop)

        chosen = reshaped & within(areas[old])
        return Fates(
            objects=int(within(areas).sum()),
            reshaped=int(chosen.sum()),
            lost=int(within(np.delete(areas, old)).sum()),
            new=int(within(np.delete(new_areas, new)).sum()),
            area=int(areas[old][chosen].sum()),
            area_change=int(change[chosen].sum()),
            most_change=float((change / areas[old])[chosen].max(initial=0)),
        )

    bands = zip(LEAST_AREAS, (*LEAST_AREAS[1:], np.inf), strict=True)
    return ObjectChanges({least: fates(least, stop) for least, stop in bands})


def _pieces(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's object, and each object's area."""
    pieces = measure.label(labels.astype(np.int32), background=-1, connectivity=2) - 1
    return pieces, np.bincount(pieces.ravel())
