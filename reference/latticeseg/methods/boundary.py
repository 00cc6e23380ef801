"""B-CSNN's edge map. The lattice cuts the links across it: see `Links.edges`."""

import numpy as np

from latticeseg.fixed.edges import sobel_edges
from latticeseg.fixed.formats import Formats
from latticeseg.params import Params
from latticeseg.picture.picture import Picture


def find_edges(picture: Picture, params: Params, engine: str) -> np.ndarray:
    """The `(H, W)` mask of the detector that `params` names, or else of the engine's own."""
    if params.edge_detector == "sobel" or (params.edge_detector == "auto" and engine != "float"):
        return sobel_edges(picture.codes(), Formats(params).edge_threshold)
    from latticeseg.methods.canny import canny_edges

    # Canny's blur and thinning keep out noise, so it can take a far lower step than Sobel.
    step = params.edge_threshold / 2 * (2**picture.bits - 1)
    return canny_edges(picture.levels, params.edge_sigma, step)
