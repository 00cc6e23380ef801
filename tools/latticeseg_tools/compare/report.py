"""The figures of a whole comparison: each image's, and their totals."""

import dataclasses
import functools
from collections.abc import Sequence

from latticeseg._support import progress
from latticeseg._support.executors import parallel_map
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg.segmentation import run
from latticeseg_tools.compare.agreement import Agreement
from latticeseg_tools.compare.causes import Rung
from latticeseg_tools.compare.comparison import Comparison, compare
from latticeseg_tools.compare.objects import ObjectChanges
from latticeseg_tools.compare.samples import Sample
from latticeseg_tools.compare.signals import Ranges
from latticeseg_tools.compare.sums import total
from latticeseg_tools.compare.truth import Overlaps, Scores, best_pairs
from latticeseg_tools.compare.view import View

MAX_VIEWS = 12
_VIEW_BYTES = 24 * 2**20


@dataclasses.dataclass(frozen=True)
class Totals:
    """Sums over all pixels of all images."""

    agreement: Agreement
    objects: ObjectChanges
    truth: Scores | None
    signals: Ranges
    causes: dict[str, Rung]

    @classmethod
    def of(cls, images: Sequence[Comparison]) -> "Totals":
        signals = Ranges()
        for image in images:
            for name, seen in image.signals.items():
                signals.include(name, seen)
        return cls(
            total(image.agreement for image in images),
            total(image.objects for image in images),
            images[0].truth and total(image.truth for image in images),
            signals,
            {name: total(image.causes[name] for image in images) for name in images[0].causes},
        )


def paired_alike(
    samples: Sequence[Sample], params: Params, model: ClassModel, scheduler: str | None, jobs: int | None
) -> list[Sample]:
    """A given model's labels mean the same in every image, so they are paired with the truth's once."""
    each = parallel_map(functools.partial(_overlaps, params=params, model=model), samples, scheduler, jobs)
    pairs = best_pairs(total(progress.track(each, "pairing", len(samples), "image")), bool(params.reject))
    return [dataclasses.replace(sample, pairs=pairs) for sample in samples]


def _overlaps(sample: Sample, params: Params, model: ClassModel) -> Overlaps:
    plan = sample.plan(params, model)
    truth = sample.truth(plan)
    assert truth is not None
    return truth.overlaps(run(plan).labels)


def compare_all(
    samples: Sequence[Sample],
    params: Params,
    model: ClassModel | None,
    scheduler: str | None,
    jobs: int | None,
) -> tuple[list[Comparison], dict[int, View]]:
    """Every image's figures, and by index the pictures of those that agree least, the worst first."""
    images: list[Comparison] = []
    views: dict[int, View] = {}
    results = parallel_map(functools.partial(compare, params=params, model=model), samples, scheduler, jobs)
    for index, (image, view) in enumerate(progress.track(results, "comparing", len(samples), "image")):
        images.append(image)
        views[index] = view
        views = {n: views[n] for n in sorted(views, key=lambda n: images[n].agreement.overall.agreement or 0)}
        while len(views) > MAX_VIEWS or (
            len(views) > 1 and sum(v.size for v in views.values()) > _VIEW_BYTES
        ):
            views.popitem()
    if not any(image.shaded for image in images):
        for image in images:
            del image.causes["shading"]
    return images, views
