"""Both engines against the user's own label maps: wrong pixels, and each true class's IoU and Dice."""

import collections
import dataclasses
import statistics
from collections.abc import Collection

import numpy as np
from scipy.optimize import linear_sum_assignment

from latticeseg.lattice.model import REJECTED
from latticeseg_tools.compare.sums import derive, share, total_by_label

Overlaps = collections.Counter[tuple[int, int]]
"""The pixels that have each true label and label."""
Pairs = dict[int, int]
"""The label that stands for each true label. Where there are too few labels, some have none."""


@dataclasses.dataclass(frozen=True)
class ClassScore:
    """A true class's `pixels`, those that each engine `found` for it, and those of them that are `right`."""

    label: int
    paired: int | None
    """The label that stands for it, unless there is none or it differs between images."""
    pixels: int
    float_found: int
    float_right: int
    fixed_found: int
    fixed_right: int
    float_iou: float = dataclasses.field(init=False)
    fixed_iou: float = dataclasses.field(init=False)
    float_dice: float = dataclasses.field(init=False)
    fixed_dice: float = dataclasses.field(init=False)
    iou_loss: float = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        def scores(found: int, right: int) -> tuple[float, float]:
            both = self.pixels + found
            return (right / (both - right), 2 * right / both) if both else (1, 1)

        float_iou, float_dice = scores(self.float_found, self.float_right)
        fixed_iou, fixed_dice = scores(self.fixed_found, self.fixed_right)
        derive(self, float_iou=float_iou, fixed_iou=fixed_iou, float_dice=float_dice, fixed_dice=fixed_dice)
        derive(self, iou_loss=float_iou - fixed_iou)

    def __add__(self, other: "ClassScore") -> "ClassScore":
        counts = ("pixels", "float_found", "float_right", "fixed_found", "fixed_right")
        paired = self.paired if self.paired == other.paired else None
        return ClassScore(
            self.label, paired, *(getattr(self, name) + getattr(other, name) for name in counts)
        )


@dataclasses.dataclass(frozen=True)
class Scores:
    """The IoUs are means over the true classes, and `iou_loss` is that of the class which loses most."""

    classes: list[ClassScore]
    pixels: int = dataclasses.field(init=False)
    float_error: float | None = dataclasses.field(init=False)
    fixed_error: float | None = dataclasses.field(init=False)
    float_iou: float | None = dataclasses.field(init=False)
    fixed_iou: float | None = dataclasses.field(init=False)
    iou_loss: float = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        pixels = sum(each.pixels for each in self.classes)
        derive(self, pixels=pixels, iou_loss=max((each.iou_loss for each in self.classes), default=0.0))
        for engine in ("float", "fixed"):
            right = sum(getattr(each, f"{engine}_right") for each in self.classes)
            ious = [getattr(each, f"{engine}_iou") for each in self.classes]
            derive(self, **{f"{engine}_error": share(pixels - right, pixels)})
            derive(self, **{f"{engine}_iou": statistics.fmean(ious) if ious else None})

    def __add__(self, other: "Scores") -> "Scores":
        return Scores(total_by_label(*self.classes, *other.classes))


class Truth:
    """One image's true labels. Without `pairs`, its labels are paired with them by overlap."""

    def __init__(
        self,
        labels: np.ndarray,
        ignored: Collection[int] = (),
        pairs: Pairs | None = None,
        rejects: bool = False,
    ) -> None:
        self._rejects = rejects
        self._scored = ~np.isin(labels, list(ignored))
        self._values, ranks = np.unique(labels[self._scored], return_inverse=True)
        self._ranks, self._pairs = ranks.astype(np.min_scalar_type(len(self._values))), pairs

    def overlaps(self, labels: np.ndarray) -> Overlaps:
        span = int(labels.max()) + 1
        codes, counts = np.unique(
            self._ranks.astype(np.int64) * span + labels[self._scored], return_counts=True
        )
        keys = zip(self._values[codes // span].tolist(), (codes % span).tolist(), strict=True)
        return collections.Counter(dict(zip(keys, counts.tolist(), strict=True)))

    def wrong(self, labels: np.ndarray, floating: np.ndarray) -> int:
        """The wrong pixels of `labels`, which mean what they do in `floating`."""
        return len(self._ranks) - sum(each.fixed_right for each in self.scores(floating, labels).classes)

    def scores(self, floating: np.ndarray, fixed: np.ndarray) -> Scores:
        """A label means the same in both engines, so the float labels settle the pairs."""
        tables = self.overlaps(floating), self.overlaps(fixed)
        pairs = best_pairs(tables[0], self._rejects) if self._pairs is None else self._pairs
        sizes = dict(zip(self._values.tolist(), np.bincount(self._ranks).tolist(), strict=True))

        def counts(table: Overlaps, true: int) -> tuple[int, int]:
            if true not in pairs:
                return 0, 0
            return sum(table[other, pairs[true]] for other in sizes), table[true, pairs[true]]

        rows = (
            ClassScore(
                true, pairs.get(true), sizes.get(true, 0), *counts(tables[0], true), *counts(tables[1], true)
            )
            for true in sorted({*sizes, *pairs})
        )
        return Scores([row for row in rows if row.pixels or row.float_found or row.fixed_found])


def best_pairs(overlaps: Overlaps, rejects: bool = False) -> Pairs:
    """One to one, so that the most pixels are right. Rejects stand only for a true label with no class."""
    if rejects:
        pairs = best_pairs(Overlaps({key: n for key, n in overlaps.items() if key[1] != REJECTED}))
        spare = {true: n for (true, label), n in overlaps.items() if label == REJECTED and true not in pairs}
        return pairs | ({max(spare, key=spare.__getitem__): REJECTED} if spare else {})
    trues, labels = (sorted({key[side] for key in overlaps}) for side in (0, 1))
    table = np.array([[overlaps[true, label] for label in labels] for true in trues], ndmin=2)
    rows, columns = linear_sum_assignment(table, maximize=True)
    return {trues[row]: labels[column] for row, column in zip(rows, columns, strict=True)}
