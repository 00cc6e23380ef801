"""`objects`: a row for each connected piece of each label."""

import numbers

import numpy as np
from numpy.typing import ArrayLike

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.masks import is_masked

_MAX_PIXELS = 2**31 - 1


def objects(labels: ArrayLike, min_area: int = 1, connectivity: int = 8) -> np.ndarray:
    """Find and measure every connected piece of every label in an `(H, W)` map of integers or booleans.

    The result is a structured array, in the reading order of the pieces' first pixels. Its fields are
    `label`, `area`, `left`, `top`, `right` and `bottom` (the last two exclusive), and the centroid `x`, `y`.

    Args:
        labels: Every label counts, 0 too. The masked pixels of a masked array belong to no object.
        min_area: Pieces of fewer pixels are left out.
        connectivity: 8 joins pixels that touch at a corner, and 4 only those that share a side.
    """
    sums = object_sums(labels, min_area, connectivity)
    found = sums.view([*sums.dtype.descr[:-2], ("x", np.float64), ("y", np.float64)])
    for axis in "xy":
        found[axis] = sums[f"sum_{axis}"] / sums["area"]
    return found


def object_sums(labels: ArrayLike, min_area: int = 1, connectivity: int = 8) -> np.ndarray:
    """`objects` in exact integers: `sum_x` and `sum_y`, over a piece's pixels, stand for its centroid."""
    # Numba loads only when it is needed.
    from latticeseg.pieces.joining import pieces_of_runs
    from latticeseg.pieces.runs import FlatLabels, run_starts
    from latticeseg.pieces.sums import SUMS, sums_of_runs

    hidden = np.ma.getmaskarray(np.ma.asarray(labels)) if is_masked(labels) else None
    labels = _checked(labels, min_area, connectivity)
    raster = FlatLabels.of(labels, hidden)
    starts = run_starts(raster)
    records = sums_of_runs(starts, *pieces_of_runs(raster, starts, connectivity), raster.width)
    if min_area > 1:
        records = records[records["area"] >= min_area]
    if hidden is not None:
        records = records[raster.hidden[records["first"]] == 0]
    kind = np.uint64 if (labels.dtype.kind, labels.itemsize) == ("u", 8) else np.int64
    found = records.view([("label", kind), *SUMS.descr[1:]])
    found["label"] = raster.labels[records["first"]].view(labels.dtype)
    return found


def _checked(labels: ArrayLike, min_area: int, connectivity: int) -> np.ndarray:
    if connectivity not in (4, 8):
        raise LatticesegError(f"connectivity must be 4 or 8, not {connectivity!r:.40}")
    if not isinstance(min_area, numbers.Real) or not min_area >= 0:
        raise LatticesegError(f"min_area must be a number of pixels from 0, not {min_area!r:.40}")
    try:
        array = np.asarray(labels)
    except ValueError:
        raise LatticesegError("the labels' rows differ in length; pass a rectangular array") from None
    if array.ndim != 2 or array.dtype.kind not in "biu":
        raise LatticesegError(
            f"labels are (H, W) integers or booleans, not {array.shape} {array.dtype.name};"
            " pass a label map, such as result.labels"
        )
    if array.size > _MAX_PIXELS:
        raise LatticesegError(f"{array.size:,} labels is past the limit of {_MAX_PIXELS:,}; crop the map")
    return array
