import numpy as np
from skimage import data

from latticeseg import Params
from latticeseg.segmentation import plan, run
from latticeseg_tools.search.exploration import sampled


def test_bands_keep_the_light_of_their_place_in_the_picture():
    whole = plan(data.coins(), Params(classes=2, shading="fit", stages=1))
    bands, wanted = (run(each, "fixed").labels for each in (sampled(whole, 8), whole))
    assert bands.shape == (96, 384)
    for band, top in zip(np.split(bands, 2), (51, 203), strict=True):
        assert np.array_equal(band[1:-1], wanted[top + 1 : top + 47])
