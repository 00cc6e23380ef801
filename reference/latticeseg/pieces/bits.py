"""Sixty-four pixels as the bits of one word, the first pixel lowest."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types

from latticeseg.jit.compiler import inlined

WORD = 64
ONE = np.uint64(1)

intrinsic: Any = extending.intrinsic
"""Its type stubs keep the first argument, which callers do not pass."""


@intrinsic
def _compare(typing: Any, flat: Any, first: Any, second: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(flat)(context, builder, arguments[0]).data
        vector = ir.VectorType(context.get_data_type(flat.dtype), WORD)
        one, other = (
            builder.load(builder.bitcast(builder.gep(data, [at]), vector.as_pointer()), align=1, typ=vector)
            for at in arguments[1:]
        )
        return builder.bitcast(builder.icmp_unsigned("!=", one, other), ir.IntType(WORD))

    return types.uint64(flat, types.intp, types.intp), build


@intrinsic
def ones(typing: Any, word: Any) -> Any:
    """How many bits are set."""
    return types.intp(types.uint64), lambda context, builder, signature, words: builder.ctpop(words[0])


@intrinsic
def lowest(typing: Any, word: Any) -> Any:
    """The place of the lowest set bit."""
    return types.intp(types.uint64), lambda context, builder, signature, words: builder.cttz(
        words[0], ir.IntType(1)(1)
    )


@inlined
def differing(flat: np.ndarray, first: int, second: int) -> np.uint64:
    """Where the values from `first` on differ from those from `second` on. Outside the array, all do."""
    if min(first, second) >= 0 and max(first, second) + WORD <= len(flat):
        return _compare(flat, first, second)
    word = np.uint64(0)
    for bit in range(WORD):
        inside = min(first, second) + bit >= 0 and max(first, second) + bit < len(flat)
        if not inside or flat[first + bit] != flat[second + bit]:
            word |= ONE << np.uint64(bit)
    return word
