"""A picture on a grid of samples, and the fields that can be fitted to them."""

import dataclasses
import functools

import numpy as np

from latticeseg.floating.boxes import sample_boxes
from latticeseg.floating.kmeans import cluster
from latticeseg.picture.picture import Picture
from latticeseg.picture.shading import KnownScene, grid_shape
from latticeseg.shading import settling, surface
from latticeseg.shading.settling import BRIGHTNESS, EVEN, GROUND, KIND, LIGHT, VALID, Guess, Samples
from latticeseg.shading.slopes import light_of_slopes

_CLUSTERED = 4096
_FINEST = {
    # For each round, the finest level of a lit ground, of a dark one, and of the light on a dark one.
    "plain": [(-1, -1, -1)] * 2,
    "local": [(0, 0, 1)] * 4,
    "slope": [(2, 3, 3), (1, 2, 2), (1, 1, 1), (0, 1, 0), (0, 1, 0)],
}
_FINEST_FOR_MANY = (1, 1, 3)
"""Among more than two kinds, a finer field could turn one into another."""


@dataclasses.dataclass(frozen=True, eq=False)
class FieldFit:
    """A fit to a survey: `grounds` and `lights` at its nodes."""

    scene: KnownScene
    level: float
    grounds: np.ndarray
    lights: np.ndarray
    miss: float
    """The samples' mean distance from their kinds, in levels."""
    doubt: float
    """That distance as a share of the one to the next kind: under 0.2 where the kinds stand apart."""
    reach: float
    """How far the field moves the levels, as a share of the least contrast."""


