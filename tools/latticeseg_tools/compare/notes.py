"""What a reader must know before trusting a comparison's figures."""

from collections.abc import Iterator

from latticeseg.fixed.formats import Formats
from latticeseg.params import Spec
from latticeseg_tools.compare.report import Totals

_MOST_NAMED = 6


def notes(spec: Spec, refusal: str | None, totals: Totals) -> Iterator[str]:
    if refusal:
        yield f"No core can run this design, so these figures describe software alone: {refusal}."
    formats = Formats.of(spec)
    if (step := formats.delta / formats.one) != spec.delta:
        yield (
            f"With {spec.activation_bits}-bit activations the fixed engine steps by {step:g},"
            f" and float by {spec.delta:g} (--delta). That counts as quantisation here."
        )
    if totals.truth and len(trues := [each.label for each in totals.truth.classes]) not in (
        spec.classes,
        spec.neurons,
    ):
        named = ", ".join(map(str, trues[:_MOST_NAMED])) + ", …" * (len(trues) > _MOST_NAMED)
        remedy = "--classes, or --ignore-label" if len(trues) > spec.classes else "--classes"
        yield (
            f"The design has {spec.classes} classes and the truth has {len(trues):,} ({named})."
            f" What has no partner counts as wrong in both engines: see {remedy}."
        )
