import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as hnp
from PIL import Image

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import prepare

RNG = np.random.default_rng(0)
PHOTO = RNG.integers(9, 240, (24, 40, 3), np.uint8)
POSTER = np.array([[0, 100, 200], [200, 50, 0]], np.uint8)[..., None]
SENSOR = RNG.integers(70, 3900, (120, 100, 1)).astype(np.uint16)
DEEP = RNG.integers(3000, 61000, (120, 100, 1)).astype(np.uint16)

USUAL = {
    "uint16": lambda a: a.astype(np.uint16),
    "int64": lambda a: a.astype(np.int64),
    "times 257": lambda a: a.astype(np.uint16) * 257,
    "big-endian": lambda a: (a.astype(np.uint16) * 257).astype(">u2"),
    "top byte": lambda a: a.astype(np.uint16) << 8,
    "12 bits": lambda a: a.astype(np.uint16) << 4,
    "uint32": lambda a: a.astype(np.uint32) * 0x01010101,
    "unit float64": lambda a: a / 255,
    "unit float32": lambda a: a.astype(np.float32) * np.float32(1 / 255),
    "unit float16": lambda a: (a / 255).astype(np.float16),
    "float levels": lambda a: a.astype(np.float32),
    "Fortran order": np.asfortranarray,
    "reversed strides": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "opaque alpha": lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
    "float alpha": lambda a: np.dstack([a / 255, np.ones(a.shape[:2])]),
    "lists": lambda a: a.tolist(),
}
ODD = {
    "times 1000": lambda a: a * 1000.0,
    "tiny": lambda a: (a * 3e-9).astype(np.float32),
    "times 10": lambda a: a.astype(np.int16) * 10,
    "rounded to 12 bits": lambda a: np.rint(a * (4095 / 255)).astype(np.uint16),
    "rounded to 10 bits": lambda a: np.rint(a * (1023 / 255)).astype(np.uint16),
    "cut to 15 bits": lambda a: (a * (32767 / 255)).astype(np.int16),
    "uint64": lambda a: a.astype(np.uint64) * 0x0101010101010101,
}


def test_bytes_go_through_uncopied():
    assert np.shares_memory(prepare(PHOTO).levels, PHOTO)
    assert np.array_equal(prepare(PHOTO).codes(), PHOTO)


@pytest.mark.parametrize(
    ("image", "form"), [(PHOTO, name) for name in USUAL | ODD] + [(POSTER, name) for name in USUAL]
)
def test_one_picture_has_one_set_of_levels(image, form):
    picture = prepare((USUAL | ODD)[form](image))
    assert (picture.bits, picture.variance_floor, picture.opaque) == (8, 1, None)
    assert picture.levels.dtype == np.uint8 and picture.levels.flags.c_contiguous
    assert np.array_equal(picture.levels, image)


def test_one_bit_is_black_and_white():
    assert prepare(np.array([[True, False]])).levels.ravel().tolist() == [255, 0]


def test_signed_bytes_keep_their_differences():
    assert np.array_equal(prepare((PHOTO - 128.0).astype(np.int8)).levels, PHOTO - PHOTO.min())


def test_grey_saved_as_rgb_is_grey_unless_three_channels_are_asked_for():
    rgb = np.repeat(POSTER, 3, axis=2)
    assert np.array_equal(prepare(rgb).levels, POSTER)
    assert np.array_equal(prepare(rgb, channels=3).levels, rgb)
    assert np.array_equal(prepare(POSTER, channels=3).levels, rgb)


def test_one_channel_of_a_colour_image_is_its_luma():
    primaries = 255 * np.eye(3, dtype=np.uint8)[None]
    assert prepare(primaries, channels=1).levels.ravel().tolist() == [76, 150, 29]


@pytest.mark.parametrize(
    "stored",
    [SENSOR, SENSOR << 4, SENSOR / 4095, (SENSOR / 65535).astype("f4"), np.rint(SENSOR * (65535 / 4095))],
)
@pytest.mark.parametrize("bits", [None, 12])
def test_twelve_bit_values_are_the_pixel_codes(stored, bits):
    picture = prepare(stored, bits)
    assert picture.bits == 12 and np.array_equal(picture.codes(), SENSOR)


