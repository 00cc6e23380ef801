import numpy as np
import pytest

from latticeseg import Params, segment
from latticeseg.classes.sets import fit_set

ROWS, COLUMNS = np.mgrid[:64, :96]
SPOTS = np.hypot(ROWS % 32 - 16, COLUMNS % 32 - 16) < 7


def shot(clean):
    return np.rint(np.random.default_rng(0).normal(clean, 3)).clip(0, 255).astype(np.uint8)


def model_of(stack, classes, flat=None):
    return fit_set(lambda: (frame.copy for frame in stack), Params(classes=classes), flat)


@pytest.mark.parametrize("frames", [[83], range(1, 120, 2)])
@pytest.mark.parametrize("usual", [False, True])
def test_a_thing_in_few_frames_gets_a_class(frames, usual):
    truth = np.zeros((120, *SPOTS.shape), int)
    truth[:, 40:, 10:40] = 2 * usual
    truth[list(frames), 10:14, 50:54] = 1
    stack = shot(np.array([60, 130, 210])[truth])
    model = model_of(stack, 2 + usual)
    assert all((segment(stack[index], model=model).labels == truth[index]).all() for index in (82, 83))


def test_each_frame_of_a_set_gets_its_own_field():
    lights = [np.linspace(0.4, 1, 96)[::way] * gain for way in (1, -1) for gain in (1, 0.8)]
    stack = shot(np.array([light * (230 - 110 * SPOTS) for light in lights]))
    model = model_of(stack, 2)
    assert all(((segment(frame, model=model).labels == 0) == SPOTS).mean() > 0.998 for frame in stack)


def test_a_flat_picture_serves_frames_larger_than_their_thumbnails():
    spots, light = np.tile(SPOTS, (2, 6)), np.tile(np.linspace(0.4, 1, 576), (128, 1))
    stack = shot(np.array([light * (230 - 110 * spots)] * 2))
    model = model_of(stack, 2, shot(240 * light))
    assert ((segment(stack[1], model=model).labels == 0) == spots).mean() > 0.998
