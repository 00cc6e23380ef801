"""The Hopfield network as the hardware runs it, compiled: the labels of `fixed.hopfield`, bit for bit.

Only pixels that may move are visited. A pixel feels the growth in the rows above it, so each row keeps a
ledger of the segments that have grown or shrunk in it, and each phase adds the ledgers up on its way down.
"""

import numpy as np

from latticeseg.fixed import hopfield as rule
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.params import Params
from latticeseg.shapes.watchlist import count_votes, disturb, drop, frame, take_first, watch_boundaries

_UNKNOWN = 255
"""The gain of a pixel whose neighbours have changed since it was last visited."""
_ENTRY = np.dtype([("segment", np.int32), ("growth", np.int32)])

_may_move, _moves, _pressure = inlined(rule.may_move), inlined(rule.moves), inlined(rule.pressure)


def regularize(segments: np.ndarray, params: Params, iterations: int, links: np.ndarray | None) -> np.ndarray:
    """`segments`, numbered from 0, after `iterations`."""
    (height, width), count = segments.shape, int(segments.max()) + 1
    framed, term = frame(segments), rule.SizeTerm.of(params)
    # A merged ledger names each segment at most once, and a phase adds two entries for each move.
    ledgers = np.empty((height, min(count, 2 * width) + width + 1), _ENTRY)
    size_term = term.step, term.shift, term.threshold
    _relax(framed, segments, count, ledgers, size_term, rule.band_rows(width), iterations, links)
    return framed[1:-1, 1:-1]


@kernel(allocates=True)
def _relax(
    framed: np.ndarray,
    original: np.ndarray,
    count: int,
    ledgers: np.ndarray,
    size_term: tuple[int, int, int],
    band_rows: int,
    iterations: int,
    links: np.ndarray | None,
) -> None:
    (height, width), (step, shift, threshold) = original.shape, size_term
    watched = watch_boundaries(framed)
    gains, rivals = np.full(framed.shape, _UNKNOWN, np.uint8), np.empty_like(framed)
    around, votes = np.empty(8, np.int32), np.zeros(count + 1, np.int32)
    growth, lengths = np.empty(count, np.int64), np.zeros(height, np.int64)
    for _ in range(iterations):
        settled = True
        for row_parity, column_parity in rule.PHASES:
            side, counted = 1 - column_parity, 0
            growth[:] = 0
            for y in range(1 + row_parity, height + 1, 2):
                while counted < ((y - 1) // band_rows - 1) * band_rows:
                    for entry in ledgers[counted, : lengths[counted]]:
                        growth[entry.segment] += entry.growth
                    counted += 1

                ledger, length = ledgers[y - 1], lengths[y - 1]
                for word in range(watched.shape[2]):
                    pending = watched[side, y, word]
                    while pending:
                        pending, x = take_first(pending, word, side)
                        if x == 0 or x > width:
                            continue
                        own = framed[y, x]
                        if gains[y, x] == _UNKNOWN:
                            held = count_votes(framed, links, y, x, around, votes)
                            rival, gain = _rival(held, around, votes)
                            if not _may_move(gain, own, original[y - 1, x - 1]):
                                drop(watched, y, x)
                                continue
                            rivals[y, x], gains[y, x] = rival, gain

                        rival = rivals[y, x]
                        pressures = _pressure(growth[own], step, shift), _pressure(growth[rival], step, shift)
                        if _moves(np.int64(gains[y, x]), pressures[0], pressures[1], threshold):
                            framed[y, x] = rival
                            ledger[length].segment, ledger[length].growth = own, -1
                            ledger[length + 1].segment, ledger[length + 1].growth = rival, 1
                            length += 2
                            disturb(watched, gains, _UNKNOWN, y, x)
                if length > lengths[y - 1]:
                    lengths[y - 1], settled = _merge(ledger[:length], votes), False
        if settled:
            return


@inlined
def _rival(held: int, around: np.ndarray, votes: np.ndarray) -> tuple[int, int]:
    """The other label with most votes, the lowest on a tie, and the gain of moving to it."""
    best, most = -1, 0
    for k in range(8):
        other = around[k]
        if votes[other + 1] > most or (votes[other + 1] == most and other < best):
            best, most = other, votes[other + 1]
        votes[other + 1] = 0
    return best, most - held if most else -1


@inlined
def _merge(ledger: np.ndarray, sums: np.ndarray) -> int:
    """Leave one entry for each segment whose size has changed, and count them. `sums` is left zero."""
    for entry in ledger:
        sums[entry.segment] += entry.growth
    length = 0
    for entry in ledger:
        segment = entry.segment
        if sums[segment]:
            ledger[length].segment, ledger[length].growth = segment, sums[segment]
            sums[segment], length = 0, length + 1
    return length
