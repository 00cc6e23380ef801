"""Sums between two levels of the pyramid, on `(classes, H, W)` planes.

Along each axis, parent `i` has the children `2i - 1` to `2i + 2`. Sites outside a level add nothing.
"""

import math

import numpy as np

from latticeseg.fixed.neuron import argmax, one_hot
from latticeseg.fixed.words import word_for

WEIGHT_FRACTION = 24


def child_sums(below: np.ndarray) -> np.ndarray:
    """For each site of the level above, the sum of its 16 children."""
    padded = np.pad(below, [(0, 0), (1, 1 + below.shape[1] % 2), (1, 1 + below.shape[2] % 2)])
    pairs = padded[:, ::2] + padded[:, 1::2]
    rows = pairs[:, :-1] + pairs[:, 1:]
    pairs = rows[:, :, ::2] + rows[:, :, 1::2]
    return pairs[:, :, :-1] + pairs[:, :, 1:]


def commonest_children(labels: np.ndarray, classes: int) -> np.ndarray:
    """For each site of the level above, the label that most of its children have."""
    members = one_hot(labels, classes).view(np.uint8)
    # A tie goes to the child on whose place the parent stands, so that no class gains from its number.
    return argmax(child_sums(members), members[:, ::2, ::2], 1)


def parent_sums(above: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """For each site of the level below, which has `shape`, the sum of its 4 parents."""
    padded = np.pad(above, [(0, 0), (1, 1), (1, 1)])
    rows = padded[:, :-1] + padded[:, 1:]
    fours = rows[:, :, :-1] + rows[:, :, 1:]
    return fours.repeat(2, axis=2).repeat(2, axis=1)[:, 1 : 1 + shape[0], 1 : 1 + shape[1]]


def votes(parents: np.ndarray | int, children: np.ndarray | int, weights: tuple[float, float]) -> np.ndarray:
    """The two sums, weighted, in the unit of activations. A half rounds to even."""
    of_parent, of_child = (round(weight * 2**WEIGHT_FRACTION) for weight in weights)
    # Fraction bits that are zero in both weights would only widen the words.
    spare = math.gcd(of_parent, of_child, 2 ** (WEIGHT_FRACTION - 1)).bit_length() - 1
    of_parent, of_child, fraction = of_parent >> spare, of_child >> spare, WEIGHT_FRACTION - spare
    word = word_for(of_parent * int(np.max(parents) + 1) + of_child * int(np.max(children) + 1) + 2**fraction)
    exact = of_parent * np.asarray(parents, word) + of_child * np.asarray(children, word)
    return (exact + (2 ** (fraction - 1) - 1) + (exact >> fraction & 1)) >> fraction
