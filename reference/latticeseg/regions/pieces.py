"""The pieces that regions begin and end as: a watershed's basins, and a label map's connected parts."""

import numpy as np
from scipy import sparse

from latticeseg.pieces.joining import join, pieces_of_runs
from latticeseg.pieces.runs import FlatLabels, run_starts
from latticeseg.regions.table import boundary_pairs

HIDDEN = -1
"""The label of transparent pixels, which neither absorb a piece nor are absorbed."""

_COLOUR_STEP_COST = 0.1


def basins(luv: np.ndarray, relief: np.ndarray) -> np.ndarray:
    """A watershed cut: each pixel joins the neighbour that is lowest in `relief` and closest in colour."""
    height, width = relief.shape
    down, across = (np.abs(np.diff(luv, axis=axis)).sum(0) * _COLOUR_STEP_COST for axis in (1, 2))
    costs = np.full((height, width, 4), np.inf, np.float32)
    costs[1:, :, 0] = costs[:-1, :, 2] = down + relief[1:] + relief[:-1]
    costs[:, 1:, 1] = costs[:, :-1, 3] = across + relief[:, 1:] + relief[:, :-1]
    pixels = np.arange(relief.size)
    steps = np.array([-width, -1, width, 1])[costs.argmin(2).ravel()]
    return join(relief.size, pixels, np.maximum(pixels + steps, 0)).reshape(height, width)


def connected(labels: np.ndarray, least: float = 0) -> np.ndarray:
    """The 4-connected pieces of `labels`, numbered in reading order.

    A piece of under `least` pixels joins the neighbour with which it shares the longest border.
    """
    flat, raster = labels.ravel(), FlatLabels.of(labels)
    starts = run_starts(raster)
    pieces, lengths = pieces_of_runs(raster, starts, 4)[0], np.diff(starts)

    def run_of(pixels: np.ndarray) -> np.ndarray:
        return np.searchsorted(starts, pixels, "right") - 1

    if np.bincount(pieces, lengths).min() < least:
        first, second = boundary_pairs(labels)
        shown = (flat[first] != HIDDEN) & (flat[second] != HIDDEN)
        pieces = _absorb(pieces, lengths, run_of(first[shown]), run_of(second[shown]), least)
    return np.repeat(pieces, lengths).reshape(labels.shape)


def _absorb(
    pieces: np.ndarray, lengths: np.ndarray, first: np.ndarray, second: np.ndarray, least: float
) -> np.ndarray:
    """The piece of each run once the small ones are gone. Runs `first` and `second` touch."""
    first, second = np.concatenate([first, second]), np.concatenate([second, first])
    while True:
        areas = np.bincount(pieces, lengths)
        open_pairs = (areas[pieces[first]] < least) & (pieces[first] != pieces[second])
        first, second = first[open_pairs], second[open_pairs]
        if not len(first):
            return pieces
        contact = sparse.csr_array((np.ones(len(first)), (pieces[first], pieces[second]))).tocoo()
        hosts = np.arange(len(areas))
        by_length = np.argsort(-contact.data, kind="stable")
        guests, longest = np.unique(contact.row[by_length], return_index=True)
        hosts[guests] = contact.col[by_length[longest]]
        pieces = join(len(areas), np.arange(len(areas)), hosts)[pieces]
