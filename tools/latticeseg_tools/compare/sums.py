"""Figures are kept as counts, so that those of several images add up exactly."""

import functools
import operator
from collections.abc import Iterable
from typing import Any


def total(parts: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, parts)


def total_by_label(*rows: Any) -> list[Any]:
    """One row for each `label`, in order."""
    sums: dict[int, Any] = {}
    for row in rows:
        sums[row.label] = sums[row.label] + row if row.label in sums else row
    return [sums[label] for label in sorted(sums)]


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def derive(figures: object, **values: Any) -> None:
    """Fill in the fields that a frozen dataclass works out for itself."""
    vars(figures).update(values)
