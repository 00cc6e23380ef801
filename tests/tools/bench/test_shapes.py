import numpy as np
from skimage import data
from skimage.segmentation import felzenszwalb

import latticeseg
from latticeseg_tools.bench.dense_hopfield import dense_hopfield


def test_the_sequential_network_gives_the_dense_labels_on_a_photo():
    labels = felzenszwalb(data.coffee()[::3, ::3][:128, :192], scale=100, min_size=50)
    dense = dense_hopfield(labels, 0.001, 0.5, 20)
    assert np.count_nonzero(dense != labels) > 500
    assert np.array_equal(latticeseg.regularize(labels, "sequential"), dense)
