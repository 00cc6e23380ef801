"""The field and the labels of a grid of samples, each fitted to the other in turn.

A sample of a kind is `ground + light × contrast`, where `ground` and `light` are smooth. A lit ground
shows how strong the light is. A dark one does not, so there the light is read from the things on it.
"""

from typing import NamedTuple

import numpy as np

from latticeseg.jit.compiler import inlined, kernel
from latticeseg.jit.vectors import LANES, Vector, load, maximum, minimum, root, splat, store, total, where
from latticeseg.shading.surface import SUM, SURFACE, WEIGHT, expand, smooth

VALID, BRIGHTNESS, GROUND, LIGHT, KIND, MISS, EVEN = range(2, 9)
"""The samples' planes after `SUM` and `WEIGHT`. `EVEN` begins one for each channel under even light."""
_DIMMEST = 0.13
_OBJECT_LIGHT = (0.6, 1.8)
"""The bounds of the light that is read from objects."""


class Samples(NamedTuple):
    """A picture sampled `per` times each way in every cell, with room to work."""

    levels: np.ndarray
    """`(channels, rows, pitch)`."""
    planes: np.ndarray
    per: int
    sizes: np.ndarray
    pyramid: np.ndarray
    wide: np.ndarray


class Guess(NamedTuple):
    """What `settle` changes in place."""

    nodes: np.ndarray
    """`(2, rows, pitch)`: the ground and the light."""
    contrasts: np.ndarray
    """`(kinds, channels)`, with the ground first."""
    tallies: np.ndarray
    """`(kinds, 3)`: each kind's samples, and their summed miss in the picture and under even light."""


@kernel
def even_out(samples: Samples, nodes: np.ndarray) -> None:
    """Fill the planes `GROUND`, `LIGHT` and `EVEN`."""
    planes, size = samples.planes, samples.levels[0].size
    for part in range(2):
        expand(
            nodes[part],
            samples.per,
            samples.sizes[0, 0],
            samples.sizes[0, 1],
            samples.wide,
            planes[GROUND + part],
        )
    for at in range(0, size, LANES):
        light = maximum(load(planes, LIGHT * size + at), _DIMMEST)
        store(planes, LIGHT * size + at, light)
        for channel in range(len(samples.levels)):
            contrast = load(samples.levels, channel * size + at) - load(planes, GROUND * size + at)
            store(planes, (EVEN + channel) * size + at, contrast / light)


@inlined
def _brightness(contrasts: np.ndarray, kind: int) -> float:
    summed = 0.0
    for channel in range(contrasts.shape[1]):
        summed += contrasts[kind, channel]
    return summed / contrasts.shape[1]


@kernel
def _label(samples: Samples, guess: Guess) -> None:
    """Fill the planes `KIND` and `MISS`, and the tallies."""
    planes, size, (kinds, channels) = samples.planes, samples.levels[0].size, guess.contrasts.shape
    for at in range(0, size, LANES):
        nearest, kind = splat(np.inf), splat(0)
        for k in range(kinds):
            squared = splat(0)
            for channel in range(channels):
                step = load(planes, (EVEN + channel) * size + at) - guess.contrasts[k, channel]
                squared += step * step
            kind, nearest = where(squared < nearest, k, kind), minimum(squared, nearest)
        valid = load(planes, VALID * size + at) > 0
        store(planes, KIND * size + at, where(valid, kind, -1))
        store(planes, MISS * size + at, where(valid, root(nearest / channels), 0))
    for k in range(kinds):
        count, misses, even_misses = splat(0), splat(0), splat(0)
        for at in range(0, size, LANES):
            member = load(planes, KIND * size + at) == k
            count += where(member, 1, 0)
            miss = where(member, load(planes, MISS * size + at), 0)
            misses, even_misses = misses + miss * load(planes, LIGHT * size + at), even_misses + miss
        guess.tallies[k, 0], guess.tallies[k, 1] = total(count), total(misses)
        guess.tallies[k, 2] = total(even_misses)


@kernel
def _recentre(samples: Samples, guess: Guess) -> int:
    """Move each kind toward its samples' median, and return the densest kind."""
    planes, size, (kinds, channels) = samples.planes, samples.levels[0].size, guess.contrasts.shape
    densest, most = 0, 0.0
    for k in range(kinds):
        spread = guess.tallies[k, 1] / max(guess.tallies[k, 0], 1) + 0.5
        if guess.tallies[k, 0] / spread > most:
            densest, most = k, guess.tallies[k, 0] / spread
        for channel in range(channels):
            weights, shifts = splat(1e-9), splat(0)
            for at in range(0, size, LANES):
                near = spread / maximum(load(planes, MISS * size + at), spread / 2)
                weight = where(load(planes, KIND * size + at) == k, near, 0)
                weights += weight
                shifts += weight * (load(planes, (EVEN + channel) * size + at) - guess.contrasts[k, channel])
            guess.contrasts[k, channel] += total(shifts) / total(weights)
    return densest


