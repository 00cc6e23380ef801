"""How a core lays the arithmetic out on the chip. Nothing here changes a label."""

import dataclasses
from typing import Self

from latticeseg.params import Spec


@dataclasses.dataclass(frozen=True)
class Geometry:
    lanes: int
    max_width: int
    max_height: int
    tables: bool
    """Whether class costs are looked up, not multiplied out."""
    compact: bool

    @classmethod
    def of(cls, spec: Spec) -> Self:
        return cls(spec.lanes, spec.max_width, spec.max_height, spec.cost_unit == "tables", spec.compact)

    def beats(self, width: int) -> int:
        """Beats in a line of this width."""
        return -(-width // self.lanes)

    @property
    def line_beats(self) -> int:
        """Beats in the widest line."""
        return self.beats(self.max_width)

    @property
    def count_bits(self) -> int:
        """Bits that count the pixels of the largest frame."""
        return (self.max_width * self.max_height).bit_length()
