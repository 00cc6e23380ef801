import itertools
import math

import numpy as np
import pytest

from latticeseg._support.errors import LatticesegError
from latticeseg.metrics.regions import covering, rand_index, region_scores, variation_of_information

HALVES = np.array([[0, 0, 1, 1]])
THREE_AND_ONE = np.array([[5, 5, 5, -2]])


def test_hand_worked_scores():
    # Of six pairs, (0, 1), (0, 3) and (1, 3) are treated alike.
    assert rand_index(HALVES, THREE_AND_ONE) == pytest.approx(3 / 6)
    # Twice the joint entropy of 1.5 bits, less 1 bit and H(3/4, 1/4).
    assert variation_of_information(HALVES, THREE_AND_ONE) == pytest.approx(0.75 * math.log2(3))
    assert covering(HALVES, THREE_AND_ONE) == pytest.approx((3 * 2 / 3 + 1 * 1 / 2) / 4)


def test_covering_is_of_the_truth():
    assert covering(THREE_AND_ONE, HALVES) == pytest.approx((2 * 2 / 3 + 2 * 1 / 2) / 4)


def test_several_truths_are_averaged():
    truths = [HALVES, np.zeros_like(HALVES)]
    expected = ((1 + 2 / 6) / 2, (0 + 1) / 2, (1 + 1 / 2) / 2)
    assert region_scores(HALVES, truths) == pytest.approx(expected)
    assert region_scores(HALVES, np.stack(truths)) == pytest.approx(expected)


@pytest.mark.parametrize("labels", [HALVES, np.zeros((1, 1), int), np.arange(12).reshape(3, 4)])
def test_renamed_labels_are_perfect(labels):
    assert region_scores(labels, 10**12 - labels) == pytest.approx((1, 0, 1))


def test_rand_index_counts_pairs():
    labels, truth = np.random.default_rng(0).integers(0, 4, (2, 5, 6))
    pairs = itertools.combinations(zip(labels.flat, truth.flat, strict=True), 2)
    assert rand_index(labels, truth) == pytest.approx(
        np.mean([(a == b) == (s == t) for (a, s), (b, t) in pairs])
    )


@pytest.mark.parametrize("truths", [HALVES.T, [], [HALVES, HALVES[:, :2]]])
def test_other_sizes_are_refused(truths):
    with pytest.raises(LatticesegError, match="one size"):
        covering(HALVES, truths)
