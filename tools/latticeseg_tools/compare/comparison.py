"""One image through both engines."""

import dataclasses
import itertools
import zlib

import numpy as np

from latticeseg.lattice.model import ClassModel
from latticeseg.methods.result import Result
from latticeseg.params import Params
from latticeseg.segmentation import Plan, run
from latticeseg_tools.compare.agreement import Agreement
from latticeseg_tools.compare.causes import Rung, ladder
from latticeseg_tools.compare.objects import ObjectChanges, object_changes
from latticeseg_tools.compare.samples import Sample, class_names
from latticeseg_tools.compare.signals import Ranges
from latticeseg_tools.compare.truth import Scores
from latticeseg_tools.compare.view import View, make_view


class Film:
    """The classes at the start and after each iteration, kept compressed. The last outlasts the run."""

    def __init__(self, shape: tuple[int, int]) -> None:
        self.shape = shape
        self.frames: list[bytes] = []

    def add(self, labels: np.ndarray) -> None:
        self.frames.append(zlib.compress(labels.astype(np.uint8).tobytes(), 1))

    def at(self, iteration: int) -> np.ndarray:
        frame = self.frames[min(iteration, len(self.frames) - 1)]
        return np.frombuffer(zlib.decompress(frame), np.uint8).reshape(self.shape)


@dataclasses.dataclass(frozen=True)
class Comparison:
    """The figures of one image. Iteration 0 is the start, so `differing` is one longer than the energies."""

    name: str
    width: int
    height: int
    shaded: bool
    agreement: Agreement
    objects: ObjectChanges
    truth: Scores | None
    float_energy: list[float]
    fixed_energy: list[float]
    differing: list[int]
    parting_iteration: int | None
    signals: Ranges
    causes: dict[str, Rung]


def compare(sample: Sample, params: Params, model: ClassModel | None) -> tuple[Comparison, View]:
    plan = sample.plan(params, model)
    height, width = plan.picture.shape
    truth, signals = sample.truth(plan), Ranges()
    floating, float_film = _filmed(plan, "float")
    fixed, fixed_film = _filmed(plan, "fixed", signals)

    iterations = range(max(floating.iterations, fixed.iterations) + 1)
    differing = [int(np.count_nonzero(float_film.at(n) != fixed_film.at(n))) for n in iterations]
    comparison = Comparison(
        name=str(sample.path),
        width=width,
        height=height,
        shaded=floating.shading is not None,
        agreement=Agreement.of(floating.labels, fixed.labels, class_names(plan)),
        objects=object_changes(floating.labels, fixed.labels),
        truth=truth.scores(floating.labels, fixed.labels) if truth else None,
        float_energy=floating.energies,
        fixed_energy=fixed.energies,
        differing=differing,
        parting_iteration=next(itertools.compress(iterations, differing), None),
        signals=signals.in_hardware(plan.params),
        causes=ladder(plan, floating.labels, fixed.labels, truth),
    )
    view = make_view(
        plan,
        lambda n: (float_film.at(n), fixed_film.at(n)),
        iterations[-1],
        (floating.labels, fixed.labels),
    )
    return comparison, view


def _filmed(plan: Plan, engine: str, signals: Ranges | None = None) -> tuple[Result, Film]:
    film = Film(plan.picture.shape)
    return run(plan, engine, watch=film.add, probe=None if signals is None else signals.probe), film
