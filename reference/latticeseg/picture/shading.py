"""A shading field: the ground's level and a gain, given on a coarse grid and interpolated between."""

import dataclasses
import math
from typing import Self

import numpy as np

LEAST_CELL = 16
MOST_NODES = 4352
GROUND_FRACTION = 2
GAIN_FRACTION, GAIN_BITS = 7, 10


@dataclasses.dataclass(frozen=True, eq=False)
class KnownScene:
    """What the fit of a field must know to find it again in another picture of the same things."""

    contrasts: np.ndarray
    """`(kinds, channels)`: each kind of pixel's levels above the ground's brightness. The ground is first."""
    start: str
    """The first guess: "local" follows the picture's mean, and "slope" only its overall slope."""
    lit: bool
    """Whether the ground is brighter than the things on it, and so shows how strong the light is."""


@dataclasses.dataclass(frozen=True, eq=False)
class Shading:
    """Each channel of a pixel becomes `(x - ground) × gain + level`, in a picture's levels.

    Node `[i, j]` of `grounds` and `gains` lies at row `i × cell` and column `j × cell`.
    """

    shape: tuple[int, int]
    """The `(H, W)` of the picture."""
    grounds: np.ndarray
    gains: np.ndarray
    level: int
    scene: KnownScene | None = None
    """None for a field from a flat picture, which is not refitted."""

    @classmethod
    def rounded(
        cls, shape: tuple[int, int], grounds: np.ndarray, gains: np.ndarray, level: float, top: int
    ) -> Self:
        """In steps that the hardware holds, so that every engine applies the same grid."""
        steps = np.rint(gains * 2.0**GAIN_FRACTION).clip(1, 2**GAIN_BITS - 1)
        quarters = np.rint(grounds * 2.0**GROUND_FRACTION).clip(0, top << GROUND_FRACTION)
        whole = min(max(round(level), 0), top)
        return cls(
            shape, quarters.astype(float) / 2**GROUND_FRACTION, steps.astype(float) / 2**GAIN_FRACTION, whole
        )

    @property
    def cell(self) -> int:
        return cell_of(self.shape)

    @property
    def ground(self) -> np.ndarray:
        """`(H, W)`: the brightness of the empty scene at each pixel."""
        return self._interpolated(self.grounds)

    @property
    def gain(self) -> np.ndarray:
        """`(H, W)`: what each pixel's contrast with the ground is multiplied by."""
        return self._interpolated(self.gains)

    def rescaled(self, factor: float, shift: float, top: int) -> Self:
        """For levels that are `factor` times these, plus `shift`."""
        moved = self.rounded(
            self.shape, self.grounds * factor + shift, self.gains, self.level * factor + shift, top
        )
        scene = self.scene and dataclasses.replace(self.scene, contrasts=self.scene.contrasts * factor)
        return dataclasses.replace(moved, scene=scene)

    def _interpolated(self, nodes: np.ndarray) -> np.ndarray:
        for size in self.shape:
            index, offset = np.divmod(np.arange(size), self.cell)
            share = (offset / self.cell)[:, None]
            nodes = (nodes[index] * (1 - share) + nodes[index + 1] * share).T
        return nodes


def grid_shape(shape: tuple[int, int], cell: int) -> tuple[int, int]:
    """The nodes around every pixel of a picture."""
    return -(-shape[0] // cell) + 1, -(-shape[1] // cell) + 1


def cell_of(shape: tuple[int, int], most_nodes: int = MOST_NODES) -> int:
    """The least power of two from `LEAST_CELL` that needs no more nodes."""
    cell = LEAST_CELL
    while math.prod(grid_shape(shape, cell)) > most_nodes:
        cell *= 2
    return cell
