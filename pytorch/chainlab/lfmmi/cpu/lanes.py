"""A Numba value of 16 floats, one per sequence, that lives in vector registers.

LLVM will not vectorise the denominator's indirect loops by itself. These operations are generic
LLVM vector instructions, which it lowers to whatever the machine has: AVX, NEON or plain scalars.
An array of rows is any contiguous float32 array, seen as consecutive runs of 16.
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
def load(_: Any, rows: Any, row: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, rows, *arguments), align=4)

    return _lanes(rows, types.intp), emit


@intrinsic
def store(_: Any, rows: Any, row: Any, value: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, rows, *arguments[:2]), align=4)

    return types.none(rows, types.intp, _lanes), emit


@intrinsic
def splat(_: Any, number: Any) -> _Typed:
    """The same number in every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        single = builder.insert_element(_FLOATS(None), arguments[0], _INTEGERS.element(0))
        return builder.shuffle_vector(single, single, _INTEGERS(None))

    return _lanes(types.float32), emit


@intrinsic
def clamped_exp(_: Any, value: Any, limit: Any) -> _Typed:
    """exp(clamp(value, −limit, limit)), to float32's precision if the limit is below 87."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, high = arguments
        low = builder.fneg(high)
        x = builder.select(builder.fcmp_ordered("<", x, high), x, high)
        x = builder.select(builder.fcmp_ordered(">", x, low), x, low)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        # exp(x) = 2ⁿ·exp(r) with r = x − n·ln 2. Adding 1.5·2²³ rounds n into the low bits, and
        # ln 2 is split so that its first part multiplies n exactly.
        rounder, ln2_head = _FLOATS(1.5 * 2**23), 355 / 512
        shifted = multiply_add(x, _FLOATS(1 / math.log(2)), rounder)
        n = builder.fsub(shifted, rounder)
        r = multiply_add(n, _FLOATS(-ln2_head), x)
        r = multiply_add(n, _FLOATS(ln2_head - math.log(2)), r)
        series = _FLOATS(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = multiply_add(series, r, _FLOATS(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS(23))
        return builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)

    return _lanes(_lanes, _lanes), emit


@intrinsic
def transpose(
    _: Any, source: Any, first: Any, step: Any, target: Any, target_first: Any, target_step: Any
) -> _Typed:
    """Copy a square of 16 rows, `step` apart, to 16 rows of `target`, mirrored in its diagonal."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        def addresses(kind: Any, rows: Any, first: Any, step: Any) -> list[Any]:
            numbers = [builder.add(first, builder.mul(step, step.type(i))) for i in range(LANES)]
            return [_address(context, builder, kind, rows, number) for number in numbers]

        square = [builder.load(row, align=4) for row in addresses(source, *arguments[:3])]
        # Each round exchanges one bit of the row number with the same bit of the lane number.
        for bit in (8, 4, 2, 1):
            upper = [lane - bit + LANES if lane & bit else lane for lane in range(LANES)]
            lower = [lane + bit for lane in upper]
            for row in (row for row in range(LANES) if not row & bit):
                pair = square[row], square[row + bit]
                square[row] = builder.shuffle_vector(*pair, _INTEGERS(upper))
                square[row + bit] = builder.shuffle_vector(*pair, _INTEGERS(lower))
        for value, address in zip(square, addresses(target, *arguments[3:]), strict=True):
            builder.store(value, address, align=4)

    return types.none(source, types.intp, types.intp, target, types.intp, types.intp), emit


def _address(context: Any, builder: Any, kind: Any, rows: Any, row: Any) -> Any:
    if kind.dtype != types.float32:
        raise TypeError(f"rows must be float32, not {kind.dtype}")
    data = context.make_array(kind)(context, builder, rows).data
    return cgutils.gep(builder, builder.bitcast(data, _FLOATS.as_pointer()), row)


def _define_operator(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    def infer(_: Any) -> Callable[[Any, Any], Any]:
        return lambda left, right: _lanes if left == right == _lanes else None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    for python_operator in operators:
        type_callable(python_operator)(infer)
        lower_builtin(python_operator, _lanes, _lanes)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
