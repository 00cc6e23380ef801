"""What a design uses of a chip."""

import dataclasses
import math

NAMES = {"luts": "LUTs", "ffs": "flip-flops", "brams": "block RAMs", "dsps": "DSPs"}


@dataclasses.dataclass(frozen=True)
class Resources:
    """LUTs include those that serve as carry logic or RAM. Xilinx's block RAMs count in halves of 18 kbit."""

    luts: int = 0
    ffs: int = 0
    brams: int = 0
    dsps: int = 0

    def __add__(self, other: "Resources") -> "Resources":
        return Resources(*(getattr(self, name) + getattr(other, name) for name in NAMES))

    def __mul__(self, count: int) -> "Resources":
        return Resources(*(getattr(self, name) * count for name in NAMES))

    def __str__(self) -> str:
        return ", ".join(f"{getattr(self, name):,} {noun}" for name, noun in NAMES.items())

    def shares(self, capacity: "Resources") -> dict[str, float]:
        return {name: _share(getattr(self, name), getattr(capacity, name)) for name in NAMES}

    def table(self, capacity: "Resources") -> str:
        return "\n".join(
            f"  {NAMES[name]:<11}{getattr(self, name):>8,} of {getattr(capacity, name):>6,}"
            + f"  {share:4.0%}" * bool(getattr(capacity, name))
            for name, share in self.shares(capacity).items()
        )


def _share(used: int, there: int) -> float:
    """Some chips have no DSPs, and the smallest no block RAM."""
    return used / there if there else math.inf if used else 0
