"""Vectors as Numba values: a block of 16 float32, or a run of 64 float32 or unsigned bytes.

LLVM maps them to whatever registers the processor has. Arithmetic and comparisons take vectors of one kind,
or numbers. Nothing is fused or reordered unasked, so every processor gives the same bits. Indices are flat,
into C-ordered arrays of float32 or, converted on the way, uint8. An int8 array is room for runs of bytes.
"""

import functools
import operator
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AbstractTemplate, infer_global, signature
from numba.extending import lower_builtin, models, register_model

LANES, RUN = 16, 64
Vector = Any
Mask = Any

_INT, _BYTE, _FLOAT = ir.IntType(32), ir.IntType(8), ir.FloatType()


class _Lanes(types.Type):
    def __init__(self, element: Any, count: int) -> None:
        super().__init__(f"{element}x{count}")
        self.lanes = ir.VectorType(element, count)


class _VectorType(_Lanes):
    pass


class _MaskType(_Lanes):
    pass


for _kind in _VectorType, _MaskType:
    register_model(_kind)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.lanes))
_VECTOR, _RUN, _BYTES = _VectorType(_FLOAT, LANES), _VectorType(_FLOAT, RUN), _VectorType(_BYTE, RUN)
_MASK, _RUN_MASK = _MaskType(ir.IntType(1), LANES), _MaskType(ir.IntType(1), RUN)


def _alike(given: tuple[types.Type, ...]) -> types.Type:
    """The kind of the vectors among some arguments or, if there are only numbers, floats to suit the mask."""
    floats = _RUN if _RUN_MASK in given else _VECTOR
    return next((kind for kind in given if isinstance(kind, _VectorType)), floats)


def _flags(given: tuple[types.Type, ...]) -> types.Type:
    return _MASK if _alike(given) == _VECTOR else _RUN_MASK


def _held(given: tuple[Any, ...]) -> types.Type:
    return _BYTES if given[0].dtype == types.int8 else _VECTOR


def _settled(kind: Any, given: tuple[types.Type, ...]) -> Any:
    return kind(given) if isinstance(kind, FunctionType) else kind


def _shuffle(builder: Any, first: Any, second: Any, order: Iterable[int]) -> Any:
    order = list(order)
    return builder.shuffle_vector(first, second, ir.VectorType(_INT, len(order))(order))


def _repeat(builder: Any, scalar: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(scalar.type, count)(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, count)(None))


def _convert(context: Any, builder: Any, value: Any, given: types.Type, kind: Any) -> Any:
    if kind is types.Array:
        return context.make_array(given)(context, builder, value)
    if isinstance(kind, _VectorType) and not isinstance(given, _VectorType):
        number = context.cast(builder, value, given, types.uint8 if kind == _BYTES else types.float32)
        return _repeat(builder, number, kind.lanes.count)
    return context.cast(builder, value, given, kind)


def _lowering(emit: Callable[..., Any], kinds: tuple[Any, ...]) -> Callable[..., Any]:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # Unrolling the loops over a few classes gains nothing, and takes long to compile.
        builder.function.attributes.add("optsize")
        wanted = (_settled(kind, signature.args) for kind in kinds)
        arguments = zip(values, signature.args, wanted, strict=True)
        result = emit(builder, *(_convert(context, builder, *argument) for argument in arguments))
        return context.get_dummy_value() if signature.return_type == types.none else result

    return lower


def _declare(name: Any, result: Any, fits: Callable[[tuple[types.Type, ...]], bool]) -> None:
    class Typing(AbstractTemplate):
        key = name

        def generic(self, given: tuple[types.Type, ...], _: Any) -> Any:
            return signature(_settled(result, given), *map(types.unliteral, given)) if fits(given) else None

    infer_global(name, types.Function(Typing))