class Survey:
    """`per` × `per` samples in each cell."""

    def __init__(self, picture: Picture, cell: int, per: int) -> None:
        stride = cell // per
        rows, columns = (
            np.minimum(np.arange(0, size, stride) + stride // 2, size - 1) for size in picture.shape
        )
        self._shape = height, width = len(rows), len(columns)
        self._grid = grid_shape(picture.shape, cell)
        self.black = min(-picture.scale.offset / picture.scale.step, 0) - 1
        boxes, centres = sample_boxes(picture, rows.repeat(width), np.tile(columns, height))
        self.noise = _median(np.abs(centres - boxes).mean(axis=0)) / 2 + 0.3
        """About how far noise alone would put a sample from its kind."""
        boxes = boxes.reshape(-1, height, width)

        sizes = [self._shape, self._grid]
        while len(sizes) <= surface.LEVELS:
            sizes.append(grid_shape(sizes[-1], 2))
        tallest, widest = (max(size[axis] for size in sizes[1:]) for axis in (0, 1))
        levels = np.zeros((picture.channels, height, surface.padded(width)), np.float32)
        planes = np.zeros((EVEN + picture.channels, *levels.shape[1:]), np.float32)
        pyramid = np.zeros((surface.LEVELS, surface.PLANES, tallest, surface.padded(widest)), np.float32)
        wide = np.zeros((tallest, surface.padded(max(width, widest))), np.float32)
        self._samples = Samples(levels, planes, per, np.array(sizes), pyramid, wide)
        self._planes = planes[:, :, :width]
        levels[:, :, :width], self._planes[BRIGHTNESS] = boxes, boxes.mean(axis=0)
        self._planes[VALID] = True if picture.opaque is None else picture.opaque[rows][:, columns]
        if not self._planes[VALID].any():
            self._planes[VALID] = True
        self._valid = np.flatnonzero(planes[VALID])
        self._mean = float(planes[BRIGHTNESS].take(self._valid).mean())

    def is_smooth(self) -> bool:
        """Whether most samples lie close to the line through their neighbours, unlike a photo's."""
        brightness = self._planes[BRIGHTNESS]
        bends = np.abs(np.diff(brightness if brightness.shape[1] > len(brightness) else brightness.T, 2))
        return bends.size > 0 and _median(bends) < 3 * self.noise

    def learn(self, start: str, kinds: int, random: np.random.Generator) -> FieldFit:
        """The field and the kinds together. The start "plain" has no field."""
        nodes = self._start(start, self._mean, lit=start == "slope")
        settling.even_out(self._samples, nodes)
        even = self._samples.planes[EVEN:].reshape(len(self._samples.levels), -1)
        points = even.take(self._valid[:: len(self._valid) // _CLUSTERED | 1], axis=1)
        return self._settle(
            KnownScene(
                cluster(points, len(points) * (2 * self.noise) ** 2, kinds, 3, random)[0], start, False
            ),
            self._mean,
            nodes,
            True,
        )

    def refit(self, scene: KnownScene, level: float) -> FieldFit:
        return self._settle(scene, level, self._start(scene.start, level, scene.lit), False)

    def ground(self) -> np.ndarray:
        """The surface through all the samples, for a picture with nothing on its ground."""
        planes, pyramid = self._samples.planes, self._samples.pyramid
        nodes = np.zeros((2, *pyramid.shape[2:]), np.float32)
        for _ in range(4):
            settling.even_out(self._samples, nodes)
            nodes[0] += self._smoothed(planes[BRIGHTNESS] - planes[GROUND])
        return nodes[0, : self._grid[0], : self._grid[1]]

    def _smoothed(self, values: np.ndarray) -> np.ndarray:
        _, planes, per, sizes, pyramid, wide = self._samples
        planes[surface.SUM], planes[surface.WEIGHT] = values * planes[VALID], planes[VALID]
        surface.smooth(planes, per, sizes, 0, pyramid, wide)
        return pyramid[0, surface.SURFACE]

    def _start(self, start: str, level: float, lit: bool) -> np.ndarray:
        nodes = np.ones((2, *self._samples.pyramid.shape[2:]), np.float32)
        nodes[0] = self._smoothed(self._samples.planes[BRIGHTNESS]) if start == "local" else self._mean
        if start == "slope":
            nodes[0] = (self._mean - self.black) * self._light_of_slopes + self.black
        if lit:
            nodes[1] = (nodes[0] - self.black) / (level - self.black)
        return nodes

    @functools.cached_property
    def _light_of_slopes(self) -> np.ndarray:
        logs, nodes = np.log(self._planes[BRIGHTNESS] - self.black + 4), self._samples.pyramid.shape[2:]
        return np.exp(light_of_slopes(logs, self._planes[VALID] > 0, self._samples.per, nodes).clip(-3, 3))

    def _settle(self, scene: KnownScene, level: float, nodes: np.ndarray, learns: bool) -> FieldFit:
        kinds, finest = len(scene.contrasts), np.array(_FINEST[scene.start])
        if kinds > 2 and scene.start != "plain":
            finest = np.maximum(finest, _FINEST_FOR_MANY)
        guess = Guess(nodes, np.array(scene.contrasts, float), np.zeros((kinds, 3)))
        lit = settling.settle(
            self._samples, guess, finest, learns, scene.lit, float(level), float(self.black)
        )
        grounds, lights = nodes[:, : self._grid[0], : self._grid[1]]

        gaps = np.sqrt(np.square(guess.contrasts[:, None] - guess.contrasts).mean(axis=2))
        nearest, (counts, misses, even_misses) = np.sort(gaps, axis=1)[:, 1] + 1e-6, guess.tallies.T
        miss, doubt = misses.sum() / counts.sum(), float((even_misses / nearest).sum() / counts.sum())
        reach = max(float(np.ptp(grounds)) / nearest[0], float(np.ptp(lights)))
        found = KnownScene(guess.contrasts, scene.start, lit)
        return FieldFit(found, level, grounds, lights, miss, doubt, reach)

    def steps(self, last: FieldFit) -> float:
        """The share of the last fit's slopes that are steps in the picture: likelier class edges than light.

        Light slopes from sample to sample as its field does, but beside a step the picture is flat.
        """
        planes, contrasts, lacking, total = self._planes, last.scene.contrasts, 0.0, 1e-6
        fields = (
            planes[GROUND]
            + planes[LIGHT] * contrasts.mean(axis=1, dtype=np.float32)[planes[KIND].astype(np.intp)]
        )
        for brightness, field, kind in (
            (planes[BRIGHTNESS], fields, planes[KIND]),
            (planes[BRIGHTNESS].T, fields.T, planes[KIND].T),
        ):
            slopes = (field[1:] - field[:-1]) * ((kind[1:] == kind[:-1]) & (kind[1:] >= 0))
            most = np.abs(slopes) + 3 * self.noise
            lacking += float(
                ((slopes - brightness[1:] + brightness[:-1]).clip(-most, most) * np.sign(slopes)).sum()
            )
            total += float(np.abs(slopes).sum())
        return lacking / total


def _median(values: np.ndarray) -> float:
    return float(np.partition(values, values.size // 2, axis=None)[values.size // 2])
