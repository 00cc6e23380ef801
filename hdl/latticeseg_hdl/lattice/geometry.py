"""How a core lays the arithmetic out on the chip. Nothing here changes a label."""

import dataclasses
import math
from typing import Self

from latticeseg.methods.pyramid import level_weights
from latticeseg.params import Spec


@dataclasses.dataclass(frozen=True)
class Geometry:
    lanes: int
    max_width: int
    max_height: int
    tables: bool
    """Whether class costs are looked up, not multiplied out."""
    compact: bool
    levels: int = 1
    """The frame and its halved copies."""
    voters: int = 0
    """The most that a site hears from outside its 3×3 window, counted in neighbours."""

    @classmethod
    def of(cls, spec: Spec) -> Self:
        flat = cls(spec.lanes, spec.max_width, spec.max_height, spec.cost_unit == "tables", spec.compact)
        if spec.method == "pyramid":
            parent, child = level_weights(spec.detail)
            return dataclasses.replace(flat, levels=spec.levels, voters=math.ceil(4 * parent + 16 * child))
        if spec.method == "multiscan":
            return dataclasses.replace(flat, voters=(2 * spec.scans + 1) ** 2 - 1)
        return flat

    def beats(self, width: int) -> int:
        """Beats in a line of this width."""
        return -(-width // self.lanes)

    @property
    def line_beats(self) -> int:
        """Beats in the widest line."""
        return self.beats(self.max_width)

    @property
    def sites(self) -> int:
        """Those of all levels of the largest frame."""
        return sum(-(-self.max_width >> n) * -(-self.max_height >> n) for n in range(self.levels))

    @property
    def count_bits(self) -> int:
        """Bits that count the pixels of the largest frame."""
        return (self.max_width * self.max_height).bit_length()