def _primitive(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make `emit(builder, *values)` callable in kernels, without its first argument.

    `result` and each of `kinds` is a type, or a function that picks one from those of the arguments.
    """

    def define(emit: Callable[..., Any]) -> Any:
        _declare(emit, result, lambda given: len(given) == len(kinds))
        lower_builtin(emit, *[types.Any] * len(kinds))(_lowering(emit, kinds))
        return emit

    return define


def _operator(names: tuple[Any, ...], result: Any, family: type, emit: Callable[..., Any]) -> None:
    kind = _alike if family is _VectorType else _flags
    for name in names:
        _declare(name, result, lambda given: any(isinstance(each, family) for each in given))
        for given in (family, family), (family, types.Number), (types.Number, family):
            lower_builtin(name, *given)(_lowering(emit, (kind, kind)))


def _arithmetic(of_floats: Any, of_bytes: Any) -> Callable[..., Any]:
    return lambda builder, left, right: (of_bytes if _is_bytes(left) else of_floats)(builder, left, right)


def _is_bytes(vector: Any) -> bool:
    return vector.type.element == _BYTE


def _compare(symbol: str, builder: Any, left: Any, right: Any) -> Any:
    return (builder.icmp_unsigned if _is_bytes(left) else builder.fcmp_ordered)(symbol, left, right)


_BUILD = ir.IRBuilder
_operator((operator.add, operator.iadd), _alike, _VectorType, _arithmetic(_BUILD.fadd, _BUILD.add))
_operator((operator.sub, operator.isub), _alike, _VectorType, _arithmetic(_BUILD.fsub, _BUILD.sub))
_operator((operator.mul, operator.imul), _alike, _VectorType, _arithmetic(_BUILD.fmul, _BUILD.mul))
_operator((operator.truediv, operator.itruediv), _alike, _VectorType, _BUILD.fdiv)
_operator((operator.and_, operator.iand), _flags, _MaskType, _BUILD.and_)
_operator((operator.or_, operator.ior), _flags, _MaskType, _BUILD.or_)
for _name, _symbol in (operator.lt, "<"), (operator.gt, ">"), (operator.eq, "=="), (operator.ne, "!="):
    _operator((_name,), _flags, _VectorType, functools.partial(_compare, _symbol))


def _address(builder: Any, array: Any, index: Any, count: int) -> Any:
    lanes = ir.VectorType(array.data.type.pointee, count)
    return builder.bitcast(builder.gep(array.data, [index]), lanes.as_pointer())


def _to_floats(builder: Any, raw: Any) -> Any:
    return builder.uitofp(raw, ir.VectorType(_FLOAT, raw.type.count)) if _is_bytes(raw) else raw


def _to_integers(builder: Any, vector: Any) -> Any:
    return builder.fptosi(vector, ir.VectorType(_INT, vector.type.count))


def _stored(builder: Any, vector: Any, lanes: Any) -> Any:
    return vector if vector.type == lanes else builder.trunc(_to_integers(builder, vector), lanes)


def _first(builder: Any, count: Any, lanes: int) -> Any:
    places = ir.VectorType(_INT, lanes)(list(range(lanes)))
    return builder.icmp_signed("<", places, _repeat(builder, builder.trunc(count, _INT), lanes))


def _call(builder: Any, name: str, result: Any, arguments: list[Any]) -> Any:
    kind = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _masked(builder: Any, action: str, lanes: Any, result: Any, arguments: list[Any]) -> Any:
    element = "i8" if lanes.element == _BYTE else "f32"
    return _call(builder, f"llvm.masked.{action}.v{lanes.count}{element}.p0", result, arguments)


def _load(builder: Any, array: Any, index: Any, count: int) -> Any:
    return builder.load(_address(builder, array, index, count), align=1)


def _load_padded(builder: Any, array: Any, index: Any, count: int) -> Any:
    address, left = _address(builder, array, index, count), builder.sub(array.nitems, index)
    lanes = address.type.pointee
    raw = cgutils.alloca_once(builder, lanes)
    with builder.if_else(builder.icmp_signed(">=", left, left.type(count)), likely=True) as (whole, part):
        with whole:
            builder.store(builder.load(address, align=1), raw)
        with part:
            arguments = [address, _INT(1), _first(builder, left, count), lanes(None)]
            builder.store(_masked(builder, "load", lanes, lanes, arguments), raw)
    return builder.load(raw)


@_primitive(_VECTOR, _VECTOR)
def splat(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return number


@_primitive(_RUN, _RUN)
def splat_run(builder: Any, number: Any) -> Any:
    return number


@_primitive(_BYTES, _BYTES)
def splat_bytes(builder: Any, number: Any) -> Any:
    return number


@_primitive(_held, types.Array, types.intp)
def load(builder: Any, array: Any, index: Any) -> Any:
    """A block of floats or, from int8, a run of bytes. All lanes must lie inside the array."""
    if array._fe_type.dtype == types.int8:
        return _load(builder, array, index, RUN)
    return _to_floats(builder, _load(builder, array, index, LANES))


@_primitive(_RUN, types.Array, types.intp)
def load_run(builder: Any, array: Any, index: Any) -> Any:
    return _to_floats(builder, _load(builder, array, index, RUN))


@_primitive(types.none, types.Array, types.intp, _alike)
def store(builder: Any, array: Any, index: Any, vector: Any) -> None:
    """All lanes must lie inside the array."""
    address = _address(builder, array, index, vector.type.count)
    builder.store(_stored(builder, vector, address.type.pointee), address, align=1)


@_primitive(_VECTOR, types.Array, types.intp)
def load_padded(builder: Any, array: Any, index: Any) -> Any:
    """Lanes past the array's end are zero."""
    return _to_floats(builder, _load_padded(builder, array, index, LANES))


@_primitive(_BYTES, types.Array, types.intp)
def load_bytes(builder: Any, array: Any, index: Any) -> Any:
    """A run of uint8, padded likewise."""
    return _load_padded(builder, array, index, RUN)


@_primitive(types.none, types.Array, types.intp, _alike, types.intp)
def store_first(builder: Any, array: Any, index: Any, vector: Any, count: Any) -> None:
    """Only the first `count` lanes."""
    lanes = vector.type.count
    address = _address(builder, array, index, lanes)
    raw = _stored(builder, vector, address.type.pointee)
    with builder.if_else(builder.icmp_signed(">=", count, count.type(lanes)), likely=True) as (whole, part):
        with whole:
            builder.store(raw, address, align=1)
        with part:
            arguments = [raw, address, _INT(1), _first(builder, count, lanes)]
            _masked(builder, "store", raw.type, ir.VoidType(), arguments)


@_primitive(_RUN, _BYTES)
def to_floats(builder: Any, run: Any) -> Any:
    return _to_floats(builder, run)


@_primitive(_BYTES, _RUN)
def to_bytes(builder: Any, run: Any) -> Any:
    """Of floats from 0 to under 256, rounded down."""
    return _stored(builder, run, _BYTES.lanes)


@_primitive(_alike, _alike)
def fraction(builder: Any, vector: Any) -> Any:
    """What `to_bytes` drops."""
    return builder.fsub(vector, builder.sitofp(_to_integers(builder, vector), vector.type))


@_primitive(types.none, types.Array, types.intp)
def prefetch(builder: Any, array: Any, index: Any) -> None:
    """Ask for an element that will be read soon. Any index is safe."""
    arguments = [builder.gep(array.data, [index]), _INT(0), _INT(3), _INT(1)]
    _call(builder, "llvm.prefetch.p0", ir.VoidType(), arguments)


@_primitive(_MASK, types.intp)
def first_lanes(builder: Any, count: Any) -> Any:
    """The mask of the first `count` lanes."""
    return _first(builder, count, LANES)


@_primitive(_RUN_MASK, types.intp)
def first_of_run(builder: Any, count: Any) -> Any:
    return _first(builder, count, RUN)


@_primitive(_flags, _flags, _flags)
def unless(builder: Any, mask: Any, exception: Any) -> Any:
    return builder.and_(mask, builder.xor(exception, ir.Constant(exception.type, [1] * exception.type.count)))


@_primitive(_alike, _flags, _alike, _alike)
def where(builder: Any, mask: Any, chosen: Any, other: Any) -> Any:
    return builder.select(mask, chosen, other)


@_primitive(_alike, _alike, _alike)
def maximum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(_compare(">", builder, left, right), left, right)


@_primitive(_alike, _alike, _alike)
def minimum(builder: Any, left: Any, right: Any) -> Any:
    return builder.select(_compare("<", builder, left, right), left, right)


@_primitive(_alike, _alike, _alike, _alike)
def fused(builder: Any, left: Any, right: Any, addend: Any) -> Any:
    """`left * right + addend`, rounded once."""
    return _call(builder, f"llvm.fma.v{left.type.count}f32", left.type, [left, right, addend])


@_primitive(types.intp, _flags)
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, the first lane lowest."""
    return builder.zext(builder.bitcast(mask, ir.IntType(mask.type.count)), cgutils.intp_t)


@_primitive(types.intp, _flags)
def count_lanes(builder: Any, mask: Any) -> Any:
    return builder.ctpop(bits(builder, mask))


@_primitive(types.float64, _alike)
def total(builder: Any, vector: Any) -> Any:
    """The sum of the lanes, pairwise."""
    while half := vector.type.count // 2:
        low, high = (_shuffle(builder, vector, vector, range(first, first + half)) for first in (0, half))
        vector = builder.fadd(low, high)
    return builder.fpext(builder.extract_element(vector, _INT(0)), ir.DoubleType())


@_primitive(lambda given: types.UniTuple(given[0], 3), _alike, _alike, _alike)
def deinterleave(builder: Any, first: Any, second: Any, third: Any) -> Any:
    """The three channels of a vector's worth of pixels."""
    channels, lanes = [], first.type.count
    for channel in range(3):
        order = range(channel, 3 * lanes, 3)
        early = _shuffle(builder, first, second, (i % (2 * lanes) for i in order))
        merged = (lane if i < 2 * lanes else i - lanes for lane, i in enumerate(order))
        channels.append(_shuffle(builder, early, third, merged))
    return cgutils.pack_array(builder, channels)


@_primitive(_BYTES, _BYTES, _BYTES)
def evens(builder: Any, first: Any, second: Any) -> Any:
    """Every second lane of two runs, one after the other."""
    return _shuffle(builder, first, second, range(0, 2 * RUN, 2))


@_primitive(_BYTES, _BYTES, _BYTES)
def alternate(builder: Any, first: Any, second: Any) -> Any:
    """The first halves of two runs, a lane of each in turn."""
    return _shuffle(builder, first, second, (lane // 2 + lane % 2 * RUN for lane in range(RUN)))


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
    return _call(builder, f"llvm.sqrt.v{LANES}f32", vector.type, [vector])
