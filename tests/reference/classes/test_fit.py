import numpy as np
import pytest

from latticeseg import segment
from latticeseg.classes.fit import fit_model
from latticeseg.classes.samples import sample_windows
from latticeseg.discs import make_discs
from latticeseg.jit.threads import using_threads
from latticeseg.metrics import pixel_error
from latticeseg.params import Params
from latticeseg.picture.picture import Picture


def painted(truth, colours, sigma):
    clean = np.array(colours, float)[truth]
    return np.rint(np.random.default_rng(0).normal(clean, sigma)).clip(0, 255).astype(np.uint8)


def disc_errors(seeds, engine, classes=None):
    discs = (make_discs(seed, classes=classes) for seed in seeds)
    return np.array([pixel_error(segment(d.image, d.classes, engine=engine).labels, d.truth) for d in discs])


@pytest.mark.parametrize(("engine", "images"), [("float", 60), ("fixed", 20)])
def test_disc_benchmark(engine, images):
    errors = disc_errors(range(50_000, 50_000 + images), engine)
    assert errors.mean() <= 0.001
    assert errors.max() <= 0.01


@pytest.mark.slow
def test_no_class_is_lost_in_a_thousand_images():
    # The smallest class has 2% of the pixels.
    assert disc_errors(range(60_000, 61_000), "float").max() < 0.015


def test_twelve_classes_are_all_found():
    assert disc_errors(range(50_000, 50_006), "float", classes=12).max() < 0.01


@pytest.mark.parametrize("shape", [(256, 256), (700, 900)])
def test_the_model_is_the_one_that_painted_the_image(shape):
    discs = make_discs(5, shape, 4)
    model = fit_model(Picture(discs.image), Params())
    for k in range(4):
        members = discs.image[discs.truth == k]
        np.testing.assert_allclose(model.means[k], members.mean(axis=0), atol=3)
        np.testing.assert_allclose(np.sqrt(model.variances[k]), members.std(axis=0), rtol=0.1)


def test_only_the_seed_and_the_kind_of_variance_matter():
    picture = Picture(make_discs(2, (400, 500), 4).image)
    with using_threads(1):
        model = fit_model(picture, Params())
    with using_threads(3):
        same = fit_model(picture, Params(method="csnn", smoothness=9, stages=2, weights="paper"))
    np.testing.assert_equal(vars(same), vars(model))
    assert not np.array_equal(fit_model(picture, Params(seed=1)).means, model.means)
    assert not np.ptp(fit_model(picture, Params(variance="spherical")).variances, axis=1).any()


def small_things():
    y, x = np.indices((600, 600))
    dot = ((abs(y - 301) < 4) & (abs(x - 200) < 4)).astype(int)
    return {
        "dot": (dot, [230, 30]),
        "dot beside a border": (np.where(x > 400, 2, dot), [230, 30, 130]),
        "ruled lines": (np.where(x % 30, y % 20 == 0, 2), [[230] * 3, [30] * 3, [200, 20, 20]]),
        "dither": ((y + x)[:64, :64] % 2, [50, 200]),
        "stripes": (x[:90] // 3 % 3, [50, 120, 200]),
        "four pixels": (np.array([[0, 1], [2, 3]]), [0, 80, 160, 240]),
        "one row": (x[:1] // 200, [20, 120, 220]),
    }


@pytest.mark.parametrize("sigma", [0, 4])
@pytest.mark.parametrize("name", small_things())
def test_tiny_and_thin_classes_are_found(name, sigma):
    truth, colours = small_things()[name]
    for seed in range(3):
        labels = segment(painted(truth, colours, sigma), len(colours), seed=seed).labels
        assert pixel_error(labels, truth) * truth.size <= 0.02 * np.bincount(truth.ravel()).min()


@pytest.mark.parametrize("shape", [(1, 1), (1, 70_000), (90_000, 1), (40, 40), (300, 300)])
def test_a_flat_image_has_one_label(shape):
    result = segment(np.full(shape, 9, np.uint8), 5)
    assert not result.labels.any()
    assert (result.model.means == 9).all()
    assert (result.model.variances == 1).all()


@pytest.mark.parametrize("classes", [3, 4, 16])
def test_fewer_colours_than_classes_get_a_label_each(classes):
    truth = make_discs(3, (80, 80), 3).truth
    labels = segment(painted(truth, [[10, 10, 10], [200, 0, 50], [90, 250, 90]], 0), classes).labels
    assert pixel_error(labels, truth) == 0


@pytest.mark.parametrize("visible", [400, 12])
def test_transparent_pixels_shape_no_class(visible):
    truth = np.indices((400, 800))[0] // 200
    levels = painted(truth, [[60], [180]], 5)
    levels[:, visible:] = 255
    model = fit_model(Picture(levels, opaque=levels[..., 0] < 255), Params(classes=2))
    np.testing.assert_allclose(model.means.ravel(), [60, 180], atol=1)
    np.testing.assert_allclose(model.variances.ravel(), [25, 25], rtol=0.15)


def test_windows_hold_their_statistics():
    levels = np.random.default_rng(0).integers(0, 256, (6, 9, 2), np.uint8)
    windows = sample_windows(Picture(levels), 54, np.random.default_rng(0))
    padded = np.pad(levels, [(2, 2), (2, 2), (0, 0)], mode="edge")
    expected = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1)).reshape(54, 2, 25)
    np.testing.assert_array_equal(windows.centres.T, levels.reshape(54, 2))
    np.testing.assert_allclose(windows.means.T, expected.mean(axis=2), rtol=1e-5)
    np.testing.assert_allclose(windows.variances.T, expected.var(axis=2, ddof=1), rtol=1e-4)
