"""A bounded sample of each class's marked pixels, over any number of images."""

import dataclasses

import numpy as np

from latticeseg.classes.samples import spread
from latticeseg.picture.picture import Picture
from latticeseg.pieces.joining import pieces_of_runs
from latticeseg.pieces.runs import FlatLabels, run_starts
from latticeseg.teaching.strokes import Strokes

FOLDS = 3
_MOST = 6000


@dataclasses.dataclass(eq=False)
class ClassSample:
    """One class's pixels. Each has a random rank and the lowest stay, so all have the same chance."""

    levels: np.ndarray
    """`(channels, count)`."""
    origins: np.ndarray
    """`(3, count)`: each one's image, its stroke in that image, and its place."""
    ranks: np.ndarray
    pixels: int

    def add(self, other: "ClassSample") -> None:
        ranks = np.concatenate([self.ranks, other.ranks])
        kept = ranks.argsort()[:_MOST]
        self.levels = np.hstack([self.levels, other.levels])[:, kept]
        self.origins = np.hstack([self.origins, other.origins])[:, kept]
        self.ranks, self.pixels = ranks[kept], self.pixels + other.pixels

    def folds(self) -> tuple[np.ndarray, str]:
        """A fold for each pixel, which keeps whole images or else whole strokes together, and which it is."""
        images, strokes, places = self.origins
        for groups, kind in (images, "images"), (strokes, "strokes"):
            _, which, sizes = np.unique(groups, return_inverse=True, return_counts=True)
            if sizes.max() <= 0.9 * len(groups):
                return (-sizes).argsort(kind="stable").argsort()[which] % FOLDS, kind
        return places.argsort().argsort() * FOLDS // len(places), "parts of strokes"


def samples_of(
    picture: Picture, strokes: Strokes, image: int, random: np.random.Generator
) -> dict[int, ClassSample]:
    """By key."""
    keys, owners = strokes.owners
    painted = np.zeros(picture.shape, np.uint8)
    painted.reshape(-1)[strokes.places] = owners + 1
    raster = FlatLabels.of(painted)
    starts = run_starts(raster)
    pieces, samples = pieces_of_runs(raster, starts, 8)[0], {}
    for k, key in enumerate(keys):
        own = strokes.places[owners == k]
        places = random.permutation(own[spread(len(own), _MOST, random)])
        origins = np.stack(
            [np.full(len(places), image), pieces[starts.searchsorted(places, "right") - 1], places]
        )
        # The lowest of as many uniform ranks as there are pixels.
        ranks = random.exponential(1 / (len(own) - np.arange(len(places)))).cumsum()
        levels = picture.levels.reshape(-1, picture.channels)[places].T.astype(float)
        samples[key] = ClassSample(levels, origins, ranks, len(own))
    return samples
