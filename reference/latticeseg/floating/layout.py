"""What the kernels are given. A block is 16 pixels of a row."""

from typing import NamedTuple

import numpy as np

LIVE, WINNER, HEARD, PLANES = range(4)
"""A ring row begins with these planes: who may change, each pixel's last winner, and who is no edge.
One plane for each class follows, three times: even iterations' activations, odd ones', and costs.
Links with strengths add a plane for each of their four directions."""


class Rule(NamedTuple):
    """How the neurons update in one pass."""

    classes: int
    iterations: int
    radius: int
    delta: float
    normalize: bool
    paper_weights: bool
    cost_scale: float
    """Neighbours that a unit of cost is worth; zero without a data term."""
    skip_settled: bool


class Pixels(NamedTuple):
    """An image in whichever of the first two arrays is not empty, so that one compilation serves both."""

    narrow: np.ndarray
    wide: np.ndarray
    height: int
    width: int
    channels: int


class Gaussians(NamedTuple):
    """A class costs its offset plus, for each channel, precision × (level - mean)²."""

    means: np.ndarray
    precisions: np.ndarray
    offsets: np.ndarray
    floors: np.ndarray
    """What a class costs with no misfit: its offset or, so that it is near no pixel, -∞ for `reject`'s."""
    limits: tuple[float, float, float]
    """The misfit past which a pixel is far from a class, and the most cost if it is near one, and if not."""
    given: np.ndarray
    """The flat costs of `Evidence`, which stand in place of all this unless they are empty."""


class Activations(NamedTuple):
    """Activations between passes. Most blocks are one-hot at their labels, and only the others are stored."""

    labels: np.ndarray
    """`(H, W)` uint8, or empty for each pixel's cheapest class."""
    slots: np.ndarray
    """`(H, blocks)` int32: a block's place in `soft`, or 0 if it is one-hot."""
    soft: np.ndarray
    """`(slots, classes, 16)` float32."""


class Halves(NamedTuple):
    """Activations of 0, ½ or 1, as the classes that hold each pixel's two halves: `(H, W)` uint8."""

    labels: np.ndarray
    """Empty for each pixel's cheapest class."""
    seconds: np.ndarray
    """The label again if the pixel is one-hot, or `NOBODY`."""


NOBODY = 255


class Relatives(NamedTuple):
    """Votes that are not yet counted: a pyramid's levels above and below one, flat, or empty for none."""

    above: Halves
    below: Halves
    sizes: np.ndarray
    """`(2, 2)` intp: the height and width of each."""

    @classmethod
    def of(cls, above: Halves | None, below: Halves | None) -> "Relatives":
        levels = [level or Halves(*np.empty((2, 0, 0), np.uint8)) for level in (above, below)]
        upper, lower = (Halves(*(frozen(plane, np.uint8) for plane in level)) for level in levels)
        return cls(upper, lower, np.array([level.labels.shape for level in levels], np.intp))


class Wiring(NamedTuple):
    """The arrays of `Links`, with masks as uint8, and empty where there is none."""

    edges: np.ndarray
    active: np.ndarray
    votes: np.ndarray
    strengths: np.ndarray


class Ring(NamedTuple):
    """One thread's rows in flight. A plane holds a tile's width, with a block of zeros at either end."""

    cells: np.ndarray
    """`(depth, planes, pitch)` float32 or, for `Halves`, int8."""
    spare: np.ndarray
    """Room of that type for one row's intermediate values."""
    stirred: np.ndarray
    """`(depth, iterations + 1)` intp: a bit for each block that a row's last changes can reach."""
    awake: np.ndarray
    """`(depth,)` intp: a bit for each block with a pixel that may change."""
    pitch: int


class Tile(NamedTuple):
    """Rows and blocks that a job owns, and the blocks that it computes: one more on each inner side."""

    top: int
    bottom: int
    own_from: int
    own_to: int
    first_block: int
    blocks: int


def frozen(array: np.ndarray | None, dtype: type) -> np.ndarray:
    """A flat read-only view, empty for None: Numba would compile again for each other kind of array."""
    view: np.ndarray = np.ascontiguousarray(() if array is None else array, dtype).reshape(-1)
    view.setflags(write=False)
    return view


def frozen_mask(mask: np.ndarray | None) -> np.ndarray:
    return frozen(mask, np.bool_).view(np.uint8)


def pixels_of(levels: np.ndarray) -> Pixels:
    narrow, wide = (levels, None) if levels.dtype == np.uint8 else (None, levels)
    return Pixels(frozen(narrow, np.uint8), frozen(wide, np.float32), *levels.shape)
