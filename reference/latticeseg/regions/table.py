"""What a retrieval system needs to know about each region."""

import dataclasses

import numpy as np
from scipy import sparse

from latticeseg._support.errors import LatticesegError
from latticeseg.picture.picture import Picture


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


def region_table(labels: np.ndarray, picture: Picture) -> list[Region]:
    """One row for each label that occurs, ascending."""
    if labels.shape != picture.shape:
        raise LatticesegError(
            f"labels are {labels.shape} but the image is {picture.shape}: give its own labels"
        )
    starts, lengths = runs(labels)
    values, owners = np.unique(labels.ravel()[starts], return_inverse=True)
    areas = np.bincount(owners, lengths)
    channels = picture.levels.reshape(-1, picture.channels).T
    sums = [np.bincount(owners, np.add.reduceat(channel, starts, dtype=np.float64)) for channel in channels]
    colours = np.stack(sums, 1) / areas[:, None]

    rows, columns = np.divmod(starts, labels.shape[1])
    corners, far_corners = np.full((len(values), 2), labels.size), np.zeros((len(values), 2), int)
    np.minimum.at(corners, owners, np.stack([rows, columns], 1))
    np.maximum.at(far_corners, owners, np.stack([rows + 1, columns + lengths], 1))

    first, second = (np.searchsorted(values, labels.ravel()[pixels]) for pixels in boundary_pairs(labels))
    touching = sparse.csr_array((np.ones(len(first), bool), (first, second)), (len(values), len(values)))
    neighbours = (touching + touching.T).tolil().rows
    return [
        Region(
            int(label),
            int(areas[index]),
            (*corners[index].tolist(), *far_corners[index].tolist()),
            tuple(colours[index].tolist()),
            tuple(values[neighbours[index]].tolist()),
        )
        for index, label in enumerate(values)
    ]


def runs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The flat index and the length of each stretch of one label in a row."""
    begins = np.ones(labels.shape, bool)
    np.not_equal(labels[:, 1:], labels[:, :-1], out=begins[:, 1:])
    starts = np.flatnonzero(begins)
    return starts, np.diff(starts, append=labels.size)


def boundary_pairs(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Flat indices of the two pixels of every 4-connected pair whose labels differ."""
    width = labels.shape[1]
    starts, _ = runs(labels)
    right, upper = starts[starts % width > 0], np.flatnonzero(labels[:-1] != labels[1:])
    return np.concatenate([right - 1, upper]), np.concatenate([right, upper + width])
