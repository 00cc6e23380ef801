import numpy as np
import pytest
from skimage import data

from latticeseg import Params, segment
from latticeseg.classes.finding import find_model
from latticeseg.classes.labelled import model_of_labels
from latticeseg.discs import make_discs
from latticeseg.picture.picture import Picture

clusterings = pytest.mark.parametrize("start", ["kmeans", "kohonen", "fcm"])


@clusterings
def test_a_clustering_finds_distinct_colours_darkest_first(start):
    discs = make_discs(1, (64, 64), classes=4, separation=100)
    model, _ = find_model(Picture(discs.image), Params(classes=4, start=start))
    np.testing.assert_allclose(model.means, discs.model.means, atol=1.5)


@clusterings
def test_a_clustering_is_seeded_and_starts_each_pixel_at_its_nearest_centre(start):
    photo = data.astronaut()[::4, ::4]
    first, again = (segment(photo, 5, "csnn", start=start, history=True, stages=1) for _ in range(2))
    assert (first.model.means == again.model.means).all()
    nearest = np.square(photo[:, :, None] - first.model.means).sum(axis=3).argmin(axis=2)
    assert np.mean(first.start.labels != nearest) < 0.001


@clusterings
def test_a_clustering_survives_a_flat_image_and_ignores_transparent_pixels(start):
    levels = np.array([[[9], [9], [250]]], np.uint8)
    model, _ = find_model(Picture(levels, opaque=levels[..., 0] == 9), Params(start=start))
    np.testing.assert_allclose(model.means, 9)
    assert (model.variances == 1).all()


def test_fuzzy_centres_are_a_fixed_point_of_bezdeks_rule():
    levels = np.random.default_rng(0).normal([[90], [150]], 25, (2, 500)).astype(np.float32)
    centres = find_model(Picture(levels[..., None]), Params(classes=2, start="fcm"))[0].means
    near, far = abs(levels.ravel() - centres)
    membership = 1 / (1 + (near / far) ** 2)
    assert np.average(levels.ravel(), weights=membership**2) == pytest.approx(centres[0, 0], abs=0.01)


def test_the_model_of_labels_by_hand():
    levels = np.array([[[10, 0], [14, 8]] * 4 + [[100, 50]] * 8], np.uint8)
    labels = np.repeat([[0, 1]], 8, axis=1)
    model = model_of_labels(Picture(levels), labels, 2, "diagonal")
    assert model.means.tolist() == [[12, 4], [100, 50]]
    assert model.variances.tolist() == [[4, 16], [1, 1]]
    assert model_of_labels(Picture(levels), labels, 2, "spherical").variances[0].tolist() == [10, 10]


@pytest.mark.parametrize("classes", [2, 3, 5, 6, 9, 16])
def test_auto_finds_the_true_count(classes):
    assert segment(make_discs(classes, classes=classes).image, "auto").params.classes == classes


def test_auto_gives_a_photo_a_handful_of_classes_and_noise_the_fewest():
    for photo in (data.astronaut()[::4, ::4], data.coins()):
        assert 3 <= segment(photo, "auto").params.classes <= 8
    noise = np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8)
    for image in (noise, np.zeros((1, 1), np.uint8), np.full((9, 9, 3), 7, np.uint8)):
        assert segment(image, "auto").params.classes == 2


def test_auto_counts_the_colours_of_a_drawing():
    discs = make_discs(0, classes=5)
    assert segment(discs.model.means.astype(np.uint8)[discs.truth], "auto").params.classes == 5
