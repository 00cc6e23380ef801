import numpy as np
import pytest

from latticeseg import LatticesegError, Params, objects, segment
from latticeseg.classes.sets import fit_set
from latticeseg.images import read_labels, read_start, write_labels
from latticeseg.picture.masks import Masking

ROWS, COLUMNS = np.mgrid[:64, :96]
SPOTS = np.hypot(ROWS % 32 - 16, COLUMNS % 32 - 16) < 7
HEIGHTS = (100 + 20 * SPOTS + np.random.default_rng(0).normal(size=SPOTS.shape)).astype("f4")
VALID = (COLUMNS >= 16) & (ROWS < 60)
EXPECTED = np.where(VALID, SPOTS, 255)


def holed(value, dtype="f4"):
    image = HEIGHTS.astype(dtype)
    image[~VALID] = value
    return image


@pytest.mark.parametrize("engine", ["float", "fixed"])
@pytest.mark.parametrize(
    ("image", "options"),
    [
        (holed(-9999), {"no_data": -9999}),
        (holed(-9999.9), {"no_data": -9999.9}),
        (holed(np.finfo("f4").min), {"no_data": -3.4e38}),
        (holed(np.nan), {"no_data": np.nan}),
        (holed(np.inf), {"no_data": -9999}),
        (holed(0, "u1"), {"no_data": 0}),
        (holed(65535, "u2"), {"no_data": 65535.0}),
        (holed(np.nan), {"mask": VALID}),
        (holed(7, "u1"), {"mask": VALID * np.uint8(255), "converge": True}),
        (np.ma.masked_equal(holed(-9999), -9999), {}),
        (holed(7), {"initial": np.ma.masked_array(np.where(VALID, SPOTS, -5), ~VALID)}),
        (holed(7), {"initial": np.ma.masked_invalid(np.where(VALID, [~SPOTS, SPOTS], np.nan))}),
        (holed(7), {"initial": EXPECTED, "mask": VALID}),
    ],
)
def test_pixels_with_no_data_take_no_class(image, options, engine):
    result = segment(image, 2, engine=engine, **options)
    assert np.array_equal(result.labels.data, EXPECTED) and result.model.classes == 2
    assert np.array_equal(result.mask, VALID) and np.array_equal(result.labels.mask, ~VALID)
    assert objects(result.labels)["area"].sum() == VALID.sum()


def test_transparent_pixels_are_masked_over_their_neighbours_labels():
    rgba = np.dstack([*[holed(7, "u1")] * 3, VALID * np.uint8(255)])
    for image in (rgba, np.ma.masked_invalid(holed(np.nan))):
        result = segment(image, 2)
        assert np.array_equal(result.mask, VALID) and np.array_equal(result.labels.mask, ~VALID)
        assert np.array_equal(result.labels.data[:60, 0], SPOTS[:60, 16])


def test_with_nothing_to_hide_the_labels_are_a_plain_array():
    for no_data in (-9999, 0.5, 1e300, 2**70):
        for image in (HEIGHTS, HEIGHTS.astype("u1")):
            result = segment(image, 2, no_data=no_data)
            assert result.mask is None and type(result.labels) is np.ndarray


def test_zero_in_one_channel_is_a_colour_and_a_far_value_is_a_gap():
    image = np.array([[[0, 0, 0], [200, 0, 0], [-9999, 5, 5], [9, 9, 9]]], np.int16)
    assert segment(image, 2, no_data=0).mask.tolist() == [[False, True, True, True]]
    assert segment(image, 2, no_data=-9999).mask.tolist() == [[True, True, False, True]]


@pytest.mark.parametrize("method", ["mrf", "pyramid", "regions"])
def test_a_picture_may_have_no_data_at_all(method):
    result = segment(np.full((40, 40), np.nan), method=method, no_data=np.nan)
    assert (result.labels.data == 255).all() and not result.regions and not len(objects(result.labels))


def test_regions_and_a_pyramids_levels_leave_them_out():
    result = segment(holed(-9999), method="regions", no_data=-9999)
    counts = np.bincount(result.labels.compressed())
    assert [(region.label, region.area) for region in result.regions] == list(enumerate(counts))
    assert max(max(region.neighbours) for region in result.regions) < len(counts)
    levels = segment(holed(-9999), 2, "pyramid", no_data=-9999).levels
    assert np.array_equal(levels[2].data == 255, ~VALID[::4, ::4])


def test_a_set_is_fitted_without_them():
    frames = [holed(-9999), np.full(SPOTS.shape, -9999, "f4"), holed(-9999)[::-1]]
    model = fit_set(lambda: (frame.copy for frame in frames), Params(classes=2), None, Masking(no_data=-9999))
    assert np.allclose(model.scale.values(model.means).ravel(), [100, 120], atol=0.5)


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize(("label", "blank"), [(1, 255), (255, 65535)])
def test_a_label_file_declares_a_number_that_is_no_label(name, label, blank, tmp_path):
    write_labels(tmp_path / name, segment(HEIGHTS, initial=SPOTS * label, mask=VALID).labels)
    assert np.array_equal(read_labels(tmp_path / name), np.where(VALID, SPOTS * label, blank))
    assert np.array_equal(read_start(tmp_path / name).mask, ~VALID)


@pytest.mark.parametrize(
    ("options", "words"),
    [({"mask": VALID.T}, "shape"), ({"mask": "m.png"}, "numbers"), ({"no_data": "0"}, "one number")],
)
def test_refusals(options, words):
    with pytest.raises(LatticesegError, match=words):
        segment(HEIGHTS, **options)
