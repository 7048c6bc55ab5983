"""Matrix products in int8, which a CPU computes about three times as fast as float32.

Each column of weights has its own scale. The other factor is scaled anew at each call.
"""

from collections import defaultdict

import numpy as np
from onnx import GraphProto, ModelProto, NodeProto, helper, numpy_helper

from chainlab.networks.builder import EXACT, RUNTIME_DOMAIN

_INT8_PRODUCT = "DynamicQuantizeMatMul"


def quantise(model: ModelProto) -> ModelProto:
    """Change `model` in place, and return it. A bias that follows a product joins it."""
    graph = model.graph
    constants = {each.name: each for each in graph.initializer}
    readers = defaultdict(list)
    for node in graph.node:
        for name in node.input:
            readers[name].append(node)
    absorbed = set()
    for node in graph.node:
        weight = constants.get(node.input[1]) if node.op_type == "MatMul" else None
        if weight is None or len(weight.dims) != 2 or node.doc_string == EXACT:
            continue
        values = numpy_helper.to_array(weight)
        scales = (np.abs(values).max(0) / 127).clip(min=np.finfo(np.float32).tiny)
        names = [f"{node.output[0]}_{part}" for part in ("int8", "scales")]
        arrays = (np.round(values / scales).astype(np.int8), scales)
        graph.initializer.extend(map(numpy_helper.from_array, arrays, names))
        inputs, outputs = [node.input[0], *names], node.output
        match readers[node.output[0]]:
            case [NodeProto(op_type="Add") as add] if (
                bias := constants.get(add.input[1])
            ) and bias.dims == weight.dims[1:]:
                inputs, outputs = [*inputs, "", bias.name], add.output
                absorbed.add(add.SerializeToString())
        node.CopyFrom(helper.make_node(_INT8_PRODUCT, inputs, outputs, domain=RUNTIME_DOMAIN))
    _set_nodes(graph, [node for node in graph.node if node.SerializeToString() not in absorbed])
    if all(each.domain != RUNTIME_DOMAIN for each in model.opset_import):
        model.opset_import.append(helper.make_opsetid(RUNTIME_DOMAIN, 1))
    return model


def dequantise(model: ModelProto) -> ModelProto:
    """Change `model` in place to products in float32, of the rounded weights, and return it."""
    graph, nodes = model.graph, []
    constants = {each.name: each for each in graph.initializer}
    for node in graph.node:
        if node.op_type != _INT8_PRODUCT:
            nodes.append(node)
            continue
        (factor, rounded, scales, *rest), (output,) = node.input, node.output
        values = numpy_helper.to_array(constants[rounded]) * numpy_helper.to_array(
            constants[scales]
        )
        weight, product = f"{output}_weight", f"{output}_product" if rest else output
        graph.initializer.append(numpy_helper.from_array(values, weight))
        nodes.append(helper.make_node("MatMul", [factor, weight], [product]))
        if rest:
            nodes.append(helper.make_node("Add", [product, rest[-1]], [output]))
    _set_nodes(graph, nodes)
    return model


def _set_nodes(graph: GraphProto, nodes: list[NodeProto]) -> None:
    """Also drop the constants that none of them reads."""
    graph.ClearField("node")
    graph.node.extend(nodes)
    read = {name for node in graph.node for name in _names_read(node)}
    for number in reversed(range(len(graph.initializer))):
        if graph.initializer[number].name not in read:
            del graph.initializer[number]


def _names_read(node: NodeProto) -> list[str]:
    """A loop or a branch may read its parent's constants."""
    inner = (each for attribute in node.attribute for each in attribute.g.node)
    return [*node.input, *(name for each in inner for name in _names_read(each))]
