"""How a comparison's figures are put into words, on the page and in the terminal."""

import math
from collections.abc import Mapping
from typing import Any

from latticeseg.params import Spec


def percent(share: float | None) -> str:
    """Never rounds to 0% or 100% what is not."""
    if share is None:
        return "–"
    if not 0 < share < 1:
        return f"{share:.0%}"
    return f"{share:.{max(2, -2 - math.floor(math.log10(min(share, 1 - share))))}%}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def parting(iteration: int | None) -> str:
    if iteration is None:
        return "never"
    return f"at iteration {iteration}" if iteration else "at the start"


def design(spec: Spec) -> str:
    run = "until it settles" if spec.converge else count(spec.stages, "stage")
    means = f"means with {count(spec.mean_fraction_bits, 'fraction bit')}"
    prices = f"a {spec.table_bits}-bit colour table" if spec.pricing == "colours" else means
    return (
        f"{spec.method}, {spec.classes} classes, {run}, {spec.activation_bits}-bit activations,"
        f" {spec.cost_bits}-bit costs, {prices}"
    )


def flags(options: Mapping[str, Any]) -> str:
    """Options as they are typed."""
    forms = {"True": "--{}", "False": "--no-{}"}
    return " ".join(
        forms.get(str(value), "--{} {}").format(name.replace("_", "-"), value)
        for name, value in options.items()
    )
