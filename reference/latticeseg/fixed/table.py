"""The colour table: the start label and class costs of each cell of colours, for any class model."""

import dataclasses
from typing import Self

import numpy as np

from latticeseg.fixed.costs import start_and_costs
from latticeseg.fixed.formats import NAT_FRACTION, Formats
from latticeseg.lattice.colours import Colours

MAX_INDEX_BITS = 18
_POINTS_AT_ONCE = 1 << 13


@dataclasses.dataclass(frozen=True, eq=False)
class ColourTable:
    """`starts` is `(cells,)` and `costs` is `(classes, cells)`."""

    starts: np.ndarray
    costs: np.ndarray

    @classmethod
    def of(cls, colours: Colours, formats: Formats) -> Self:
        """The whole table, in the order of `cell_numbers`."""
        cells = np.indices([2**formats.index_bits] * formats.channels).reshape(formats.channels, -1)
        return cls.of_cells(cells[::-1], colours, formats)

    @classmethod
    def of_cells(cls, cells: np.ndarray, colours: Colours, formats: Formats) -> Self:
        """The entries of `(channels, count)` cells: each is priced at its middle, and blurs the colours."""
        side = 2 ** (formats.pixel_bits - formats.index_bits)
        blurred = colours.widened((side**2 - 1) / 12)
        parts = np.array_split(cells * side + (side - 1) / 2, cells.shape[1] // _POINTS_AT_ONCE + 1, axis=1)
        starts, costs = zip(*(_entries(part, blurred, formats) for part in parts), strict=True)
        return cls(np.concatenate(starts).astype(np.uint8), np.hstack(costs).astype(formats.cost_type))

    def look_up(self, pixels: np.ndarray, formats: Formats) -> tuple[np.ndarray, np.ndarray]:
        numbers = cell_numbers(pixels, formats)
        return self.starts.take(numbers), self.costs.take(numbers, axis=1)


def cells_of(pixels: np.ndarray, formats: Formats) -> np.ndarray:
    """The top bits of `(..., channels)` pixels, as `(channels, ...)`."""
    return np.moveaxis(pixels >> (formats.pixel_bits - formats.index_bits), -1, 0).astype(np.intp)


def cell_numbers(pixels: np.ndarray, formats: Formats) -> np.ndarray:
    """The cells side by side in one number, the first channel lowest."""
    return np.sum(
        [cell << c * formats.index_bits for c, cell in enumerate(cells_of(pixels, formats))], axis=0
    )


def _entries(points: np.ndarray, colours: Colours, formats: Formats) -> tuple[np.ndarray, np.ndarray]:
    def whole(nats: np.ndarray | float) -> np.ndarray:
        return np.rint(nats * 2**NAT_FRACTION).astype(np.int64)

    misfits = colours.misfits(points)
    totals = misfits + colours.offsets[:, None]
    owned = [np.flatnonzero(colours.owners == k) for k in range(colours.classes)]
    best = np.array([own[totals[own].argmin(axis=0)] for own in owned])
    flat = int(whole(colours.widest_offset + formats.reject))
    return start_and_costs(
        whole(np.take_along_axis(misfits, best, axis=0)), whole(colours.offsets[best]), formats, flat=flat
    )
