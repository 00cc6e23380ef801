"""Method `regions`, from a picture to labels."""

from collections.abc import Callable

import numpy as np

from latticeseg.params import Params
from latticeseg.picture.picture import Picture
from latticeseg.regions import modes
from latticeseg.regions.cues import slope
from latticeseg.regions.edge_merging import merge_unconfirmed
from latticeseg.regions.evidence import merge_by_evidence
from latticeseg.regions.pieces import HIDDEN, connected
from latticeseg.regions.scales import Scales
from latticeseg.shapes import regularize_labels

_CRUMB = 1 / 5000
"""The share of the picture under which a piece that broke off its region joins a neighbour."""


def segment_regions(
    picture: Picture,
    params: Params,
    engine: str = "float",
    progress: Callable[[int, int], None] | None = None,
) -> np.ndarray:
    """`(H, W)` int32 labels from 0, in reading order, each of one 4-connected region.

    `engine` runs the regularising network. Transparent areas are regions of their own. `progress` is
    told of three steps: merging, tracing and regularising.
    """
    report = progress or (lambda done, steps: None)
    scales = Scales(picture)
    if params.merging == "paper":
        labels = modes.oversegment(scales.luv, params.resolution)
        labels = merge_unconfirmed(labels, scales.luv, slope(scales.luv))
    else:
        labels = merge_by_evidence(scales, params.resolution)
    report(1, 3)
    labels = scales.restore(labels)
    report(2, 3)
    labels = regularize_labels(labels, params, engine, picture)
    report(3, 3)
    if picture.hidden is not None:
        labels[picture.hidden] = HIDDEN
    labels = connected(labels, _CRUMB * labels.size)
    if picture.void is None:
        return labels
    # Regions with no data come last, so that the others' numbers have no gaps.
    is_void = np.bincount(labels[~picture.void], minlength=labels.max() + 1) == 0
    return np.argsort(np.argsort(is_void, kind="stable")).astype(np.int32)[labels]
