"""Small pieces of arithmetic that several blocks share."""

import functools
import operator
from collections.abc import Iterable, Sequence

from amaranth import Cat, Const, Mux, Value

from latticeseg_hdl.lib.pipeline import Pipeline, Timed

_GROUP = 4
"""Up to this many rivals are compared pair by pair; more play in groups."""


def saturate(value: Value, bits: int) -> Value:
    """`value`, or the largest number of `bits` bits."""
    return Mux(value[bits:].any(), 2**bits - 1, value[:bits])


def widen(value: Value, bits: int) -> Value:
    return Cat(value, Const(0, bits))[:bits]


def lookup(table: Sequence[int], index: Value) -> Value:
    """A table in logic, never in RAM."""
    columns = (
        Const(sum((entry >> bit & 1) << n for n, entry in enumerate(table)), len(table))
        for bit in range(max(table).bit_length())
    )
    return Cat(column.bit_select(index, 1) for column in columns)


def entry_of(table: Sequence[int], index: Value) -> Value:
    """`lookup`, in a table that may end before the index does."""
    return lookup([*table, *[0] * (2 ** len(index) - len(table))], index)


def square(value: Value) -> Value:
    """Narrow values are looked up, to spare a multiplier."""
    return lookup([n * n for n in range(2 ** len(value))], value) if len(value) <= 4 else value * value


def select(flags: Iterable[Value], values: Iterable[Value]) -> Value:
    """The value whose flag is set, or zero; at most one is."""
    return functools.reduce(
        operator.or_, (Mux(flag, value, 0) for flag, value in zip(flags, values, strict=True))
    )


def encode(one_hot: Value) -> Value:
    """The index of the bit that is set."""
    return select(one_hot, (Const(n, range(len(one_hot))) for n in range(len(one_hot))))


def largest(pipeline: Pipeline, keys: Sequence[Timed]) -> Timed:
    """A mask of the largest key, and of the lowest among equals."""
    if len(keys) <= _GROUP:
        pairs = [(a, b) for b in range(len(keys)) for a in range(b)]
        holds = pipeline.step("holds", lambda *key: Cat(key[a] >= key[b] for a, b in pairs), *keys)

        def unbeaten(held: Value, k: int) -> Value:
            return Cat(held[n] if a == k else ~held[n] for n, (a, b) in enumerate(pairs) if k in (a, b)).all()

        return pipeline.pause("wins", lambda held: Cat(unbeaten(held, k) for k in range(len(keys))), holds)

    groups = [keys[first : first + _GROUP] for first in range(0, len(keys), _GROUP)]
    heats = [largest(pipeline, group) for group in groups]
    final = largest(
        pipeline, [chosen(pipeline, heat, group) for heat, group in zip(heats, groups, strict=True)]
    )
    return pipeline.step(
        "wins",
        lambda won, *heat: Cat(Mux(flag, wins, 0) for flag, wins in zip(won, heat, strict=True)),
        final,
        *heats,
    )


def largest_delay(keys: int) -> int:
    return 2 if keys <= _GROUP else 6


def chosen(pipeline: Pipeline, wins: Timed, values: Sequence[Timed]) -> Timed:
    """The value that `wins` marks."""
    return pipeline.pause("chosen", lambda flags, *value: select(flags, value), wins, *values)


def division_step(remainder: Value, divisor: Value) -> tuple[Value, Value]:
    """One bit of a long division, and what then remains."""
    difference = remainder - divisor
    fits = ~difference[-1]
    return fits, Mux(fits, difference[: len(remainder)], remainder)


def divide(pipeline: Pipeline, dividend: Timed, divisor: Timed, bits: int) -> Timed:
    """The truncated quotient, which must fit in `bits` bits; it takes as many clocks."""

    def next_bit(bit: int, work: Value, divisor: Value) -> Value:
        # `work` is the remainder, with the quotient so far above it.
        end = bit + len(divisor) + 1
        fits, remainder = division_step(work[bit:end], divisor)
        return Cat(work[:bit], remainder[:-1], fits, work[end:])

    width = len(divisor.delayed[0])
    work = pipeline.wire("work", lambda value: widen(value, width + bits), dividend)
    for bit in reversed(range(bits)):
        work = pipeline.step("work", functools.partial(next_bit, bit), work, divisor)
    return pipeline.wire("quotient", lambda value: value[width:], work)
