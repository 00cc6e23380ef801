"""The model of the classes' samples: one Gaussian each where that will do, or else many colours."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from latticeseg.fixed.formats import Formats
from latticeseg.fixed.table import ColourTable, cells_of
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params, Spec
from latticeseg.teaching.mixtures import fit_colours, mean_cost

_ROUNDS = 6
_LEAST_GAIN = 0.25
"""In nats a pixel: how much better colours must describe some class than a plain Gaussian does."""
_CLEARLY = 0.01


def model_of(samples: Sequence[np.ndarray], priors: np.ndarray, floor: float, params: Params) -> ClassModel:
    """Of each class's `(channels, count)` levels. `priors` are how common the classes are taken to be."""
    means = np.array([points.mean(axis=1) for points in samples])
    variances = np.maximum([points.var(axis=1) for points in samples], floor)
    plain = ClassModel(means, variances)
    if params.pricing == "gaussians":
        return plain
    colours = fit_colours(samples, floor, _ROUNDS)
    simple = plain.all_colours()
    gains = [
        mean_cost(simple.of_class(k), points)
        - mean_cost(colours.of_class(k), points)
        - colours.of_class(k).covariances.size / points.shape[1]
        for k, points in enumerate(samples)
    ]
    colours = dataclasses.replace(colours, shares=colours.shares * priors[colours.owners])
    if params.pricing == "colours":
        return ClassModel.of_colours(colours)

    def wrong(taken: Sequence[np.ndarray]) -> float:
        return float(np.average([(labels != k).mean() for k, labels in enumerate(taken)], weights=priors))

    formats = Formats.of(spec := params.replace(reject=0).resolve())
    by_table = wrong(
        [
            ColourTable.of_cells(cells_of(_codes(points.T, spec), formats), colours, formats).starts
            for points in samples
        ]
    )
    by_gaussians = wrong([simple.cheapest(points) for points in samples])
    # The table's cells are too coarse for classes that are a few levels apart.
    if by_gaussians + _CLEARLY < by_table or (
        max(gains) < _LEAST_GAIN and by_gaussians < by_table + _CLEARLY
    ):
        return plain
    return ClassModel.of_colours(colours)


def _codes(levels: np.ndarray, spec: Spec) -> np.ndarray:
    return np.rint(levels).clip(0, 2**spec.pixel_bits - 1).astype(np.intp)
