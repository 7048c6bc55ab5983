"""Lets a kernel ask for memory ahead of its use, which Numba has no function for."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

_READ, _KEEP_IN_EVERY_CACHE, _DATA = 0, 3, 1


@intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array[index]` into the cache. An index outside the array does no harm."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        data = context.make_array(array)(context, builder, values[0]).data
        item = builder.gep(data, [context.cast(builder, values[1], index, types.intp)])
        hints = [cgutils.int32_t(each) for each in (_READ, _KEEP_IN_EVERY_CACHE, _DATA)]
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *(x.type for x in hints)])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [builder.bitcast(item, cgutils.voidptr_t), *hints])

    return types.void(array, index), emit
