"""The figures of a whole comparison: each image's, and their totals."""

import dataclasses
import functools
import itertools
import operator
from collections.abc import Iterable, Sequence
from typing import Any

from latticeseg._support import progress
from latticeseg._support.executors import parallel_map
from latticeseg.lattice.model import ClassModel
from latticeseg.params import Params
from latticeseg_tools.compare.agreement import Agreement, Tally
from latticeseg_tools.compare.causes import CAUSES, Rung
from latticeseg_tools.compare.comparison import Comparison, compare
from latticeseg_tools.compare.samples import Sample
from latticeseg_tools.compare.signals import Ranges
from latticeseg_tools.compare.view import View

MAX_VIEWS = 12
_VIEW_BYTES = 24 * 2**20


@dataclasses.dataclass(frozen=True)
class Totals:
    """Sums over all pixels of all images."""

    agreement: Agreement
    signals: Ranges
    causes: dict[str, Rung]

    @classmethod
    def of(cls, images: Sequence[Comparison]) -> "Totals":
        each = [image.agreement for image in images]
        by_class = itertools.zip_longest(*(agreement.classes for agreement in each), fillvalue=Tally())
        agreement = Agreement(
            _total(agreement.overall for agreement in each),
            _total(agreement.boundary for agreement in each),
            _total(agreement.interior for agreement in each),
            [_total(tallies) for tallies in by_class],
        )
        signals = Ranges()
        for image in images:
            for name, seen in image.signals.items():
                signals.include(name, seen)
        return cls(
            agreement, signals, {name: _total(image.causes[name] for image in images) for name in CAUSES}
        )


def _total(parts: Iterable[Any]) -> Any:
    return functools.reduce(operator.add, parts)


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
    return images, views
