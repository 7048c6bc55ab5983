"""Writes an ONNX graph as one writes NumPy code, straight from a network's weights.

That needs no torch and takes milliseconds, where tracing takes many seconds.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from onnx import GraphProto, ModelProto, helper, numpy_helper

OPSET, IR_VERSION = 20, 10
RUNTIME_DOMAIN = "com.microsoft"
"""Of the operators that only onnxruntime has."""
EXACT = "exact"
"""The doc string of a product that must not be quantised."""
_END = 2**62


@dataclass(frozen=True)
class Value:
    """A tensor in a graph. Arithmetic and slicing add nodes."""

    graph: "GraphBuilder"
    name: str

    def then(self, operator: str, *inputs: "Operand", **attributes: Any) -> "Value":
        return self.graph.add(operator, self, *inputs, **attributes)

    def __add__(self, other: "Operand") -> "Value":
        return self.then("Add", other)

    def __sub__(self, other: "Operand") -> "Value":
        return self.then("Sub", other)

    def __mul__(self, other: "Operand") -> "Value":
        return self.then("Mul", other)

    def __matmul__(self, other: "Operand") -> "Value":
        return self.then("MatMul", other)

    def __getitem__(self, index: slice | tuple[slice, ...]) -> "Value":
        slices = index if isinstance(index, tuple) else (index,)
        starts = [each.start or 0 for each in slices]
        ends = [_END if each.stop is None else each.stop for each in slices]
        steps = [each.step or 1 for each in slices]
        return self.then("Slice", starts, ends, range(len(slices)), steps)

    def linear(
        self, weight: ArrayLike, bias: ArrayLike | None = None, exact: bool = False
    ) -> "Value":
        """`weight` is [outputs, inputs], as torch has it."""
        product = self.then("MatMul", np.asarray(weight).T, doc_string=EXACT if exact else None)
        return product if bias is None else product + bias

    def layer_norm(self, scale: ArrayLike, shift: ArrayLike) -> "Value":
        return self.then("LayerNormalization", scale, shift)

    def reshape(self, *shape: int) -> "Value":
        """A size of 0 stays as it is."""
        return self.then("Reshape", shape)

    def transpose(self, *axes: int) -> "Value":
        return self.then("Transpose", perm=axes)

    def size(self, axis: int) -> "Value":
        """As a vector of one element."""
        return self.then("Shape", start=axis, end=axis + 1)


Operand = Value | ArrayLike | None


class GraphBuilder:
    def __init__(self) -> None:
        self._graph = GraphProto(name="network")

    def input(self, name: str, shape: Sequence[int | str], dtype: DTypeLike = np.float32) -> Value:
        self._graph.input.append(_declaration(name, shape, dtype))
        return Value(self, name)

    def output(
        self, name: str, value: Value, shape: Sequence[int | str], dtype: DTypeLike = np.float32
    ) -> None:
        self._graph.node.append(helper.make_node("Identity", [value.name], [name]))
        self._graph.output.append(_declaration(name, shape, dtype))

    def constant(self, values: ArrayLike) -> Value:
        """Floats of any width are stored as float32."""
        array = np.asarray(values)
        array = array.astype(np.float32, copy=False) if array.dtype.kind == "f" else array
        name = f"constant_{len(self._graph.initializer)}"
        self._graph.initializer.append(numpy_helper.from_array(array, name))
        return Value(self, name)

    def add(self, operator: str, *inputs: Operand, **attributes: Any) -> Value:
        return self.add_with_outputs(1, operator, *inputs, **attributes)[0]

    def add_with_outputs(
        self, count: int, operator: str, *inputs: Operand, **attributes: Any
    ) -> list[Value]:
        """An input of None is an optional one that is left out."""
        names = [
            "" if each is None else (each if isinstance(each, Value) else self.constant(each)).name
            for each in inputs
        ]
        outputs = [f"{operator}_{len(self._graph.node)}_{number}" for number in range(count)]
        self._graph.node.append(helper.make_node(operator, names, outputs, **attributes))
        return [Value(self, name) for name in outputs]

    def concatenate(self, values: Sequence[Value], axis: int) -> Value:
        return values[0] if len(values) == 1 else self.add("Concat", *values, axis=axis)

    def model(self) -> ModelProto:
        versions = [helper.make_opsetid("", OPSET), helper.make_opsetid(RUNTIME_DOMAIN, 1)]
        return helper.make_model(self._graph, opset_imports=versions, ir_version=IR_VERSION)


def _declaration(name: str, shape: Sequence[int | str], dtype: DTypeLike) -> Any:
    kind = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
    return helper.make_tensor_value_info(name, kind, shape)
