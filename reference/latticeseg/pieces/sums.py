"""The exact area, box and coordinate sums of groups of runs."""

import numpy as np

from latticeseg.jit.compiler import kernel

SUMS = np.dtype(
    [
        ("first", np.int64),
        ("area", np.int64),
        *((side, np.int32) for side in ("left", "top", "right", "bottom")),
        ("sum_x", np.int64),
        ("sum_y", np.int64),
    ]
)
"""`first` is the flat index of a group's first pixel. `right` and `bottom` are exclusive."""


@kernel
def _add_runs(starts: np.ndarray, owners: np.ndarray, width: int, records: np.ndarray) -> None:
    y = row = 0
    for run in range(len(owners)):
        start, record = starts[run], records[np.uint32(owners[run])]
        if start == row + width:
            y, row = y + 1, row + width
        left, right = start - row, starts[run + 1] - row
        if not record.area:
            record.first, record.top, record.left = start, y, left
        record.area += right - left
        record.left, record.right, record.bottom = min(record.left, left), max(record.right, right), y + 1
        record.sum_x += (right - left) * (left + right - 1) >> 1
        record.sum_y += (right - left) * y


def sums_of_runs(starts: np.ndarray, owners: np.ndarray, count: int, width: int) -> np.ndarray:
    """A record of `SUMS` for each of `count` groups, given the group that owns each run."""
    records = np.zeros(count, SUMS)
    _add_runs(starts, owners.astype(np.int32, copy=False), width, records)
    return records
