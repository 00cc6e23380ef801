import numpy as np

from latticeseg.fixed.overlay import tinted


def test_opacity_goes_from_the_picture_to_the_colour_in_quarters():
    colours = np.full((1, 6, 3), [200, 100, 0], np.uint8)
    shown = tinted(np.full((1, 6, 1), 4 * 40 + 3, np.uint16), 10, colours, np.arange(6)[None])
    assert shown[0].T.tolist() == [
        [40, 80, 120, 160, 200, 200],
        [40, 55, 70, 85, 100, 100],
        [40, 30, 20, 10, 0, 0],
    ]
