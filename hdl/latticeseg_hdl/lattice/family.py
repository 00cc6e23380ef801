"""A site's votes, from the sums over its parents and children, as in the fixed engine."""

import functools
import operator
from collections.abc import Sequence

from amaranth import Value

from latticeseg.fixed.family import WEIGHT_FRACTION
from latticeseg_hdl.lib.pipeline import Pipeline, Timed

VOTES_DELAY = 3


def votes(pipeline: Pipeline, sums: Sequence[Timed], weights: Sequence[float]) -> Timed:
    """The sums, weighted, in the unit of activations. A half rounds to even."""
    factors = [round(weight * 2**WEIGHT_FRACTION) for weight in weights]
    spare = min(_trailing_zeros(functools.reduce(operator.or_, factors)), WEIGHT_FRACTION)
    fraction = WEIGHT_FRACTION - spare

    def weighted(factor: int, value: Value) -> Value:
        zeros = _trailing_zeros(factor)
        return (value if factor.bit_count() == 1 else value * (factor >> zeros)).shift_left(zeros - spare)

    def rounded(exact: Value) -> Value:
        return (exact + (2 ** (fraction - 1) - 1) + exact[fraction : fraction + 1])[fraction:]

    products = (
        pipeline.step("weighted", functools.partial(weighted, factor), each)
        for factor, each in zip(factors, sums, strict=True)
    )
    exact = pipeline.total("exact", products)
    return pipeline.step("votes", rounded, exact) if fraction else exact


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1
