import itertools
import tracemalloc

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from latticeseg import LatticesegError, Params
from latticeseg.picture.picture import prepare
from latticeseg.shapes import regularize
from latticeseg.shapes.energy import energy
from latticeseg.shapes.links import link_weights

AROUND = [step for step in itertools.product((-1, 0, 1), repeat=2) if step != (0, 0)]
ENGINES = ("float", "fixed")
NETWORKS = [("hopfield", "float"), ("hopfield", "fixed"), ("sequential", "float"), ("competitive", "float")]


def blobs(seed, shape, segments):
    noise = np.random.default_rng(seed).normal(size=(2, segments, *shape))
    return (ndimage.gaussian_filter(noise[0], (0, 2, 2)) + 0.06 * noise[1]).argmax(axis=0)


def photo_labels(photo, classes):
    grey = photo.mean(axis=2)
    return np.digitize(grey, np.quantile(grey, np.arange(1, classes) / classes))


def neighbours(shape, y, x):
    for k, (dy, dx) in enumerate(AROUND):
        if 0 <= y + dy < shape[0] and 0 <= x + dx < shape[1]:
            yield k, (y + dy, x + dx)


def equation_1(labels, original, b, c, links=None):
    outputs = np.eye(original.max() + 1)[labels]
    total = b * np.square(outputs.sum(axis=(0, 1)) - np.bincount(original.ravel())).sum()
    for pixel in np.ndindex(labels.shape):
        for k, other in neighbours(labels.shape, *pixel):
            weight = 1 if links is None else links[pixel][k] / 16
            total += c * weight * np.square(outputs[pixel] - outputs[other]).sum()
    return total


def descend(original, b, c, iterations, links=None):
    """Each pixel in turn takes the neighbouring label of least energy."""
    labels, params = original.copy(), Params(size_weight=b, boundary_weight=c)
    order = sorted(np.ndindex(labels.shape), key=lambda pixel: (pixel[0] % 2, pixel[1] % 2))
    for pixel in order * iterations:
        best, lowest = labels[pixel], energy(labels, original, params, links)
        for label in sorted({labels[other] for _, other in neighbours(labels.shape, *pixel)}):
            labels[pixel] = label
            if (trial := energy(labels, original, params, links)) < lowest:
                best, lowest = label, trial
        labels[pixel] = best
    return labels


def compete(original, iterations):
    """Rumelhart and Zipser's network with its whole weight matrix."""
    height, width = original.shape
    lines = np.array(
        [
            [np.clip(y + dy, 0, height - 1) * width + np.clip(x + dx, 0, width - 1) for dy, dx in AROUND]
            for y, x in np.ndindex(height, width)
        ]
    )
    patterns = np.array([np.bincount(active, minlength=original.size) for active in lines])
    labels = original.ravel()
    weights = np.eye(labels.max() + 1)[labels].T
    totals = weights.sum(axis=1)
    for _ in range(iterations):
        winners = labels.copy()
        for pixel, responses in enumerate(patterns @ weights.T):
            for unit in labels[lines[pixel]]:
                if responses[unit] > responses[winners[pixel]] + 1e-6:
                    winners[pixel] = unit
        labels = winners
        for unit in labels:
            target = totals[unit] * patterns[labels == unit].mean(axis=0) / 8
            weights[unit] += 0.5 / totals[unit] * (target - weights[unit])
        assert np.allclose(weights.sum(axis=1), totals)
    return labels.reshape(height, width)


@pytest.mark.parametrize("weighted", [False, True])
def test_energy_is_equation_1(weighted):
    original, labels = blobs(0, (7, 9), 3), blobs(1, (7, 9), 3)
    links = link_weights(prepare(data.coffee()[100:107, 100:109]), 0.9) if weighted else None
    params = Params(size_weight=0.02, boundary_weight=0.7)
    assert energy(labels, original, params, links) == pytest.approx(
        equation_1(labels, original, 0.02, 0.7, links)
    )


@pytest.mark.parametrize(
    ("shape", "b", "gradient_weight"),
    [((12, 13), 2**-10, 0), ((12, 13), 0, 0), ((11, 12), 0.25, 0), ((2, 131), 1, 0), ((12, 13), 2**-4, 0.9)],
)
def test_the_sequential_network_is_plain_descent(shape, b, gradient_weight):
    original, image = blobs(2, shape, 5), data.coffee()[100 : 100 + shape[0], 100 : 100 + shape[1]]
    links = link_weights(prepare(image), gradient_weight) if gradient_weight else None
    found = regularize(
        original, "sequential", iterations=4, size_weight=b, gradient_weight=gradient_weight, image=image
    )
    assert (found != original).any()
    assert np.array_equal(found, descend(original, b, 0.5, 4, links))


@pytest.mark.parametrize("shape", [(40, 20), (33, 64), (20, 65), (9, 255), (60, 1), (1, 140)])
@pytest.mark.parametrize(("size_weight", "gradient_weight"), [(0, 0), (0.001, 0.9), (0.04, 0), (1, 0.5)])
def test_the_compiled_hopfield_network_gives_the_fixed_engines_labels(shape, size_weight, gradient_weight):
    image = data.coffee()[100 : 100 + shape[0], 100 : 100 + shape[1]]
    options = {"size_weight": size_weight, "gradient_weight": gradient_weight, "image": image}
    each_its_own = np.random.default_rng(0).permutation(shape[0] * shape[1]).reshape(shape)
    for labels in (blobs(5, shape, 3), blobs(6, shape, 40), each_its_own):
        compiled, fixed = (regularize(labels, engine=engine, iterations=5, **options) for engine in ENGINES)
        assert np.array_equal(compiled, fixed)


