from fractions import Fraction

import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from latticeseg import LatticesegError, segment
from latticeseg.discs import make_discs
from latticeseg.fixed import shading as fixed
from latticeseg.floating import shading as floating
from latticeseg.metrics import pixel_error
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import Shading
from latticeseg.storage import load_model, save_model

ROWS, COLUMNS = np.mgrid[:200, :280]
Y, X = ROWS / 200, COLUMNS / 280
SMALL, LARGE = (
    np.hypot(ROWS % pitch - pitch / 2, COLUMNS % pitch - pitch / 2) < pitch / 4 for pitch in (40, 140)
)
LIGHTS = {
    "ramp": 0.35 + 0.65 * X,
    "vignette": 1 - 1.2 * ((X - 0.5) ** 2 + (Y - 0.5) ** 2),
    "lamp": 0.4 + 0.6 * np.exp(-((X - 0.3) ** 2 + (Y - 0.35) ** 2) / 0.08),
}
SCENES = {
    "dark spots": (SMALL * 1, [[225], [115]]),
    "bright spots": (SMALL * 1, [[70], [200]]),
    "large things": (LARGE * 1, [[225], [115]]),
    "two colours": (SMALL * (1 + COLUMNS // 40 % 2), [[200, 190, 170], [180, 60, 50], [60, 120, 70]]),
}


def lit(scene, light, seed=0):
    truth, colours = SCENES[scene]
    clean = np.array(colours, float)[truth] * np.atleast_3d(light)
    return np.rint(np.random.default_rng(seed).normal(clean, 3)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("light", LIGHTS)
@pytest.mark.parametrize("scene", SCENES)
@pytest.mark.parametrize("engine", ["float", "fixed"])
def test_uneven_light_is_not_a_class(engine, scene, light):
    truth, colours = SCENES[scene]
    assert pixel_error(segment(lit(scene, LIGHTS[light]), len(colours), engine=engine).labels, truth) < 0.003


def test_the_result_shows_the_field():
    shading = segment(lit("dark spots", LIGHTS["lamp"]), 2).shading
    assert np.abs(shading.ground - 225 * LIGHTS["lamp"]).mean() < 3
    assert np.std(shading.gain * LIGHTS["lamp"]) < 0.02


@pytest.mark.parametrize(
    "form", [lambda image: image.astype(np.uint16) * 200 + 7, lambda image: image / 77.7]
)
def test_deep_and_float_pictures_are_corrected_too(form):
    image = form(lit("dark spots", LIGHTS["ramp"])) + np.random.default_rng(0).random((*SMALL.shape, 1)) / 100
    assert pixel_error(segment(image, 2).labels, SMALL) < 0.003


def test_the_samples_of_scikit_image():
    assert 0.08 < (segment(data.page(), 2).labels == 0).mean() < 0.18
    pieces = ndimage.label(segment(data.coins(), 2).labels)[0]
    assert np.count_nonzero(np.bincount(pieces.ravel())[1:] > 500) == 24


def evenly_lit():
    bands = np.array([50.0, 110, 170, 230])[COLUMNS // 70]
    random = np.random.default_rng(0)
    yield from ((discs.image, discs.classes) for discs in map(make_discs, range(12)))
    for blur, classes in ((0, 4), (3, 4), (0, 2), (0, "auto")):
        yield random.normal(ndimage.gaussian_filter(bands, blur), 4).clip(0, 255).astype(np.uint8), classes
    yield from ((getattr(data, name)(), 4) for name in ("astronaut", "coffee", "chelsea"))


def test_discs_bands_and_photos_are_left_alone():
    assert [segment(image, classes).shading for image, classes in evenly_lit()] == [None] * 19


def test_shading_can_be_forced_or_turned_off():
    assert segment(lit("dark spots", LIGHTS["ramp"]), 2, shading="off").shading is None
    assert segment(lit("dark spots", LIGHTS["ramp"]), 2, preset="paper", max_iterations=1).shading is None
    forced = segment(lit("dark spots", np.ones(SMALL.shape)), 2, shading="fit")
    assert np.ptp(forced.shading.gains) < 0.05 and pixel_error(forced.labels, SMALL) == 0


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (70, 2), (33, 47)])
def test_a_field_can_be_fitted_to_any_size(shape):
    assert not segment(np.full(shape, 90, np.uint8), 2, shading="fit").labels.any()


def test_a_saved_model_refits_its_field_to_each_image(tmp_path):
    first = segment(image := lit("dark spots", LIGHTS["ramp"]), 2)
    save_model(tmp_path / "model.json", first.model)
    model = load_model(tmp_path / "model.json")
    assert (segment(image, model=model).labels == first.labels).all()
    assert (
        segment(lit("dark spots", LIGHTS["vignette"], 1)[20:], model=model).labels != SMALL[20:]
    ).mean() > 0.997
    empty = np.random.default_rng(2).normal(225 * LIGHTS["lamp"], 3).astype(np.uint8)
    assert segment(empty, model=model).labels.all()


def test_a_model_made_with_no_field_gets_none():
    model = segment(lit("dark spots", np.ones(SMALL.shape)), 2).model
    assert segment(lit("dark spots", LIGHTS["ramp"]), model=model).shading is None


@pytest.mark.parametrize("scene", ["large things", "bright spots", "two colours"])
def test_a_flat_picture_gives_the_field_and_stays_with_the_model(scene, tmp_path):
    truth, colours = SCENES[scene]
    light = 0.7 + 0.3 * np.sin(9 * X) * np.cos(7 * Y)
    result = segment(lit(scene, light), len(colours), flat=np.rint(240 * light).astype(np.uint8))
    assert pixel_error(result.labels, truth) < 0.001
    save_model(tmp_path / "model.json", result.model)
    again = segment(lit(scene, np.ones(truth.shape)), model=load_model(tmp_path / "model.json"))
    assert (again.shading.gains == result.shading.gains).all()
    with pytest.raises(LatticesegError, match="280×200"):
        segment(lit(scene, light)[:100], model=result.model)


def test_a_glow_is_subtracted():
    glow = 120 * X
    image = np.random.default_rng(0).normal(glow + 10 + 60 * SMALL, 3).clip(0, 255).astype(np.uint8)
    result = segment(image, 2, flat=np.rint(glow + 10).astype(np.uint8))
    assert (result.shading.gains == 1).all() and pixel_error(result.labels, SMALL) < 0.001


def test_a_flat_picture_of_another_size_is_refused():
    with pytest.raises(LatticesegError, match="flat is 9×8 and the image 280×200"):
        segment(lit("dark spots", X), 2, flat=np.ones((8, 9), np.uint8))


@pytest.mark.parametrize("bits", [8, 12])
def test_both_engines_follow_the_equation(bits):
    random, top = np.random.default_rng(bits), 2**bits - 1
    shading = Shading.rounded(
        (20, 37), random.uniform(0, top, (3, 4)), random.uniform(0.5, 2, (3, 4)), top / 2, top
    )
    levels = random.integers(top + 1, size=(20, 37, 3)).astype(np.uint8 if bits == 8 else np.float32)

    def between(grid, y, x):
        down, across = Fraction(y % 16, 16), Fraction(x % 16, 16)
        shares = np.outer([1 - down, down], [1 - across, across]).astype(float)
        return (grid[y // 16 :, x // 16 :][:2, :2] * shares).sum()

    exact = np.empty(levels.shape)
    for y, x in np.ndindex(20, 37):
        exact[y, x] = (levels[y, x] - between(shading.grounds, y, x)) * between(
            shading.gains, y, x
        ) + shading.level
    for engine, slack in ((floating, 0.51), (fixed, 1 + top / 256)):
        assert (
            np.abs(engine.correct(Picture(levels, bits), shading).levels - exact.clip(0, top)).max() <= slack
        )
