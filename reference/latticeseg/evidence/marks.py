"""Strokes on an image as class costs: their colours, their nearness, and the strokes themselves, held."""

import dataclasses
import math
from typing import Self

import numpy as np

from latticeseg.lattice.evidence import BARRED
from latticeseg.pieces.joining import pieces_of_runs
from latticeseg.pieces.runs import FlatLabels, run_starts


@dataclasses.dataclass(frozen=True, eq=False)
class Marks:
    """The flat `places` of the marked pixels of an image of `shape`, and each one's class."""

    shape: tuple[int, int]
    places: np.ndarray
    owners: np.ndarray
    classes: int

    def seeds(self, cell: int) -> np.ndarray:
        """`(classes, h, w)`: the cells that each class has a mark in."""
        seeds = np.zeros((self.classes, *(math.ceil(side / cell) for side in self.shape)), bool)
        rows, columns = np.divmod(self.places, self.shape[1])
        seeds[self.owners, rows // cell, columns // cell] = True
        return seeds

    @classmethod
    def of_seeds(cls, seeds: np.ndarray) -> Self:
        """Those cells that only one class has marks in."""
        owners, places = (seeds & (seeds.sum(axis=0) == 1)).reshape(len(seeds), -1).nonzero()
        return cls(seeds.shape[1:], places, owners, len(seeds))

    def hold(self, costs: np.ndarray) -> None:
        """Bar every class but its own from each marked pixel."""
        for k, plane in enumerate(costs):
            plane.reshape(-1)[self.places] = (self.owners != k) * np.uint8(BARRED)

    def touched(self, labels: np.ndarray) -> np.ndarray:
        """`labels` with each piece that touches no mark given to a piece beside it that stays.

        The class that has most of the image's rim is the ground. It shows between things, so all of it stays.
        """
        raster = FlatLabels.of(labels)
        starts = run_starts(raster)
        pieces, count = pieces_of_runs(raster, starts, 8)
        own, lengths = raster.labels[starts[:-1]], np.diff(starts)
        rim = np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]])
        ground = np.bincount(rim, minlength=self.classes)[: self.classes].argmax()
        stays = np.zeros(count, bool)
        stays[pieces[starts.searchsorted(self.places, "right") - 1]] = True
        stays[pieces[(own == ground) | (own >= self.classes)]] = True
        if stays.all():
            return labels

        votes, kept = np.zeros((count, self.classes), np.intp), stays[pieces] & (own < self.classes)
        left = np.flatnonzero(starts[1:-1] % self.shape[1])
        for voter, piece in (left, left + 1), (left + 1, left):
            np.add.at(votes, (pieces[piece[kept[voter]]], own[voter[kept[voter]]]), 1)
        heirs = np.where(votes.any(axis=1), votes.argmax(axis=1), ground).astype(labels.dtype)
        return np.where(stays[pieces], own, heirs[pieces]).repeat(lengths).reshape(labels.shape)
