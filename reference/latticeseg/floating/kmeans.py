"""k-means from several starts, judged so that splitting a class's noise never beats finding a small class."""

import numpy as np

from latticeseg.floating.nearest import nearest_centre, squared_distance
from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import (
    RUN,
    Vector,
    bits,
    count_lanes,
    first_of_run,
    load_run,
    maximum,
    minimum,
    splat_run,
    store,
    total,
    where,
)

_ROUNDS = 8
_LAST_ROUNDS = 24
_NOISE_SHARE = 1 / 64
"""How much of a distance counts even when noise explains it."""
_ALLOWANCE, _OWNER, _STRAIN, _NOTES = range(4)
"""Rows of notes on each point: the squared distance that noise explains, its cluster, and its misfit."""


@inlined
def _misfit(squared: Vector, notes: np.ndarray, x: int) -> Vector:
    return maximum(squared - load_run(notes, _ALLOWANCE * notes.shape[1] + x), squared * _NOISE_SHARE)


@kernel
def _seed(points: np.ndarray, count: int, notes: np.ndarray, draws: np.ndarray, centres: np.ndarray) -> None:
    """Greedy k-means++ for the last centres, a row of `draws` each.

    Of a few points drawn by their misfit, it takes the one that leaves the least.
    """
    channels, pitch = points.shape
    strain, trials, known = _STRAIN * pitch, draws.shape[1], len(centres) - len(draws)
    for x in range(0, pitch, RUN):
        store(notes, strain + x, where(first_of_run(count - x), 1e30, 0))
    remaining = 1e30 * count
    for k in range(len(centres)):
        least, best = np.inf, 0
        for trial in range(trials if k < known else 0, trials + 1):
            # The last trial repeats the best, to keep it.
            pick = best if trial == trials else _draw(notes, count, draws[k - known, trial] * remaining)
            for channel in range(0 if k < known else channels):
                centres[k, channel] = points[channel, pick]
            left = splat_run(0)
            for x in range(0, pitch, RUN):
                misfit = minimum(
                    _misfit(squared_distance(points, x, centres, k), notes, x), load_run(notes, strain + x)
                )
                left += misfit
                if trial == trials:
                    store(notes, strain + x, misfit)
            if total(left) < least and (k or not trial or known):
                least, best = total(left), pick
        remaining = least


@inlined
def _draw(notes: np.ndarray, count: int, share: float) -> int:
    """The point at which the running sum of misfits passes `share`."""
    pick = 0
    while pick + RUN < count and total(load_run(notes, _STRAIN * notes.shape[1] + pick)) <= share:
        share -= total(load_run(notes, _STRAIN * notes.shape[1] + pick))
        pick += RUN
    while pick + 1 < count and notes[_STRAIN, pick] <= share:
        share -= notes[_STRAIN, pick]
        pick += 1
    return pick


@inlined
def _assign(points: np.ndarray, count: int, notes: np.ndarray, centres: np.ndarray) -> tuple[float, int]:
    """Give each point to its nearest centre. Returns the total misfit, and whether any point moved."""
    pitch = points.shape[1]
    misfit, moved = splat_run(0), 0
    for x in range(0, pitch, RUN):
        nearest, owner = nearest_centre(points, x, centres)
        real = first_of_run(count - x)
        owner = where(real, owner, -1)
        moved |= bits(owner != load_run(notes, _OWNER * pitch + x))
        store(notes, _OWNER * pitch + x, owner)
        misfit += where(real, _misfit(nearest, notes, x), 0)
    return total(misfit), moved


@inlined
def _recentre(points: np.ndarray, notes: np.ndarray, centres: np.ndarray) -> None:
    channels, pitch = points.shape
    for k in range(len(centres)):
        for channel in range(channels):
            members, shift = 0, splat_run(0)
            for x in range(0, pitch, RUN):
                owned = load_run(notes, _OWNER * pitch + x) == k
                members += count_lanes(owned)
                shift += where(owned, load_run(points, channel * pitch + x) - centres[k, channel], 0)
            centres[k, channel] += total(shift) / max(members, 1)


@kernel
def _cluster(
    points: np.ndarray, count: int, notes: np.ndarray, draws: np.ndarray, centres: np.ndarray
) -> int:
    """Fill `centres` for each start of `draws`, go on with the best, and return which that is."""
    starts = len(centres)
    least, best = np.inf, 0
    for start in range(starts + 1):
        own = centres[start if start < starts else best]
        if start < starts:
            _seed(points, count, notes, draws[start], own)
        rounds, misfit = _ROUNDS if start < starts else _LAST_ROUNDS, 0.0
        for done in range(rounds + 1):
            misfit, moved = _assign(points, count, notes, own)
            if done == rounds or (done and not moved):
                break
            _recentre(points, notes, own)
        if start < starts and misfit < least:
            least, best = misfit, start
    return best


def _table(points: np.ndarray, allowances: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
    channels, count = points.shape
    table = np.zeros((channels + _NOTES, count + -count % RUN), np.float32)
    table[:channels, :count], table[channels + _ALLOWANCE, :count] = points, allowances
    return table[:channels], table[channels:]


def far_points(
    points: np.ndarray, centres: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """Plain k-means++: `count` more centres among `(channels, count)` points."""
    (padded, notes), every = _table(points, 0), np.pad(centres, [(0, count), (0, 0)]).astype(np.float32)
    _seed(padded, points.shape[1], notes, random.random((count, 1)), every)
    return every[len(centres) :]


def cluster(
    points: np.ndarray, allowances: np.ndarray | float, classes: int, starts: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The `(classes, channels)` centres of `(channels, count)` points, and each point's cluster as a float.

    A point within its allowance of a centre, as a squared distance, is as good as on it.
    """
    (channels, count), (padded, notes) = points.shape, _table(points, allowances)
    centres = np.empty((starts, classes, channels), np.float32)
    best = _cluster(padded, count, notes, random.random((starts, classes, 2 + classes // 3)), centres)
    return centres[best].astype(np.float64), notes[_OWNER, :count]
