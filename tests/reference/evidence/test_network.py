import numpy as np
import pytest
from scipy import ndimage, special

from latticeseg import LatticesegError, segment

engines = pytest.mark.parametrize("engine", ["float", "fixed"])
Y, X = np.indices((96, 128))
TRUTH = np.where(np.hypot(Y - 48, X - 44) < 30, 1, 2 * (X > 90))
COLOURS = np.array([(60, 90, 60), (170, 120, 90), (80, 100, 190)])
IMAGE = np.random.default_rng(0).normal(COLOURS[TRUTH], 10).clip(0, 255).astype(np.uint8)
LOGITS = 5 * ndimage.gaussian_filter(np.eye(3)[:, np.roll(TRUTH, 3, axis=1)], 5, axes=(1, 2))
"""Blurred, and three pixels out."""


def wrong(labels):
    return (labels != TRUTH)[:, 6:].mean()


@engines
def test_boundaries_move_to_the_images_edges(engine):
    assert wrong(LOGITS.argmax(axis=0)) > 0.05
    assert wrong(segment(IMAGE, logits=LOGITS, engine=engine).labels) < 0.01


@engines
def test_the_network_is_heard_where_colour_says_nothing(engine):
    blank = np.full(TRUTH.shape, 100, np.uint8)
    sure = 8 * np.eye(3)[TRUTH]
    assert wrong(segment(blank, logits=sure, engine=engine).labels) < 0.002


@pytest.mark.parametrize(
    "given",
    [
        {"logits": LOGITS[None]},
        {"logits": np.moveaxis(LOGITS, 0, 2).copy()},
        {"logits": LOGITS.astype(np.float16)},
        {"logits": LOGITS[:, 2::4, 2::4]},
        {"logits": LOGITS[None, :, 4::8, 4::8] - 40},
        {"initial": special.softmax(LOGITS, axis=0)},
        {"initial": special.softmax(LOGITS, axis=0).astype(np.float16)[None]},
    ],
)
def test_any_usual_layout_is_taken(given):
    assert wrong(segment(IMAGE, **given).labels) < 0.012


@engines
def test_labels_keep_their_numbers_among_256_classes(engine):
    numbers, logits = np.array([255, 17, 140]), np.full((256, 48, 64), -5, np.float32)
    logits[numbers] = LOGITS[:, ::2, ::2]
    labels = segment(IMAGE, logits=logits, engine=engine).labels
    assert (labels != numbers[TRUTH])[:, 6:].mean() < 0.012


@engines
def test_forty_classes_that_are_all_present(engine):
    truth = Y // 20 * 8 + X // 16
    image = (truth * 37 % 256).astype(np.uint8)
    assert (segment(image, logits=6 * np.eye(40)[truth], engine=engine).labels == truth).mean() > 0.99


def test_one_map_of_logits_is_that_of_label_1():
    labels = segment(IMAGE, logits=LOGITS[1] - 2.5).labels
    assert (labels != (TRUTH == 1)).mean() < 0.01


@pytest.mark.parametrize(
    ("logits", "cause"),
    [
        (np.stack([LOGITS, LOGITS]), "one image's map"),
        (np.zeros((3, 200, 200)), "no larger"),
        (np.zeros((257, 96, 128), np.float16), "257 classes"),
        (LOGITS * np.nan, "NaN"),
    ],
)
def test_a_map_that_cannot_be_the_images_is_refused(logits, cause):
    with pytest.raises(LatticesegError, match=cause):
        segment(IMAGE, logits=logits)


@engines
def test_costs_as_the_input_are_smoothed(engine):
    noisy = np.random.default_rng(0).normal(40 + 30 * (1 - np.eye(3)[TRUTH]), 14).clip(0).astype(np.uint8)
    assert wrong(noisy.argmin(axis=2)) > 0.1
    assert wrong(segment(noisy, pricing="input", engine=engine).labels) < 0.005
