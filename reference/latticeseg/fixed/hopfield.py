"""The Hopfield regulariser as a stream runs it; the gateware's phase has the same steps.

Moving a pixel from segment a to b lowers the energy by 4C (gain + pressure[a] - pressure[b] - B/2C).
The gain is the neighbours in b less those in a, and a pressure is B/2C times its segment's growth.
"""

import dataclasses
import math

import numpy as np

from latticeseg.params import Params

NEIGHBOURS = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1))
PHASES = ((0, 0), (0, 1), (1, 0), (1, 1))
"""The row and column parity of the pixels that may move in each phase. No two of them are neighbours."""
LINK_FRACTION = 4
LINK = 1 << LINK_FRACTION
"""What one neighbour is worth, in the unit of gains and pressures."""
PRESSURE_BITS = 8
"""A pressure is signed, and saturates at the worth of 8 neighbours."""
NARROW_WIDTH = 64
NARROW_BAND_ROWS = 8
"""A band is one row, or this many in a narrow frame, so it lasts at least 8 clocks at any number of lanes."""
_STEP_BITS = 4


@dataclasses.dataclass(frozen=True)
class SizeTerm:
    """B/2C, in the unit of pressures, as `step / 2**shift` with at most four significant bits."""

    step: int
    shift: int

    @classmethod
    def of(cls, params: Params) -> "SizeTerm":
        ratio = LINK * params.size_weight / (2 * params.boundary_weight)
        shift = min(max(0, _STEP_BITS - math.frexp(ratio)[1]), 30)
        step = round(ratio * 2**shift)
        while shift and step % 2 == 0:
            step, shift = step // 2, shift - 1
        return cls(step, shift)

    @property
    def threshold(self) -> int:
        """What a move must exceed: its own B/2C, and one more for the pressures' rounding down."""
        return (self.step >> self.shift) + 1


def band_rows(width: int) -> int:
    return 1 if width > NARROW_WIDTH else NARROW_BAND_ROWS


def pressure(growth: np.ndarray, step: int, shift: int) -> np.ndarray:
    limit = 1 << (PRESSURE_BITS - 1)
    return np.maximum(np.minimum((growth * step) >> shift, limit - 1), -limit)


def rival(own: np.ndarray, around: np.ndarray, links: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The other label with most neighbours, the lowest on a tie, and the gain of moving to it.

    `around` and `links` are `(8, pixels)`. Neighbours outside the frame are -1 and count for nothing.
    """
    votes = sum((around == around[k]) * links[k] for k in range(8)) * ((around != own) & (around >= 0))
    most = votes.max(axis=0)
    label = np.where(votes == most, around, np.iinfo(around.dtype).max).min(axis=0)
    return label, np.where(most > 0, most - ((around == own) * links).sum(axis=0), -1)


def may_move(gain: np.ndarray, own: np.ndarray, original: np.ndarray) -> np.ndarray:
    """A move shortens the boundary, or keeps its length and leaves the original label: nothing can cycle."""
    return (gain > 0) | ((gain == 0) & (own == original))


def moves(
    gain: np.ndarray, own_pressure: np.ndarray, rival_pressure: np.ndarray, threshold: int
) -> np.ndarray:
    """Whether the energy falls."""
    return gain + own_pressure - rival_pressure > threshold


def phase(
    labels: np.ndarray, original: np.ndarray, parity: tuple[int, int], size_term: SizeTerm, links: np.ndarray
) -> np.ndarray:
    """The labels after the pixels of one parity have had their turn."""
    turn = np.s_[parity[0] :: 2, parity[1] :: 2]
    framed, (height, width) = np.pad(labels, 1, constant_values=-1), labels.shape
    around = np.stack([framed[1 + dy :, 1 + dx :][:height, :width][turn] for dy, dx in NEIGHBOURS])
    border = (around != labels[turn]).any(axis=0)

    other, gain = labels.copy(), np.full(labels.shape, -1, np.int16)
    other[turn][border], gain[turn][border] = rival(
        labels[turn][border], around[:, border], links[turn][border].T
    )
    free = may_move(gain, labels, original)

    # Band n feels the growth in bands 0 to n - 2: the hardware is still counting band n - 1.
    after, rows = labels.copy(), band_rows(width)
    growth = np.zeros(int(original.max()) + 1, np.int64)
    for top in range(0, height, rows):
        band, known = np.s_[top : top + rows], np.s_[max(top - 2 * rows, 0) : max(top - rows, 0)]
        changed = after[known] != original[known]
        np.add.at(growth, after[known][changed], 1)
        np.add.at(growth, original[known][changed], -1)
        if (movers := free[band]).any():
            own, rivals = labels[band][movers], other[band][movers]
            pressures = pressure(growth[np.stack([own, rivals])], size_term.step, size_term.shift)
            moved = moves(gain[band][movers], pressures[0], pressures[1], size_term.threshold)
            after[band][movers] = np.where(moved, rivals, own)
    return after


def regularize(
    original: np.ndarray, params: Params, iterations: int, links: np.ndarray | None = None
) -> np.ndarray:
    """The `(H, W)` labels after `iterations`. `links`, `(H, W, 8)`, replaces `LINK` in software."""
    labels = start = original.astype(np.int16 if original.max() < 2**15 else np.int32)
    links = np.broadcast_to(np.int16(LINK), (*labels.shape, 8)) if links is None else links.astype(np.int16)
    for _ in range(iterations):
        before = labels
        for parity in PHASES:
            labels = phase(labels, start, parity, SizeTerm.of(params), links)
        if np.array_equal(labels, before):
            break
    return labels.astype(original.dtype)
