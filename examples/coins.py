"""Find coins under uneven light, beside Otsu's threshold: python coins.py OUT.png

The photo is scikit-image's, from the Brooklyn Museum's collection, with no known copyright restrictions.
"""

import sys

import numpy as np
from skimage import data, filters

import latticeseg
from latticeseg.images import write_image
from latticeseg.palette import colourize

photo = data.coins()
by_otsu = photo > filters.threshold_otsu(photo)
ours = latticeseg.segment(photo, 2).labels

panels = [np.dstack([photo] * 3), colourize(2 * by_otsu), colourize(2 * ours)]
write_image(
    sys.argv[1], np.hstack([np.pad(panel, [(0, 0), (0, 6), (0, 0)], constant_values=255) for panel in panels])
)
