"""The records that a core sends for a frame's objects, and their order."""

import dataclasses
import enum

import numpy as np
from scipy import ndimage

RECORD = np.dtype(
    [
        ("label", "u1"),
        ("flags", "u1"),
        ("left", "<u2"),
        ("width", "<u2"),
        ("height", "<u2"),
        ("top", "<i4"),
        ("area", "<u4"),
        ("sum_x", "<u8"),
        ("sum_y", "<i8"),
    ]
)
"""32 bytes, each field on a multiple of its size, so that C lays the struct out alike."""

EVERY_CLASS = -1
LARGEST_AREA = 2**32 - 1


class RecordFlag(enum.IntFlag):
    CLOSING = 1
    """No piece, but the frame's end: `area` counts its other records, and `top` its rows."""
    ABORTED = 2
    """On a closing record: the frame was ended before its time."""
    TOO_TALL = 4
    """The piece has over `max_height` rows. The box has only the last of them, and the sums are 0."""


@dataclasses.dataclass(frozen=True, kw_only=True)
class RecordFormat:
    """What is chosen when the core is built."""

    connectivity: int = 8
    max_height: int = 2**16 - 1
    """The tallest piece that is measured. An endless frame may hold taller ones."""
    row_bits: int = 31
    """The row counter's width. With `max_height.bit_length()`, no frame of that height wraps it."""
    count_bits: int = 32
    """The width of the counter of a frame's records."""

    def __post_init__(self) -> None:
        if self.connectivity not in (4, 8):
            raise ValueError(f"connectivity must be 4 or 8, not {self.connectivity}")
        if not 1 <= self.max_height < 2**16:
            raise ValueError(f"max_height must be from 1 to 65535, not {self.max_height}")
        if not 1 <= self.row_bits <= 31:
            raise ValueError(f"row_bits must be from 1 to 31, not {self.row_bits}")


def frame_records(
    labels: np.ndarray,
    form: RecordFormat,
    *,
    min_area: int = 0,
    report: int = EVERY_CLASS,
    aborted: bool = False,
) -> np.ndarray:
    """A record for each piece, in the raster order of their last pixels, and then the closing record.

    Bit k of `report` asks for the pieces of label k. A negative label stands for a pixel that never came.
    """
    pieces = np.zeros(labels.shape, np.intp)
    names: list[int] = []
    neighbours = ndimage.generate_binary_structure(2, form.connectivity // 4)
    for label in np.flatnonzero(np.bincount(labels[labels >= 0])).tolist():
        if report >> label & 1:
            found, count = ndimage.label(labels == label, neighbours)
            np.add(found, len(names), out=pieces, where=found > 0)
            names += [label] * count
    y, x = np.nonzero(pieces)
    piece = pieces[y, x] - 1

    def of_each(combine: np.ufunc, values: np.ndarray | int, start: int = 0) -> np.ndarray:
        result = np.full(len(names), start, np.int64)
        combine.at(result, piece, values)
        return result

    left, right = of_each(np.minimum, x, labels.shape[1]), of_each(np.maximum, x) + 1
    top, bottom = of_each(np.minimum, y, len(labels)), of_each(np.maximum, y) + 1
    too_tall, height = bottom - top > form.max_height, np.minimum(bottom - top, form.max_height)
    area = np.where(too_tall, LARGEST_AREA, of_each(np.add, 1))
    # Rows are numbered back from the counter at the piece's end, so those before a wrap are negative.
    wrapped = bottom - bottom % 2**form.row_bits
    fields = {
        "label": np.array(names),
        "flags": too_tall * RecordFlag.TOO_TALL,
        "left": left,
        "width": right - left,
        "height": height,
        "top": bottom - wrapped - height,
        "area": area,
        "sum_x": np.where(too_tall, 0, of_each(np.add, x)),
        "sum_y": np.where(too_tall, 0, of_each(np.add, y - wrapped[piece])),
    }

    order = np.argsort(of_each(np.maximum, np.arange(len(piece))))
    sent = order[area[order] >= min_area]
    records = np.zeros(len(sent) + 1, RECORD)
    for name, values in fields.items():
        records[name][:-1] = values[sent]
    records["flags"][-1] = RecordFlag.CLOSING | RecordFlag.ABORTED * aborted
    records["area"][-1], records["top"][-1] = len(sent) % 2**form.count_bits, len(labels) % 2**form.row_bits
    return records


def objects_of(records: np.ndarray) -> np.ndarray:
    """The pieces among `records`, with the fields of `latticeseg.objects`."""
    pieces = records[records["flags"] & RecordFlag.CLOSING == 0]
    names = ("label", "area", "left", "top", "width", "height")
    label, area, left, top, width, height = (pieces[name].astype(np.int64) for name in names)
    fields = [
        label,
        area,
        left,
        top,
        left + width,
        top + height,
        pieces["sum_x"] / area,
        pieces["sum_y"] / area,
    ]
    whole = [(name, np.int64) for name in ("label", "area", "left", "top", "right", "bottom")]
    return np.asarray(np.rec.fromarrays(fields, [*whole, ("x", np.float64), ("y", np.float64)]))
