"""A Numba value of 16 floats, one per sequence, that lives in vector registers.

LLVM will not vectorise the denominator's indirect loops by itself. These operations are generic
LLVM vector instructions, which it lowers to whatever the machine has: AVX, NEON or plain scalars.
They address any contiguous float32 array as if it were flat, and check no bounds.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
"""A row is one cache line, and the rows of a production graph's states fit in the L2 cache."""

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)

_Typed = tuple[Any, Callable[..., Any]]
"""What a Numba intrinsic returns: its signature, and the function that emits its code."""


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_lanes = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@intrinsic
def load(_: Any, array: Any, at: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _lanes(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.none(array, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, number: Any) -> _Typed:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(_FLOATS(None), arguments[0], _INTEGERS.element(0))
        return builder.shuffle_vector(single, single, _INTEGERS(None))

    return _lanes(types.float32), emit


@intrinsic
def clamped_exp(_: Any, value: Any, limit: Any) -> _Typed:
    """exp(clamp(value, −limit, limit)), to float32's precision for limits below 87; keeps NaN."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, high = arguments
        low = builder.fneg(high)
        x = builder.select(builder.fcmp_ordered(">", x, high), high, x)
        x = builder.select(builder.fcmp_ordered("<", x, low), low, x)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        # exp(x) = 2ⁿ·exp(r) with r = x − n·ln 2. Adding 1.5·2²³ rounds n into the low bits, 127
        # makes it a float's exponent, and ln 2 is split so that its head multiplies n exactly.
        rounder, ln2_head = _FLOATS(1.5 * 2**23 + 127), 355 / 512
        shifted = multiply_add(x, _FLOATS(1 / math.log(2)), rounder)
        n = builder.fsub(shifted, rounder)
        r = multiply_add(n, _FLOATS(-ln2_head), x)
        r = multiply_add(n, _FLOATS(ln2_head - math.log(2)), r)
        series = _FLOATS(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = multiply_add(series, r, _FLOATS(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23))
        return builder.fmul(series, builder.bitcast(exponent, _FLOATS))

    return _lanes(_lanes, _lanes), emit


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def exchanged(_: Any, value: Any, bit: Any) -> _Typed | None:
    """Lane n takes the value of lane n xor `bit`, which must be a literal."""
    if not isinstance(bit, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = _INTEGERS([lane ^ bit.literal_value for lane in range(LANES)])
        return builder.shuffle_vector(arguments[0], arguments[0], order)

    return _lanes(_lanes, bit), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> _Typed:
    """Start bringing a line into the L2 cache. Harmless at any address."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        hints = [_INTEGERS.element(hint) for hint in (0, 2, 1)]  # read, L2, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.none(array, types.intp), emit


@intrinsic
def into_lanes(_: Any, array: Any, starts: Any, shift: Any, rows: Any, at: Any) -> _Typed:
    """Fill 16 rows: lane n of row i, at `at` + 16·i, becomes array[starts[n] + shift + i]."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        runs, square = _square_addresses(context, builder, signature.args, arguments)
        values = _transposed(builder, [builder.load(run, align=4) for run in runs])
        for value, row in zip(values, square, strict=True):
            builder.store(value, row, align=4)

    return types.none(array, starts, types.intp, rows, types.intp), emit


@intrinsic
def out_of_lanes(
    _: Any, array: Any, starts: Any, shift: Any, rows: Any, at: Any, scale: Any
) -> _Typed:
    """The reverse of `into_lanes`, times `scale`. Of lanes with the same start, the first wins."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        runs, square = _square_addresses(context, builder, signature.args, arguments)
        scaled = [builder.fmul(builder.load(row, align=4), arguments[5]) for row in square]
        for value, run in reversed(list(zip(_transposed(builder, scaled), runs, strict=True))):
            builder.store(value, run, align=4)

    return types.none(array, starts, types.intp, rows, types.intp, _lanes), emit


def _square_addresses(
    context: Any, builder: Any, kinds: Any, arguments: Any
) -> tuple[list[Any], list[Any]]:
    array, starts, shift, rows, at = arguments[:5]
    table = context.make_array(kinds[1])(context, builder, starts).data
    runs, square = [], []
    for i in range(LANES):
        start = builder.add(builder.load(cgutils.gep(builder, table, i)), shift)
        runs.append(_address(context, builder, kinds[0], array, start))
        row = builder.add(at, at.type(i * LANES))
        square.append(_address(context, builder, kinds[3], rows, row))
    return runs, square


def _transposed(builder: Any, square: list[Any]) -> list[Any]:
    # Each round exchanges one bit of the row number with the same bit of the lane number.
    for bit in (8, 4, 2, 1):
        upper = [lane - bit + LANES if lane & bit else lane for lane in range(LANES)]
        lower = [lane + bit for lane in upper]
        for row in (row for row in range(LANES) if not row & bit):
            pair = square[row], square[row + bit]
            square[row] = builder.shuffle_vector(*pair, _INTEGERS(upper))
            square[row + bit] = builder.shuffle_vector(*pair, _INTEGERS(lower))
    return square


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    if kind.dtype != types.float32:
        raise TypeError(f"lanes hold float32, not {kind.dtype}")
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(cgutils.gep(builder, data, at), _FLOATS.as_pointer())


def _define_operator(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    def infer(_: Any) -> Callable[[Any, Any], Any]:
        return lambda left, right: _lanes if left == right == _lanes else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    for python_operator in operators:
        type_callable(python_operator)(infer)
        lower_builtin(python_operator, _lanes, _lanes)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
