"""Cutting one image along strokes: its classes are learnt from them, and then from a first, small cut."""

import dataclasses
import math

import numpy as np

from latticeseg.classes.samples import spread
from latticeseg.evidence.geodesic import remoteness
from latticeseg.evidence.given import Given, units_a_nat
from latticeseg.evidence.guide import Guide
from latticeseg.evidence.marks import Marks
from latticeseg.evidence.resampling import add_enlarged
from latticeseg.floating.lattice import FloatLattice
from latticeseg.floating.planes import price_colours
from latticeseg.lattice.colours import Colours
from latticeseg.lattice.evidence import BARRED, Evidence
from latticeseg.methods.levels import COARSE_ITERATIONS
from latticeseg.params import Spec
from latticeseg.picture.picture import Picture
from latticeseg.teaching.mixtures import fit_colours

_SMALL_PIXELS = 16_000
_SAMPLES = 1024
_COLOURS = 5
_ROUNDS = 2
_REMOTE_NATS = 3
"""What it costs a class to lie at another's strokes, and far from its own."""


def cut(picture: Picture, marks: Marks, spec: Spec) -> tuple[Colours, Given]:
    """The classes' colours, and the evidence of the whole picture."""
    random, guide, unit = np.random.default_rng(spec.seed), Guide.of(picture), units_a_nat(spec)
    cell = 2 ** max(round(math.log(math.prod(picture.shape) / _SMALL_PIXELS, 4)), 0)
    seeds, classes = marks.seeds(cell), np.arange(spec.neurons)
    remote = remoteness(seeds, guide.shrunk(cell)) * (_REMOTE_NATS * unit)
    if spec.reject:
        remote = np.concatenate([remote, remote.min(axis=0, keepdims=True)])

    def sampled(source: Picture, places: np.ndarray, count: int) -> np.ndarray:
        return source.levels.reshape(-1, source.channels)[places[spread(len(places), count, random)]].T

    def given(
        source: Picture, colours: Colours, held: Marks, its_guide: Guide, weight: int, side: int
    ) -> Given:
        costs = price_colours(source, colours, spec, weight * unit)
        add_enlarged(costs, np.minimum(remote * weight + 0.5, BARRED).astype(np.uint8), (side, side))
        held.hold(costs)
        return Given(Evidence(costs), its_guide, classes, held)

    marked = [sampled(picture, marks.places[marks.owners == k], _SAMPLES) for k in range(marks.classes)]
    colours = fit_colours(marked, picture.variance_floor, _ROUNDS, _COLOURS)
    small = dataclasses.replace(picture, levels=np.ascontiguousarray(picture.levels[::cell, ::cell]))
    first = given(small, colours, Marks.of_seeds(seeds), guide.shrunk(cell), min(cell, 4), 1)
    lattice = FloatLattice(first.evidence.blank, spec, first.evidence)
    lattice.relax(COARSE_ITERATIONS, first.start(lattice))
    labels = first.finished(lattice.labels, spec).reshape(-1)
    shown = True if picture.opaque is None else picture.opaque[::cell, ::cell].reshape(-1)
    found = [
        np.hstack([own[:, ::4], sampled(small, np.flatnonzero((labels == k) & shown), _SAMPLES)])
        for k, own in enumerate(marked)
    ]
    colours = fit_colours(found, picture.variance_floor, _ROUNDS, _COLOURS)
    return colours, given(picture, colours, marks, guide, 1, cell)
