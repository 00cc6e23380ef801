from collections import Counter

import numpy as np
import pytest
from skimage import data

from latticeseg import Params
from latticeseg.fixed import hopfield
from latticeseg.shapes.energy import boundary_length, energy


def photo_labels(photo, classes):
    grey = photo.mean(axis=2)
    return np.digitize(grey, np.quantile(grey, np.arange(1, classes) / classes))


def by_the_manual(original, pixels_per_neighbour, iterations):
    """The rule as docs/shapes.md gives it, a pixel at a time."""
    labels, band = original.copy(), 1 if original.shape[1] > 64 else 8
    for phase in list(np.ndindex(2, 2)) * iterations:
        for y, x in np.ndindex(labels.shape):
            own = labels[y, x]
            counts = Counter(labels[max(y - 1, 0) : y + 2, max(x - 1, 0) : x + 2].flat)
            held = counts.pop(own) - 1
            if (y % 2, x % 2) != phase or not counts:
                continue
            rival = max(sorted(counts), key=counts.get)
            gain, passed = counts[rival] - held, max(y // band - 1, 0) * band
            growth = [np.sum(labels[:passed] == i) - np.sum(original[:passed] == i) for i in (own, rival)]
            pressure = np.clip(16 * np.array(growth) // pixels_per_neighbour, -128, 127)
            falls = 16 * gain + pressure[0] - pressure[1] > 16 // pixels_per_neighbour + 1
            if falls and (gain > 0 or (gain == 0 and own == original[y, x])):
                labels[y, x] = rival
    return labels


@pytest.mark.parametrize("shape", [(40, 20), (20, 64), (14, 65), (30, 1)])
@pytest.mark.parametrize("pixels_per_neighbour", [1, 64])
def test_the_rule_is_the_documented_one(shape, pixels_per_neighbour):
    original = photo_labels(data.chelsea()[40 : 40 + shape[0], 200 : 200 + shape[1]], 5)
    found = hopfield.regularize(original, Params(size_weight=1 / pixels_per_neighbour), 3)
    assert np.array_equal(found, by_the_manual(original, pixels_per_neighbour, 3))


@pytest.mark.parametrize(("photo", "classes"), [(data.astronaut, 16), (data.coffee, 4), (data.chelsea, 2)])
def test_on_photos_the_energy_falls_and_the_labels_settle(photo, classes):
    original, params = photo_labels(photo()[::2, ::2][:128, :192], classes), Params()
    runs = [hopfield.regularize(original, params, count) for count in range(7)]
    assert max(np.diff([energy(labels, original, params) for labels in runs])) < 0
    assert np.array_equal(*(hopfield.regularize(original, params, count) for count in (199, 200)))


@pytest.mark.parametrize("size_weight", [0.05, 1])
def test_a_strong_size_term_never_lengthens_the_boundary_or_cycles(size_weight):
    original, params = photo_labels(data.chelsea()[:60, :90], 4), Params(size_weight=size_weight)
    runs = [hopfield.regularize(original, params, count) for count in (*range(8), 199, 200)]
    assert max(np.diff([boundary_length(labels) for labels in runs])) <= 0
    assert np.array_equal(runs[-2], runs[-1])


def test_the_size_term_keeps_sizes():
    original = photo_labels(data.chelsea()[::2, ::2], 8)

    def drift(size_weight):
        labels = hopfield.regularize(original, Params(size_weight=size_weight), 4)
        return np.abs(np.bincount(labels.ravel()) - np.bincount(original.ravel())).sum()

    assert drift(0.02) < drift(0.001) < drift(0)


@pytest.mark.parametrize(("b", "c"), [(0.001, 0.5), (1, 0.01), (0.3, 0.7), (1e-6, 100), (0, 1)])
def test_the_size_term_is_within_a_sixteenth_of_its_weights(b, c):
    term = hopfield.SizeTerm.of(Params(size_weight=b, boundary_weight=c))
    assert term.step / 2**term.shift == pytest.approx(16 * b / (2 * c), rel=1 / 16)
