"""Draw the picture of the teaching tutorial: python panels.py OUT.png"""

import sys

import belt
import numpy as np

import latticeseg
from latticeseg.images import write_image
from latticeseg.palette import colourize

pictures, strokes = zip(*belt.stroked_pictures(), strict=True)
new = belt.foreign_thing()
model = latticeseg.train(pictures, strokes, flat=belt.empty_belt())
panels = [np.where(strokes[k][..., 3:], strokes[k][..., :3], pictures[k]) for k in (1, 3)]
results = latticeseg.segment(new, 3), latticeseg.segment(new, model=model, reject=12)
panels += [new, *(colourize(result.labels) for result in results)]
write_image(
    sys.argv[1], np.hstack([np.pad(panel, [(0, 0), (0, 6), (0, 0)], constant_values=255) for panel in panels])
)
