"""B-CSNN's edge map. The lattice cuts the links across it: see `Links.edges`."""

import numpy as np

from latticeseg.fixed.edges import sobel_edges
from latticeseg.fixed.formats import Formats
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture


def find_edges(picture: Picture, spec: Spec, engine: str = "fixed") -> np.ndarray:
    """The `(H, W)` mask of the detector that `spec` names. Both engines find the same."""
    if spec.edge_detector == "sobel" and engine == "float":
        from latticeseg.floating import edges

        return edges.sobel_edges(picture.codes(), Formats.of(spec).edge_threshold)
    if spec.edge_detector == "sobel":
        return sobel_edges(picture.codes(), Formats.of(spec).edge_threshold)
    from latticeseg.methods.canny import canny_edges

    # Canny's blur and thinning keep out noise, so it can take a far lower step than Sobel.
    step = spec.edge_threshold / 2 * (2**picture.bits - 1)
    return canny_edges(picture.levels, spec.edge_sigma, step)
