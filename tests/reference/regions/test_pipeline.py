import numpy as np
import pytest
from skimage import data, measure

from latticeseg import Params, segment
from latticeseg.discs import make_discs
from latticeseg.metrics.regions import covering
from latticeseg.picture.picture import Picture
from latticeseg.regions import segment_regions
from latticeseg.shapes.energy import boundary_length

both_mergings = pytest.mark.parametrize("merging", ["evidence", "paper"])


def regions(image, **options):
    return segment(image, method="regions", **options).labels


@pytest.fixture(scope="module")
def photo():
    return data.coffee()[::3, ::3].copy()


@both_mergings
def test_labels_are_connected_and_in_reading_order(photo, merging):
    result = segment(photo, method="regions", merging=merging)
    np.testing.assert_array_equal(measure.label(result.labels + 1, connectivity=1) - 1, result.labels)
    assert [region.area for region in result.regions] == np.bincount(result.labels.ravel()).tolist()
    assert len(result.regions) > 3


@both_mergings
@pytest.mark.parametrize("shape", [(1, 1), (1, 7), (7, 1, 3), (40, 50, 3), (300, 400)])
@pytest.mark.parametrize("level", [0, 255])
def test_a_flat_image_is_one_region(merging, shape, level):
    np.testing.assert_array_equal(
        regions(np.full(shape, level, np.uint8), merging=merging), np.zeros(shape[:2])
    )


@both_mergings
@pytest.mark.parametrize("side", [8, 101, 1001])
@pytest.mark.parametrize(
    "colours", [(100, 120), ((200, 30, 30), (30, 130, 30)), ((9, 0, 9, 9, 90), (9, 0, 9, 9, 200))]
)
def test_a_clean_step_is_found_to_the_pixel(merging, side, colours):
    truth = np.tile(np.arange(side) > side // 2, (side, 1)).astype(int)
    np.testing.assert_array_equal(regions(np.array(colours, np.uint8)[truth], merging=merging), truth)


def test_shading_is_one_region():
    assert regions(np.tile(np.arange(256, dtype=np.uint8), (100, 1))).max() == 0


def test_texture_parts_regions_of_one_mean_colour():
    truth = np.tile(np.arange(160) >= 80, (120, 1))
    image = 128 + truth * np.random.default_rng(0).normal(0, 30, truth.shape)
    assert covering(regions(image.clip(0, 255).astype(np.uint8)), truth) > 0.9


def test_noisy_discs():
    images = [make_discs(seed) for seed in range(4)]
    scores = [
        covering(regions(discs.image), measure.label(discs.truth + 1, connectivity=1)) for discs in images
    ]
    assert np.mean(scores) > 0.75


@both_mergings
def test_resolution_adds_regions(photo, merging):
    few, some, many = (regions(photo, merging=merging, resolution=value).max() for value in (0, 0.5, 1))
    assert few < some < many


def test_a_larger_copy_has_the_same_regions():
    photo = data.coffee()
    assert covering(regions(photo.repeat(2, 0).repeat(2, 1))[::2, ::2], regions(photo)) > 0.8


@both_mergings
def test_bit_depth_does_not_matter(photo, merging):
    deep = Picture(photo * np.float32(4095 / 255), bits=12)
    assert covering(segment_regions(deep, Params(merging=merging)), regions(photo, merging=merging)) > 0.99


@both_mergings
def test_transparent_pixels_shape_nothing(photo, merging):
    opaque = np.ones(photo.shape[:2], bool)
    opaque[20:70, 30:90] = False
    one, other = (
        segment_regions(
            Picture(np.where(opaque[..., None], photo, hidden), opaque=opaque, hidden=~opaque),
            Params(merging=merging),
        )
        for hidden in (np.uint8(0), photo)
    )
    np.testing.assert_array_equal(one, other)
    np.testing.assert_array_equal(one == one[20, 30], ~opaque)


@pytest.mark.parametrize("options", [{}, {"engine": "fixed"}, {"network": "competitive"}])
def test_the_network_shortens_boundaries(photo, options):
    once, often = (regions(photo, merging="paper", regularize=count, **options) for count in (1, 20))
    assert boundary_length(often) < boundary_length(once)
