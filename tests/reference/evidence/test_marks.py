import numpy as np
import pytest

from latticeseg import LatticesegError, segment

engines = pytest.mark.parametrize("engine", ["float", "fixed"])
Y, X = np.indices((96, 160))
LEFT, RIGHT = (np.hypot(Y - 48, X - middle) < 28 for middle in (40, 120))


def scene():
    """Two red discs on blue, and strokes on the ground and on the left disc alone."""
    colours = np.where((LEFT | RIGHT)[..., None], (190, 60, 50), (50, 80, 170))
    marks = np.zeros(X.shape, np.uint8)
    marks[47:50, 25:55], marks[4:7, 10:150] = 5, 2
    return np.random.default_rng(0).normal(colours, 15).clip(0, 255).astype(np.uint8), marks


@engines
def test_only_pieces_that_touch_a_stroke_stay(engine):
    image, marks = scene()
    assert (segment(image, marks=marks, engine=engine).labels == np.where(LEFT, 5, 2)).mean() > 0.998
    every = segment(image, marks=marks, engine=engine, touching=False).labels
    assert (every == np.where(LEFT | RIGHT, 5, 2)).mean() > 0.998


@engines
def test_a_mark_keeps_its_label_against_its_colour(engine):
    image, marks = scene()
    marks[60, 40], marks[90, 80] = 2, 5
    labels = segment(image, marks=marks, engine=engine, regularize=3).labels
    assert (labels[marks > 0] == marks[marks > 0]).all()


@engines
def test_sixteen_classes(engine):
    truth = 1 + Y // 24 * 4 + X // 40
    colours = np.dstack([30 + Y // 24 * 60, 30 + X // 40 * 60, np.full(X.shape, 100)])
    image = np.random.default_rng(0).normal(colours, 8).clip(0, 255).astype(np.uint8)
    marks = truth * (Y % 24 == 12) * (abs(X % 40 - 20) < 12)
    assert (segment(image, marks=marks, engine=engine).labels == truth).mean() > 0.998


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (1, 50), (3, 3), (17, 33)])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_one_marked_pixel_of_each_class_is_enough_at_any_size(shape, dtype):
    truth = 1 + (np.indices(shape)[np.argmax(shape)] >= max(shape) // 2)
    marks = np.zeros(shape, int)
    marks[0, 0], marks[-1, -1] = 1, 2
    assert (segment((truth * 100).astype(dtype), marks=marks).labels == truth).all()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "pyramid"}, "needs method mrf"),
        ({"classes": 3}, "marks has 2"),
        ({"initial": X}, "either"),
    ],
)
def test_what_contradicts_the_marks_is_refused(options, cause):
    image, marks = scene()
    with pytest.raises(LatticesegError, match=cause):
        segment(image, marks=marks, **options)