@inlined
def _contrast(samples: Samples, contrasts: np.ndarray, at: int) -> Vector:
    kind, contrast = load(samples.planes, KIND * samples.levels[0].size + at), splat(0)
    for k in range(len(contrasts)):
        contrast = where(kind == k, _brightness(contrasts, k), contrast)
    return contrast


@kernel
def _refit_ground(samples: Samples, guess: Guess, ground: int, lit: bool, finest: int) -> None:
    planes, size, figure = samples.planes, samples.levels[0].size, len(guess.contrasts) == 2
    usual = 0.8 * guess.tallies[ground, 1] / max(guess.tallies[ground, 0], 1) + 0.3
    for at in range(0, size, LANES):
        contrast, kind = _contrast(samples, guess.contrasts, at), load(planes, KIND * size + at)
        miss = load(planes, BRIGHTNESS * size + at) - load(planes, GROUND * size + at)
        miss -= contrast * load(planes, LIGHT * size + at)
        # A miss toward the objects is likely one's blurred skirt, or on a dark ground its glow.
        weight = root(usual / maximum(0 - miss, usual)) if lit else usual / maximum(miss, usual)
        weight = where(kind == ground if figure else kind > -1, weight, 0)
        store(planes, SUM * size + at, weight * miss)
        store(planes, WEIGHT * size + at, weight)
    smooth(planes, samples.per, samples.sizes, finest, samples.pyramid, samples.wide)
    for at in range(0, guess.nodes[0].size, LANES):
        store(guess.nodes, at, load(guess.nodes, at) + load(samples.pyramid[0, SURFACE], at))


@kernel
def _refit_light(samples: Samples, guess: Guess, ground: int, finest: int) -> None:
    planes, size, nodes = samples.planes, samples.levels[0].size, guess.nodes[0].size
    for at in range(0, size, LANES):
        contrast, kind = _contrast(samples, guess.contrasts, at), load(planes, KIND * size + at)
        counts = (kind != ground) & (contrast * contrast > 1)
        light = (load(planes, BRIGHTNESS * size + at) - load(planes, GROUND * size + at)) / contrast
        store(planes, SUM * size + at, where(counts, minimum(maximum(light - 1, -0.6), 1), 0))
        store(planes, WEIGHT * size + at, where(counts, 1, 0))
    smooth(planes, samples.per, samples.sizes, finest, samples.pyramid, samples.wide)
    for at in range(0, nodes, LANES):
        light = load(samples.pyramid[0, SURFACE], at) + 1
        store(guess.nodes, nodes + at, minimum(maximum(light, _OBJECT_LIGHT[0]), _OBJECT_LIGHT[1]))


@kernel
def settle(
    samples: Samples, guess: Guess, finest: np.ndarray, learns: bool, lit: bool, level: float, black: float
) -> bool:
    """One round for each row of `finest`: the finest level of the ground's change, and of the light.

    A level below 0 leaves the field alone. If it `learns`, it also finds the kinds and whether the ground is
    `lit`, which it returns. `level` is the ground under a light of 1, and `black` the level of no light.
    """
    (kinds, channels), nodes, ground = guess.contrasts.shape, guess.nodes[0].size, 0
    for turn in range(len(finest)):
        even_out(samples, guess.nodes)
        _label(samples, guess)
        if learns:
            ground = _recentre(samples, guess)
        if finest[turn, 0] < 0:
            continue
        if learns:
            base, brighter = _brightness(guess.contrasts, ground), 0.0
            for k in range(kinds):
                for channel in range(channels):
                    guess.contrasts[k, channel] -= base
                brighter = min(brighter, _brightness(guess.contrasts, k))
            lit = brighter < 0
        _refit_ground(samples, guess, ground, lit, finest[turn, 0 if lit else 1])
        for at in range(0, nodes if lit else 0, LANES):
            store(
                guess.nodes, nodes + at, maximum((load(guess.nodes, at) - black) / (level - black), _DIMMEST)
            )
        if not lit:
            _refit_light(samples, guess, ground, finest[turn, 2])
    for channel in range(channels):
        first = guess.contrasts[0, channel]
        guess.contrasts[0, channel], guess.contrasts[ground, channel] = (
            guess.contrasts[ground, channel],
            first,
        )
    even_out(samples, guess.nodes)
    _label(samples, guess)
    return lit