def test_a_dark_frame_stays_dark_in_a_deep_core_and_bytes_fill_it():
    assert np.array_equal(prepare(POSTER.astype(np.uint16), 12).codes(), POSTER)
    assert np.array_equal(prepare(POSTER, 12).codes(), POSTER.astype(int) * 16)


@pytest.mark.parametrize("stored", [DEEP, DEEP / 65535, DEEP - 40000.0, DEEP.astype(">i4")])
def test_sixteen_bits_lose_no_value_and_fill_the_range(stored):
    levels = prepare(stored).levels
    assert np.allclose(levels, (DEEP - DEEP.min()) / np.ptp(DEEP) * 4095, atol=1e-3)
    assert len(np.unique(levels)) == len(np.unique(DEEP))


WILD = {
    "f4": [np.finfo("f4").min, np.finfo("f4").max, -9999, 1e6],
    "f8": [np.finfo("f8").min, np.finfo("f8").max, 1e20],
    "u2": [65535],
    "i2": [-32768, 32767],
    "i4": [-(2**31), 2**31 - 1, 10**7],
    "i8": [-(2**63), 2**63 - 1],
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bits", [None, 8, 12])
@pytest.mark.parametrize("side", [8, 100])
@pytest.mark.parametrize("dtype", WILD)
def test_wild_values_change_no_other_level(dtype, side, bits):
    clean = RNG.uniform(300, 900, (side, side)).astype(dtype)
    clean[0, :4] = clean[1, :4]
    for wild in [[value] for value in WILD[dtype]] + [WILD[dtype][:2]]:
        image = clean.copy()
        image[0, : 2 * len(wild) : 2] = wild
        picture = prepare(image, bits)
        assert np.array_equal(picture.levels[1:], prepare(clean, bits).levels[1:])
        assert np.array_equal(~picture.opaque, image != clean)
        assert picture.levels[0, 0] == (0 if wild[0] < 0 else 2**picture.bits - 1)


def test_a_patch_of_a_fill_value_and_many_dead_pixels_shape_no_class():
    clean = RNG.random((90, 90), np.float32)
    for place, value in ((np.s_[:60], np.finfo("f4").min), (np.s_[::6, ::6], -9999)):
        image = clean.copy()
        image[place] = value
        picture = prepare(image)
        assert (
            np.array_equal(picture.opaque, image == clean) and np.ptp(picture.levels[image == clean]) > 4094
        )


def test_a_patch_of_one_far_value_stays_apart_and_leaves_the_rest_their_levels():
    image = RNG.random((80, 80))
    image[:20] = -9999
    picture = prepare(image)
    assert picture.opaque is None and (picture.codes()[:20] == 0).all()
    assert picture.codes()[20:].min() > 3000 and np.ptp(picture.codes()[20:]) > 200


def test_far_values_that_differ_stay_different():
    image = RNG.normal(100, 3, (80, 80))
    image[:4, :4], image[-4:, -4:] = 30_000, 60_000
    assert prepare(image).levels[0, 0] / prepare(image).levels[-1, -1] == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(
    ("shape", "channels"), [((145, 145, 200), None), ((61, 34, 103), None), ((60, 64, 64), 64)]
)
def test_many_features_are_no_volume(shape, channels):
    assert prepare(np.zeros(shape, np.uint8), channels=channels).channels == shape[2]


@pytest.mark.parametrize("mode", sorted(Image.MODES))
def test_a_pillow_image_of_any_mode_is_read_by_its_colours(mode):
    rgb = np.array([[[255, 255, 255], [0, 0, 0], [204, 51, 102]]], np.uint8)
    grey = Image.getmodebase(mode) == "L"
    rgb = rgb[:, :2] if grey else rgb
    steps = {"La": ["LA"], "RGBa": ["RGBA"], "PA": ["P"]}.get(mode, ["L"] if grey else [])
    image = Image.fromarray(rgb)
    for step in [*steps, mode]:
        image = image.convert(step)
    assert np.allclose(prepare(image, channels=3).levels, rgb, atol=4)


def test_a_pillow_images_transparency_hides_pixels():
    rgba = Image.fromarray(np.array([[[200, 100, 50, 128], [9, 9, 9, 0], [1, 2, 3, 255]]], np.uint8))
    for image in (rgba, rgba.convert("RGBa"), rgba.quantize()):
        picture = prepare(image)
        assert picture.hidden.tolist() == [[False, True, False]]
        assert np.allclose(picture.levels[0, 0], [200, 100, 50], atol=2)


def test_a_hot_pixel_shapes_no_class_but_a_small_bright_object_does():
    image = SENSOR // 8 + 1000
    image[5, 5] = 65535
    assert np.argwhere(~prepare(image).opaque).tolist() == [[5, 5]]
    image[4:7, 4:7] = 65535
    assert prepare(image).opaque is None


@pytest.mark.parametrize("form", ["uint16", "times 257", "unit float64"])
def test_what_transparent_pixels_hold_changes_nothing(form):
    alpha = np.full(PHOTO.shape[:2], 255, np.uint8)
    alpha[:, :10] = 0
    other = np.where(alpha[..., None], PHOTO, 255 - PHOTO)
    first, second = (prepare(USUAL[form](np.dstack([rgb, alpha]))) for rgb in (PHOTO, other))
    assert np.array_equal(first.opaque, alpha > 0)
    assert np.array_equal(first.levels, second.levels)
    assert np.array_equal(first.levels[:, 10:], PHOTO[:, 10:])


def test_a_mask_hides_nan():
    image = PHOTO / 255
    image[3, 4, 1] = np.nan
    picture = prepare(np.ma.masked_invalid(image))
    assert np.argwhere(~picture.opaque).tolist() == [[3, 4]]
    assert np.array_equal(picture.levels[4:], PHOTO[4:])


@pytest.mark.parametrize("count", [2, 4, 7])
def test_features_stay_features(count):
    features = RNG.integers(0, 256, (30, 30, count), np.uint8)
    assert np.array_equal(prepare(features).levels, features)
    assert prepare(RNG.normal(size=(30, 30, count))).channels == count


def test_channels_settles_whether_the_last_is_alpha():
    binary = np.dstack([PHOTO, 255 * (PHOTO[..., 0] > 99).astype(np.uint8)])
    assert (prepare(binary).channels, prepare(binary, channels=4).channels) == (3, 4)
    assert prepare(np.dstack([PHOTO, PHOTO[..., 0]]), channels=3).channels == 3


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (np.array([[0, np.nan]]), "NaN"),
        (np.array([[0, -np.inf]]), "infinite"),
        (np.zeros((0, 4)), "shape"),
        (np.zeros(5), "shape"),
        (np.zeros((2, 2, 2, 2)), "shape"),
        (np.zeros((3, 64, 64)), "channels"),
        *(
            (np.zeros(shape, np.uint8), "volume")
            for shape in [(60, 256, 256), (64, 64, 64), (30, 96, 128), (300, 96, 128)]
        ),
        (np.zeros((2, 2), complex), "real numbers"),
        ("photo.png", "real numbers"),
        ([[1, 2], [3]], "rectangular"),
        (np.broadcast_to(np.uint8(0), (10**6, 10**6)), "268,435,456 pixels"),
    ],
)
def test_refusals(image, words):
    with pytest.raises(LatticesegError, match=words):
        prepare(image)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("bits", [None, 8, 10])
@given(
    hnp.arrays(
        hnp.integer_dtypes() | hnp.unsigned_integer_dtypes() | hnp.floating_dtypes(sizes=(16, 32)),
        hnp.array_shapes(min_dims=2, max_dims=2, max_side=9),
        elements={"allow_nan": False, "allow_infinity": False},
    )
)
def test_any_array_keeps_its_order_within_range_and_is_not_changed(bits, image):
    image.setflags(write=False)
    picture = prepare(image, bits)
    in_order = picture.levels.ravel()[np.argsort(image, axis=None)].astype(float)
    assert (np.diff(in_order) >= 0).all()
    assert in_order[0] >= 0 and in_order[-1] < 2**picture.bits
    assert picture.bits == (bits or picture.bits) and picture.variance_floor > 0
