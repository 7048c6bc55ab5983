"""A Numba value of several floats, one per sequence, that lives in vector registers.

LLVM will not vectorise the denominator's indirect loops by itself. These operations are generic
LLVM vector instructions, which it lowers to whatever the machine has: AVX, NEON or plain scalars.
A plain number beside such a value stands for the same number in every lane.

Values are kept in contiguous arrays of rows, and row n is at LANES·n, whatever its width. In a
float32 array, a row is any LANES neighbours. No bounds are checked.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
"""A row is one cache line, and the rows of a production graph's states fit in the L2 cache."""

_INT32 = ir.IntType(32)

_Typed = tuple[Any, Callable[..., Any]]
"""What a Numba intrinsic returns: its signature, and the function that emits its code."""


def row_type(width: int) -> np.dtype[np.void]:
    """A kernel is compiled once for each width, as the arrays' types differ."""
    return np.dtype([("lanes", np.float32, (width,))])


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"Lanes{width}")

    @classmethod
    def of(cls, array: Any) -> "_Lanes":
        return cls(LANES if array.dtype == types.float32 else array.dtype.size // 4)

    @property
    def vector(self) -> Any:
        return ir.VectorType(ir.FloatType(), self.width)


register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.vector))


@intrinsic
def width_of(_: Any, array: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.intp, _Lanes.of(array).width)

    return types.intp(array), emit


@intrinsic
def zeros(_: Any, array: Any) -> _Typed:
    """As many as a row of `array` has."""
    lanes = _Lanes.of(array)
    return lanes(array), lambda *_: lanes.vector(None)


@intrinsic
def load(_: Any, array: Any, at: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments), align=4)

    return _Lanes.of(array)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, value: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, value, arguments[2], _Lanes.of(array))
        builder.store(vector, _address(context, builder, array, *arguments[:2]), align=4)

    return types.none(array, types.intp, value), emit


@intrinsic
def clamped_exp(_: Any, value: Any, limit: Any) -> _Typed:
    """exp(clamp(value, −limit, limit)), to float32's precision for limits below 87; keeps NaN."""
    floats, integers = value.vector, ir.VectorType(_INT32, value.width)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        x, high = arguments[0], _as_vector(context, builder, limit, arguments[1], value)
        low = builder.fneg(high)
        x = builder.select(builder.fcmp_ordered(">", x, high), high, x)
        x = builder.select(builder.fcmp_ordered("<", x, low), low, x)

        def multiply_add(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=["contract"]), c, flags=["contract"])

        # exp(x) = 2ⁿ·exp(r) with r = x − n·ln 2. Adding 1.5·2²³ rounds n into the low bits, 127
        # makes it a float's exponent, and ln 2 is split so that its head multiplies n exactly.
        rounder, ln2_head = floats(1.5 * 2**23 + 127), 355 / 512
        shifted = multiply_add(x, floats(1 / math.log(2)), rounder)
        n = builder.fsub(shifted, rounder)
        r = multiply_add(n, floats(-ln2_head), x)
        r = multiply_add(n, floats(ln2_head - math.log(2)), r)
        series = floats(1 / math.factorial(6))
        for power in reversed(range(6)):
            series = multiply_add(series, r, floats(1 / math.factorial(power)))
        exponent = builder.shl(builder.bitcast(shifted, integers), integers(23))
        return builder.fmul(series, builder.bitcast(exponent, floats))

    return value(value, limit), emit


@intrinsic
def maximum(_: Any, left: Any, right: Any) -> _Typed:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return left(left, left), emit


@intrinsic
def exchanged(_: Any, value: Any, bit: Any) -> _Typed | None:
    """Lane n takes the value of lane n xor `bit`, which must be a literal."""
    if not isinstance(bit, types.IntegerLiteral):
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        order = _order([lane ^ bit.literal_value for lane in range(value.width)])
        return builder.shuffle_vector(arguments[0], arguments[0], order)

    return value(value, bit), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> _Typed:
    """Start bringing a line into the L2 cache. Harmless at any address."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = builder.bitcast(_address(context, builder, array, *arguments), cgutils.voidptr_t)
        hints = [_INT32(hint) for hint in (0, 2, 1)]  # read, L2, data
        kind = ir.FunctionType(ir.VoidType(), [address.type, *(hint.type for hint in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, *hints])

    return types.none(array, types.intp), emit


@intrinsic
def into_lanes(_: Any, array: Any, starts: Any, shift: Any, rows: Any, at: Any) -> _Typed:
    """Fill a square of rows from `at` on: lane n of row i becomes array[starts[n] + shift + i]."""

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

    return types.none(array, starts, types.intp, rows, types.intp, _Lanes.of(rows)), emit


def _square_addresses(
    context: Any, builder: Any, kinds: Any, arguments: Any
) -> tuple[list[Any], list[Any]]:
    array, starts, shift, rows, at = arguments[:5]
    table = context.make_array(kinds[1])(context, builder, starts).data
    lanes, runs, square = _Lanes.of(kinds[3]), [], []
    for i in range(lanes.width):
        start = builder.add(builder.load(cgutils.gep(builder, table, i)), shift)
        run = _address(context, builder, kinds[0], array, start)
        runs.append(builder.bitcast(run, lanes.vector.as_pointer()))
        row = builder.add(at, at.type(i * LANES))
        square.append(_address(context, builder, kinds[3], rows, row))
    return runs, square


def _transposed(builder: Any, square: list[Any]) -> list[Any]:
    # Each round exchanges one bit of the row number with the same bit of the lane number.
    width = len(square)
    for bit in (bit for bit in (8, 4, 2, 1) if bit < width):
        upper = [lane - bit + width if lane & bit else lane for lane in range(width)]
        lower = [lane + bit for lane in upper]
        for row in (row for row in range(width) if not row & bit):
            pair = square[row], square[row + bit]
            square[row] = builder.shuffle_vector(*pair, _order(upper))
            square[row + bit] = builder.shuffle_vector(*pair, _order(lower))
    return square


def _order(lanes: list[int]) -> Any:
    return ir.VectorType(_INT32, len(lanes))(lanes)


def _address(context: Any, builder: Any, kind: Any, array: Any, at: Any) -> Any:
    lanes = _Lanes.of(kind)
    unit = ir.IntType(32 * lanes.width // LANES)
    data = builder.bitcast(
        context.make_array(kind)(context, builder, array).data, unit.as_pointer()
    )
    return builder.bitcast(cgutils.gep(builder, data, at), lanes.vector.as_pointer())


def _as_vector(context: Any, builder: Any, kind: Any, value: Any, lanes: _Lanes) -> Any:
    if kind == lanes:
        return value
    number = context.cast(builder, value, kind, types.float32)
    single = builder.insert_element(lanes.vector(None), number, _INT32(0))
    return builder.shuffle_vector(single, single, _order([0] * lanes.width))


def _define_operator(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    def result(left: Any, right: Any) -> _Lanes | None:
        return next((each for each in (left, right) if isinstance(each, _Lanes)), None)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = zip(signature.args, arguments, strict=True)
        vectors = (_as_vector(context, builder, *each, signature.return_type) for each in operands)
        return getattr(builder, instruction)(*vectors, flags=["contract"])

    for python_operator in operators:
        type_callable(python_operator)(lambda _: result)
        for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
            lower_builtin(python_operator, *kinds)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv)
