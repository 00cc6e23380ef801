import numpy as np
import pytest
from scipy import ndimage
from skimage import color, data, measure

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import Picture
from latticeseg.regions import Region, agglomeration, cues, graph, modes, region_table
from latticeseg.regions.colour import to_luv
from latticeseg.regions.edge_merging import merge_unconfirmed
from latticeseg.regions.pieces import HIDDEN, basins, connected, join
from latticeseg.regions.scales import shrink, shrink_factors
from latticeseg.regions.weights import WEIGHTS


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_luv_is_that_of_scikit_image(random):
    image = random.integers(0, 256, (9, 11, 3), np.uint8)
    image[0, :3] = np.array([0, 3, 255])[:, None]
    np.testing.assert_allclose(np.moveaxis(to_luv(image, 255), 0, 2), color.rgb2luv(image), atol=0.03)
    grey = image[..., :1]
    np.testing.assert_allclose(to_luv(grey, 255), to_luv(grey.repeat(3, 2), 255), atol=1e-3)


@pytest.mark.parametrize("shape", [(1, 1), (2, 7), (23, 19)])
@pytest.mark.parametrize("spacing", [1, 4])
def test_filters_are_those_of_scipy(random, shape, spacing):
    planes = random.random((2, *shape), np.float32)
    taps = np.zeros(4 * spacing + 1)
    taps[::spacing] = np.array([1, 4, 6, 4, 1]) / 16
    blurred = ndimage.correlate(planes, np.outer(taps, taps)[None], mode="nearest")
    np.testing.assert_allclose(cues.blur(planes, spacing), blurred, atol=1e-6)
    differences = np.array([ndimage.correlate1d(planes, [-1, 0, 1], axis, mode="nearest") for axis in (1, 2)])
    np.testing.assert_allclose(cues.slope(planes), np.sqrt((differences**2).sum((0, 1))), atol=1e-6)


def test_shrinking_averages_cells_and_repeats_the_border():
    levels = np.array([[0, 2, 10], [4, 6, 20], [1, 3, 7]], np.uint8)[..., None]
    assert shrink(levels, 2)[..., 0].tolist() == [[3, 15], [2, 7]]


@pytest.mark.parametrize(
    ("shape", "factor"), [((1, 1), 1), ((128, 192), 1), ((321, 481), 2), ((480, 720), 3), ((4000, 6000), 24)]
)
def test_working_size(shape, factor):
    assert np.prod(shrink_factors(shape)) == factor


@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 1), (17, 23)])
def test_pieces_are_those_of_scikit_image(random, shape):
    labels = random.integers(1, 4, shape)
    np.testing.assert_array_equal(connected(labels), measure.label(labels, connectivity=1) - 1)


def test_a_crumb_joins_its_longest_border():
    labels = np.array([[0, 0, 1, 1, 1], [0, 0, 7, 7, 1], [0, 0, 1, 1, 1]])
    assert connected(labels, 3).tolist() == [[0, 0, 1, 1, 1]] * 3


def test_no_crumb_is_left(random):
    pieces = connected(random.integers(0, 9, (30, 30)), 12)
    assert np.bincount(pieces.ravel()).min() >= 12
    assert measure.label(pieces + 1, connectivity=1).max() == pieces.max() + 1 > 1


def test_hidden_pixels_neither_absorb_nor_join():
    labels = np.array([[4, 4, 4, HIDDEN, 5, HIDDEN, HIDDEN, HIDDEN]])
    assert connected(labels, 2).tolist() == [[0, 0, 0, 1, 2, 3, 3, 3]]


