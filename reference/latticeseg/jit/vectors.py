"""Sixteen float32 lanes as one Numba value. LLVM maps them to whatever registers the processor has.

Arithmetic and comparisons take vectors or numbers. Nothing is fused or reordered, so every processor gives
the same bits. Indices are flat, into C-ordered arrays of float32 or, converted on the way, uint8.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

LANES = 16
Vector = Any
Mask = Any

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _VectorType(types.Type):
    pass


class _MaskType(types.Type):
    pass


_VECTOR, _MASK = _VectorType("float32x16"), _MaskType("boolx16")
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))
register_model(_MaskType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLAGS))


def _shuffle(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, LANES)(list(order)))


def _repeat(builder: Any, scalar: Any) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, LANES)(None), scalar, _INT(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _convert(context: Any, builder: Any, value: Any, given: types.Type, kind: Any) -> Any:
    if kind is types.Array:
        return context.make_array(given)(context, builder, value)
    if kind is _VECTOR and given != _VECTOR:
        return _repeat(builder, context.cast(builder, value, given, types.float32))
    return context.cast(builder, value, given, kind)


def _lowering(emit: Callable[..., Any], kinds: tuple[Any, ...]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Unrolling the loops over a few classes gains nothing, and takes long to compile.
        builder.function.attributes.add("optsize")
        arguments = zip(values, signature.args, kinds, strict=True)
        result = emit(builder, *(_convert(context, builder, *argument) for argument in arguments))
        return context.get_dummy_value() if signature.return_type == types.none else result

    return lower


def _declare(name: Any, result: types.Type, fits: Callable[[tuple[types.Type, ...]], bool]) -> None:
    class Typing(AbstractTemplate):
        key = name

        def generic(self, given: tuple[types.Type, ...], _: Any) -> Any:
            return signature(result, *map(types.unliteral, given)) if fits(given) else None

    infer_global(name, types.Function(Typing))


def _primitive(result: types.Type, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable in kernels, without its first argument."""

    def define(emit: Callable[..., Any]) -> Any:
        _declare(emit, result, lambda given: len(given) == len(kinds))
        lower_builtin(emit, *[types.Any] * len(kinds))(_lowering(emit, kinds))
        return emit

    return define


def _operator(names: tuple[Any, ...], result: types.Type, kind: types.Type, emit: Callable[..., Any]) -> None:
    for name in names:
        _declare(name, result, lambda given: kind in given)
        for given in (kind, kind), (kind, types.Number), (types.Number, kind):
            lower_builtin(name, *given)(_lowering(emit, (kind, kind)))


def _comparison(symbol: str) -> Callable[..., Any]:
    return lambda builder, left, right: builder.fcmp_ordered(symbol, left, right)


_operator((operator.add, operator.iadd), _VECTOR, _VECTOR, ir.IRBuilder.fadd)
_operator((operator.sub, operator.isub), _VECTOR, _VECTOR, ir.IRBuilder.fsub)
_operator((operator.mul, operator.imul), _VECTOR, _VECTOR, ir.IRBuilder.fmul)
_operator((operator.truediv, operator.itruediv), _VECTOR, _VECTOR, ir.IRBuilder.fdiv)
_operator((operator.and_, operator.iand), _MASK, _MASK, ir.IRBuilder.and_)
_operator((operator.or_, operator.ior), _MASK, _MASK, ir.IRBuilder.or_)
_operator((operator.lt,), _MASK, _VECTOR, _comparison("<"))
_operator((operator.gt,), _MASK, _VECTOR, _comparison(">"))
_operator((operator.eq,), _MASK, _VECTOR, _comparison("=="))
_operator((operator.ne,), _MASK, _VECTOR, _comparison("!="))


def _address(builder: Any, array: Any, index: Any) -> Any:
    lanes = ir.VectorType(array.data.type.pointee, LANES)
    return builder.bitcast(builder.gep(array.data, [index]), lanes.as_pointer())


def _to_floats(builder: Any, raw: Any) -> Any:
    return raw if raw.type == _FLOATS else builder.uitofp(raw, _FLOATS)


def _from_floats(builder: Any, vector: Any, address: Any) -> Any:
    if address.type.pointee == _FLOATS:
        return vector
    return builder.trunc(builder.fptosi(vector, ir.VectorType(_INT, LANES)), address.type.pointee)