def test_the_engines_agree_where_the_default_size_term_acts():
    labels = photo_labels(data.chelsea()[:200], 5)
    compiled, fixed = (regularize(labels, engine=engine, iterations=8) for engine in ENGINES)
    assert np.array_equal(compiled, fixed)
    assert (compiled != regularize(labels, iterations=8, size_weight=0)).sum() > 100


@pytest.mark.parametrize(("shape", "segments"), [((18, 20), 4), ((16, 16), 30), ((1, 40), 3)])
def test_sparse_competitive_learning_is_the_dense_network(shape, segments):
    original = blobs(3, shape, segments)
    found = regularize(original, "competitive", iterations=6)
    assert (found != original).any()
    assert np.array_equal(found, compete(original, 6))


@pytest.mark.parametrize("size_weight", [0.001, 0.05, 1])
def test_the_sequential_energy_never_rises(size_weight):
    original, params = photo_labels(data.astronaut()[::4, ::4], 8), Params(size_weight=size_weight)
    runs = [
        regularize(original, "sequential", iterations=count, size_weight=size_weight) for count in range(21)
    ]
    energies = [energy(labels, original, params) for labels in runs]
    assert max(np.diff(energies)) <= 0
    assert energies[-1] < 0.7 * energies[0]


@pytest.mark.parametrize(("network", "engine"), NETWORKS)
def test_a_ragged_disc_becomes_round_and_keeps_its_size(network, engine):
    radius = np.hypot(*np.mgrid[-48:48, -48:48])
    ragged = radius + np.random.default_rng(0).normal(0, 1.5, radius.shape) < 30
    smooth = regularize(ragged, network, engine=engine)
    assert (smooth != (radius < 30)).sum() < 0.6 * (ragged != (radius < 30)).sum()
    assert smooth.sum() == pytest.approx(ragged.sum(), rel=0.02)


@pytest.mark.parametrize(("network", "engine"), NETWORKS[:3])
def test_image_edges_hold_a_thin_line(network, engine):
    labels = np.zeros((24, 24), np.uint8)
    labels[12, 4:20] = 1
    image = 200 * labels
    assert not regularize(labels, network, engine=engine, image=image).any()
    assert regularize(labels, network, engine=engine, image=image, gradient_weight=1)[12, 6:18].all()


@pytest.mark.parametrize(("network", "engine"), NETWORKS)
@pytest.mark.parametrize(
    "values",
    [
        np.array([-7, 0, 2**40]),
        np.array([0, 2**63, 2**64 - 1], np.uint64),
        np.array([1, 9, 255], np.uint8),
        np.array([-1, 3, 300], ">i2"),
        np.array([-2.0, 0.0, 5.0], np.float32),
    ],
)
def test_label_values_and_layout_do_not_matter(network, engine, values):
    segments = blobs(4, (15, 17), 3)
    labels = np.asfortranarray(values[segments])
    labels.flags.writeable = False
    found = regularize(labels, network, engine=engine)
    assert found.dtype == values.dtype
    assert np.array_equal(found, values[regularize(segments, network, engine=engine)])


@pytest.mark.parametrize(("network", "engine"), NETWORKS)
@pytest.mark.parametrize("shape", [(1, 1), (1, 6), (6, 1), (5, 127), (5, 128)])
def test_a_flat_map_stays(network, engine, shape):
    flat = np.full(shape, 3)
    weight = 0.5 * (network != "competitive")
    found = regularize(flat, network, engine=engine, image=np.zeros(shape, np.uint8), gradient_weight=weight)
    assert np.array_equal(found, flat)


@pytest.mark.parametrize(("network", "engine"), NETWORKS)
def test_memory_does_not_grow_with_the_segments(network, engine):
    tiles = np.arange(32 * 32).reshape(32, 32).repeat(8, axis=0).repeat(8, axis=1)
    regularize(tiles[:16, :16], network, engine=engine)
    tracemalloc.start()
    regularize(tiles, network, engine=engine)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 200 * tiles.size


@pytest.mark.parametrize(
    ("labels", "options", "cause"),
    [
        (np.zeros((3, 3, 3), int), {}, "shape"),
        (np.zeros((0, 3), int), {}, "shape"),
        ([[0.5, 1]], {}, "whole numbers"),
        ([[np.nan, 1]], {}, "whole numbers"),
        ([["a"]], {}, "whole numbers"),
        ([[0]], {"network": "kohonen"}, "network"),
        ([[0]], {"engine": "double"}, "engine"),
        ([[0]], {"iterations": -1}, "from 0"),
        ([[0]], {"network": "competitive", "engine": "fixed"}, "no fixed-point form"),
        ([[0]], {"network": "competitive", "gradient_weight": 0.5}, "belongs to the Hopfield"),
        ([[0]], {"gradient_weight": 0.5}, "needs the image"),
        ([[0]], {"gradient_weight": 0.5, "image": np.zeros((2, 2), np.uint8)}, "labels' shape"),
    ],
)
def test_bad_input_is_refused(labels, options, cause):
    with pytest.raises(LatticesegError, match=cause):
        regularize(labels, **options)
