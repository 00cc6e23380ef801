"""What a retrieval system needs to know about each region."""

import dataclasses

import numpy as np
from scipy import sparse

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import Picture
from latticeseg.pieces.runs import FlatLabels, run_starts
from latticeseg.pieces.sums import sums_of_runs


@dataclasses.dataclass(frozen=True)
class Region:
    """The pixels of one label."""

    label: int
    area: int
    box: tuple[int, int, int, int]
    """Top, left, bottom and right; the last two are one past the region."""
    mean_colour: tuple[float, ...]
    """One value a channel, in the picture's levels."""
    neighbours: tuple[int, ...]
    """The labels that share a side of a pixel with this one, ascending."""


def region_table(labels: np.ndarray, picture: Picture, colours: np.ndarray | None = None) -> list[Region]:
    """One row for each label that occurs, ascending, without the picture's hidden pixels.

    `colours` are averaged in place of the picture's levels.
    """
    if labels.shape != picture.shape:
        raise LatticesegError(
            f"labels are {labels.shape} but the image is {picture.shape}: give its own labels"
        )
    labels, hidden = np.asarray(labels), picture.hidden
    flat, starts = labels.ravel(), run_starts(FlatLabels.of(labels, hidden))
    firsts = starts[:-1]
    shown = np.ones(len(firsts), bool) if hidden is None else ~hidden.ravel()[firsts]
    values = np.unique(flat[firsts[shown]])
    # Hidden runs go to one more group, which gets no row.
    count, owners = len(values), np.where(shown, np.searchsorted(values, flat[firsts]), len(values))
    records = sums_of_runs(starts, owners, count + 1, labels.shape[1])[:count]
    channels = (picture.levels if colours is None else colours).reshape(labels.size, -1).T
    sums = [np.bincount(owners, np.add.reduceat(channel, firsts, dtype=np.float64)) for channel in channels]
    means = np.stack(sums, 1)[:count] / records["area"][:, None]

    pairs = np.stack(boundary_pairs(labels))
    if hidden is not None:
        pairs = pairs[:, ~hidden.ravel()[pairs].any(axis=0)]
    first, second = np.searchsorted(values, flat[pairs])
    touching = sparse.csr_array((np.ones(len(first), bool), (first, second)), (count + 1, count + 1))
    neighbours = (touching + touching.T).tolil().rows
    boxes = records[["top", "left", "bottom", "right"]].tolist()
    return [
        Region(
            int(label),
            int(records["area"][index]),
            boxes[index],
            tuple(means[index].tolist()),
            tuple(values[neighbours[index]].tolist()),
        )
        for index, label in enumerate(values)
    ]


def boundary_pairs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of the two pixels of every 4-connected pair whose labels differ."""
    width, starts = labels.shape[1], run_starts(FlatLabels.of(labels))
    right, upper = starts[starts % width > 0], np.flatnonzero(labels[:-1] != labels[1:])
    return np.concatenate([right - 1, upper]), np.concatenate([right, upper + width])
