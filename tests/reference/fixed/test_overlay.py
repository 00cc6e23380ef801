import numpy as np

from latticeseg.fixed.overlay import tinted


def test_opacity_goes_from_the_picture_to_the_colour_in_quarters():
    tints = np.array([[200, 100, 0, opacity] for opacity in range(6)])
    shown = tinted(np.full((1, 6, 1), 4 * 40 + 3, np.uint16), np.arange(6)[None], tints, 10)
    assert shown[0].T.tolist() == [
        [40, 80, 120, 160, 200, 200],
        [40, 55, 70, 85, 100, 100],
        [40, 30, 20, 10, 0, 0],
    ]
