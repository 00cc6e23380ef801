"""Blur, impulses and small things, under default settings."""

import numpy as np
import pytest
from scipy import ndimage

from latticeseg import ClassModel, segment

pytestmark = pytest.mark.parametrize("engine", ["float", "fixed"])
ROWS, COLUMNS = np.mgrid[:120, :160]
BLOBS = np.hypot(ROWS % 40 - 20, COLUMNS % 40 - 20) < 10.5


def shot(clean, blur=0, noise=2):
    blurred = ndimage.gaussian_filter(np.asarray(clean, float), blur, axes=(0, 1))
    return np.rint(np.random.default_rng(0).normal(blurred, noise)).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("converge", [False, True])
@pytest.mark.parametrize(
    ("ground", "thing"),
    [(20, 200), (220, 60), ([20, 30, 40], [90, 200, 120]), ([9] * 5, [30, 200, 120, 9, 60])],
)
@pytest.mark.parametrize("blur", [0.7, 1.5, 2.5])
def test_blurred_objects_keep_their_area(engine, blur, ground, thing, converge):
    labels = segment(
        shot(np.array([ground, thing])[BLOBS * 1], blur), 2, engine=engine, converge=converge
    ).labels
    assert np.count_nonzero(labels != labels[0, 0]) / BLOBS.sum() == pytest.approx(1, abs=0.1)


def test_a_few_blurred_objects_are_not_lost_in_their_ground(engine):
    rows, columns = np.mgrid[:400, :400]
    truth = np.hypot(rows % 200 - 90, columns % 200 - 110) < 9
    found = segment(shot(15 + 120 * truth, 1.5), 2, engine=engine).labels == 1
    assert np.count_nonzero(found != truth) < 0.12 * truth.sum()


def test_rare_things_on_a_textured_ground_are_a_class(engine):
    rows, columns = np.mgrid[:500, :500]
    truth = np.hypot(rows % 250 - 90, columns % 250 - 110) < 4.5
    texture = ndimage.gaussian_filter(np.random.default_rng(1).normal(0, 30, truth.shape), 2)
    found = segment(shot(130 + texture - 70 * truth), 2, engine=engine).labels == 0
    assert np.count_nonzero(found != truth) < 0.1 * truth.sum()


def test_blurred_strokes_and_the_gaps_between_them_are_kept(engine):
    ink = (COLUMNS % 7 < 3) & (abs(ROWS - 60) < 25) & (abs(COLUMNS - 80) < 56)
    found = segment(shot(230 - 170 * ink, 0.9), 2, engine=engine).labels == 0
    assert np.count_nonzero(found != ink) < 0.1 * ink.sum()


@pytest.mark.parametrize("converge", [False, True])
@pytest.mark.parametrize("side", [150, 600])
def test_a_blurred_edge_gets_no_rim_of_a_wide_third_class(engine, side, converge):
    radii = np.hypot(*(np.mgrid[:side, :side] - side / 2)) / side
    truth = (radii < 0.42).astype(int) + (radii < 0.15)
    grain = np.random.default_rng(1).normal(0, 28, truth.shape) * (truth == 2)
    image = shot(ndimage.gaussian_filter(np.array([15.0, 105, 185])[truth], 1.4) + grain)
    found = segment(image, 3, engine=engine, converge=converge).labels
    assert np.count_nonzero(found[radii > 0.25] == 2) < 10


@pytest.mark.parametrize(("share", "most"), [(0.04, 0.004), (0.2, 0.025)])
@pytest.mark.parametrize("colours", [[80, 180], [[70, 60, 90], [160, 200, 150]]])
def test_salt_and_pepper_is_removed(engine, colours, share, most):
    image, draw = shot(np.array(colours)[BLOBS * 1], noise=6), np.random.default_rng(1).random(BLOBS.shape)
    image[draw < share / 2], image[draw > 1 - share / 2] = 0, 255
    assert (segment(image, 2, engine=engine).labels != BLOBS).mean() < most


def test_a_lone_pixel_goes_while_a_thin_line_and_a_small_spot_stay(engine):
    truth = BLOBS & (ROWS > 80)
    truth[10, 20:60] = truth[30:32, 30:32] = True
    image = shot(40 + 150 * truth)
    image[50, 50] = 190
    assert (segment(image, 2, engine=engine).labels == truth).all()


def test_small_spots_in_deep_data_are_a_class(engine):
    truth = (ROWS % 50 // 2 == 10) & (COLUMNS % 50 // 2 == 12)
    image = np.random.default_rng(0).normal(900 + 30_000 * truth, 25).astype(np.uint16)
    assert (segment(image, 2, engine=engine).labels == truth).all()


@pytest.mark.parametrize("bits", [8, 12])
def test_a_pixel_far_from_every_class_takes_the_nearest(engine, bits):
    random = np.random.default_rng(bits)
    means, colours = random.uniform(0, 2**bits - 1, (4, 3)), random.integers(2**bits, size=(40, 3))
    distances = np.sort(np.linalg.norm(colours[:, None] - means, axis=2))
    colours = colours[distances[:, 1] > 1.02 * distances[:, 0]]
    image = np.tile(colours.repeat(4, axis=0), (4, 1, 1)).astype(np.uint16)
    labels = segment(image, model=ClassModel(means, np.ones((4, 3))), engine=engine, pixel_bits=bits).labels
    assert (
        labels[1, 1::4].tolist() == np.linalg.norm(colours[:, None] - means, axis=2).argmin(axis=1).tolist()
    )
