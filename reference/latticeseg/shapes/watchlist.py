"""What the two orders of the Hopfield network share: a bitmap of the pixels worth a visit, and their votes.

Labels are `framed` by a rim of -1. Each row has a bitmap for its even columns and one for its odd columns,
so that a phase reads only its own pixels.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from latticeseg.fixed.hopfield import LINK, NEIGHBOURS
from latticeseg.jit.compiler import inlined


def frame(segments: np.ndarray) -> np.ndarray:
    framed = np.empty(np.add(segments.shape, 2), np.int32)
    framed[0] = framed[-1] = framed[:, 0] = framed[:, -1] = -1
    framed[1:-1, 1:-1] = segments
    return framed


@inlined
def watch_boundaries(framed: np.ndarray) -> np.ndarray:
    """The bitmap of the pixels that have another label, or the rim, beside them."""
    height, width = framed.shape[0] - 2, framed.shape[1] - 2
    watched, differs = np.zeros((2, height + 2, (width + 1) // 128 + 1), np.uint64), np.empty(width, np.bool_)
    for y in range(1, height + 1):
        above, row, below = framed[y - 1], framed[y], framed[y + 1]
        for x in range(width):
            own = row[x + 1]
            sides = (row[x] ^ own) | (row[x + 2] ^ own)
            top = (above[x] ^ own) | (above[x + 1] ^ own) | (above[x + 2] ^ own)
            bottom = (below[x] ^ own) | (below[x + 1] ^ own) | (below[x + 2] ^ own)
            differs[x] = (sides | top | bottom) != 0
        for x in range(width):
            if differs[x]:
                _watch(watched, y, x + 1)
    return watched


@inlined
def take_first(pending: np.uint64, word: int, side: int) -> tuple[np.uint64, int]:
    """A word of the bitmap less its first pixel, and that pixel's column."""
    bit: np.uint64 = trailing_zeros(pending)  # type: ignore[call-arg]
    return pending & (pending - np.uint64(1)), 128 * word + 2 * int(np.int64(bit)) + side


@inlined
def _watch(watched: np.ndarray, y: int, x: int) -> None:
    watched[x & 1, y, x >> 7] |= np.uint64(1) << np.uint64((x >> 1) & 63)


@inlined
def drop(watched: np.ndarray, y: int, x: int) -> None:
    watched[x & 1, y, x >> 7] &= ~(np.uint64(1) << np.uint64((x >> 1) & 63))


@inlined
def disturb(watched: np.ndarray, remembered: np.ndarray, unknown: int, y: int, x: int) -> None:
    """After a pixel has moved: watch its neighbours, and forget what was worked out for it and for them."""
    remembered[y, x] = unknown
    for dy, dx in NEIGHBOURS:
        remembered[y + dy, x + dx] = unknown
        _watch(watched, y + dy, x + dx)


@inlined
def count_votes(
    framed: np.ndarray, links: np.ndarray | None, y: int, x: int, around: np.ndarray, votes: np.ndarray
) -> int:
    """Fill `around` with the neighbours' labels, and `votes[label + 1]` with each other label's links.

    Returns those of the pixel's own label. The caller clears each vote as it reads it.
    """
    for k in range(8):
        around[k] = framed[y + NEIGHBOURS[k][0], x + NEIGHBOURS[k][1]]
        votes[around[k] + 1] += LINK if links is None else links[y - 1, x - 1, k]
    held = votes[framed[y, x] + 1]
    votes[framed[y, x] + 1] = votes[0] = 0
    return held