def _first(builder: Any, count: Any) -> Any:
    return builder.icmp_signed(
        "<", ir.VectorType(_INT, LANES)(list(range(LANES))), _repeat(builder, builder.trunc(count, _INT))
    )


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _masked(builder: Any, action: str, address: Any, result: Any, arguments: list[Any]) -> Any:
    element = "f32" if address.type.pointee == _FLOATS else "i8"
    return _call(builder, f"llvm.masked.{action}.v{LANES}{element}.p0", result, arguments)


@_primitive(_VECTOR, _VECTOR)
def splat(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return number


@_primitive(_VECTOR, types.Array, types.intp)
def load(builder: Any, array: Any, index: Any) -> Any:
    """All lanes must lie inside the array."""
    return _to_floats(builder, builder.load(_address(builder, array, index), align=1))


@_primitive(types.none, types.Array, types.intp, _VECTOR)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    """All lanes must lie inside the array."""
    address = _address(builder, array, index)
    builder.store(_from_floats(builder, vector, address), address, align=1)


@_primitive(_VECTOR, types.Array, types.intp)
def load_padded(builder: Any, array: Any, index: Any) -> Any:
    """Lanes past the array's end are zero."""
    address, left = _address(builder, array, index), builder.sub(array.nitems, index)
    lanes = address.type.pointee
    raw = cgutils.alloca_once(builder, lanes)
    with builder.if_else(builder.icmp_signed(">=", left, left.type(LANES)), likely=True) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=1), raw)
        with part:
            arguments = [address, _INT(1), _first(builder, left), lanes(None)]
            builder.store(_masked(builder, "load", address, lanes, arguments), raw)
    return _to_floats(builder, builder.load(raw))


@_primitive(types.none, types.Array, types.intp, _VECTOR, types.intp)
def store_first(builder: Any, array: Any, index: Any, vector: Any, count: Any) -> None:
    """Only the first `count` lanes."""
    address = _address(builder, array, index)
    raw = _from_floats(builder, vector, address)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(LANES)), likely=True) as (whole, part):
        with whole:
            builder.store(raw, address, align=1)
        with part:
            _masked(builder, "store", address, ir.VoidType(), [raw, address, _INT(1), _first(builder, count)])


@_primitive(types.none, types.Array, types.intp)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Ask for an element that will be read soon. Any index is safe."""
    arguments = [builder.gep(array.data, [index]), _INT(0), _INT(3), _INT(1)]
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments)


@_primitive(_MASK, types.intp)
def first_lanes(builder: Any, count: Any) -> Any:
    """The mask of the first `count` lanes."""
    return _first(builder, count)


@_primitive(_VECTOR, _MASK, _VECTOR, _VECTOR)
def where(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return builder.select(mask, chosen, other)


@_primitive(_VECTOR, _VECTOR, _VECTOR)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", left, right), left, right)


@_primitive(_VECTOR, _VECTOR, _VECTOR)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", left, right), left, right)


@_primitive(types.intp, _MASK)
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, the first lane lowest."""
    return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), cgutils.intp_t)


@_primitive(types.float64, _VECTOR)
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, pairwise."""
    for half in 8, 4, 2, 1:
        vector = builder.fadd(vector, _shuffle(builder, vector, vector, (i ^ half for i in range(LANES))))
    return builder.fpext(builder.extract_element(vector, _INT(0)), ir.DoubleType())


@_primitive(types.UniTuple(_VECTOR, 3), _VECTOR, _VECTOR, _VECTOR)
def deinterleave(builder: Any, first: Any, second: Any, third: Any) -> Any:
    """The three channels of 16 pixels."""
    channels = []
    for channel in range(3):
        order = range(channel, 3 * LANES, 3)
        early = _shuffle(builder, first, second, (i % (2 * LANES) for i in order))
        merged = (lane if i < 2 * LANES else i - LANES for lane, i in enumerate(order))
        channels.append(_shuffle(builder, early, third, merged))
    return cgutils.pack_array(builder, channels)


@_primitive(types.intp, types.intp)
def lowest_bit(builder: Any, word: Any) -> Any:
    """The place of the lowest set bit."""
    return builder.cttz(word, cgutils.true_bit)


@_primitive(types.intp, types.Array, types.intp)
def claim(builder: Any, counter: Any, amount: Any) -> Any:
    """Add to a one-element intp array that threads share, and return what it held."""
    return builder.atomic_rmw("add", counter.data, amount, "monotonic")


@_primitive(_VECTOR, _VECTOR)
def root(builder: Any, vector: Any) -> Any:
    return _call(builder, f"llvm.sqrt.v{LANES}f32", _FLOATS, [vector])