@pytest.mark.parametrize(
    ("least", "expected"), [(20, [[0, 0, 0], [50, 0, 0]]), (5, [[0, 0, 0], [50, 0, 0], [0, 90, 0]])]
)
def test_modes_are_the_means_of_large_clusters(least, expected):
    centres = np.array([[2, 0, 0], [-3, 0, 0], [48, 0, 0], [54, 0, 0], [0, 90, 0]], float)
    found = modes.find_modes(centres, np.array([60, 40, 20, 10, 6]), 8, least)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("edge_rows", "edge", "degrees", "merges"),
    [
        (9, 41, 0, True),  # F = 45%
        (10, 41, 0, False),  # F = 50%
        (20, 39, 0, True),  # all under β = 0.4 × 100
        (0, 0, 14, True),
        (0, 0, 16, False),
    ],
)
def test_edge_merging_thresholds(edge_rows, edge, degrees, merges):
    labels = np.tile(np.repeat([0, 1, 2], 4), (20, 1))
    gradient = np.zeros(labels.shape)
    gradient[:4, 7:9] = 500  # 10% of the boundary pixels, so not α
    gradient[4:, 7:9] = 100
    gradient[:edge_rows, 3:5] = edge
    angle = np.radians(degrees) * (labels == 0)
    luv = 50 * np.stack([np.cos(angle), np.sin(angle), 0 * angle])
    left, middle, right = merge_unconfirmed(labels, luv, gradient)[0, ::4]
    assert (left == middle) == merges
    assert middle != right


@pytest.fixture
def measured():
    photo = data.astronaut()[::8, ::8].copy()
    return cues.measure(to_luv(photo, 255), cues.fine_detail(photo, 1, 255))


def _weights():
    return np.array([WEIGHTS[name][0] for name in agglomeration.FEATURES])


def test_merging_leaves_the_graph_of_the_merged_labels(measured):
    labels = basins(measured.luv, measured.gradient)
    merged_graph, count = graph.build(labels, measured), labels.max() + 1
    merged, _ = agglomeration.merge(merged_graph, _weights(), np.inf, int(count) - 12)
    groups = join(int(count), *merged.T.copy())
    rebuilt = graph.build(groups[labels], measured)

    alive = np.flatnonzero(merged_graph.regions[:, graph.AREA])
    assert len(alive) == 12
    np.testing.assert_allclose(merged_graph.regions[alive], rebuilt.regions[groups[alive]], 1e-4, 1e-2)
    np.testing.assert_allclose(merged_graph.histograms[alive], rebuilt.histograms[groups[alive]], 1e-4, 1e-2)
    expected = dict(zip(map(frozenset, rebuilt.ends.tolist()), rebuilt.borders, strict=True))
    for border in np.flatnonzero(merged_graph.borders[:, graph.LENGTH]):
        ends = frozenset(groups[merged_graph.ends[border]].tolist())
        np.testing.assert_allclose(merged_graph.borders[border], expected.pop(ends), 1e-4)
    assert not expected


def test_the_weakest_border_goes_first(measured):
    adjacency = graph.build(basins(measured.luv, measured.gradient), measured)
    features = np.empty((len(adjacency.ends), len(agglomeration.FEATURES)), np.float32)
    for border, row in enumerate(features):
        agglomeration.describe(adjacency, border, 64.0**2, row)
    smaller = adjacency.regions[adjacency.ends, graph.AREA].min(1)
    np.testing.assert_allclose(features[:, 1], np.log2(smaller / 64**2), atol=0.09)
    weakest = set(adjacency.ends[(features @ _weights()).argmin()])
    merged, _ = agglomeration.merge(adjacency, _weights(), np.inf, 1)
    assert set(merged[0]) == weakest


def test_region_table():
    labels = np.array([[0, 0, 7], [3, 7, 7], [3, 3, 9]])
    levels = np.stack([np.arange(9).reshape(3, 3), np.full((3, 3), 255)], 2).astype(np.uint8)
    assert region_table(labels, Picture(levels)) == [
        Region(0, 2, (0, 0, 1, 2), (0.5, 255), (3, 7)),
        Region(3, 3, (1, 0, 3, 2), (16 / 3, 255), (0, 7, 9)),
        Region(7, 3, (0, 1, 2, 3), (11 / 3, 255), (0, 3, 9)),
        Region(9, 1, (2, 2, 3, 3), (8, 255), (3, 7)),
    ]
    with pytest.raises(LatticesegError, match="its own labels"):
        region_table(labels[:2], Picture(levels))
