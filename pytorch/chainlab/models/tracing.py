"""Converts any torch module to ONNX by tracing it, and checks the result."""

import logging
import warnings
from collections.abc import Mapping, Sequence

import torch
from onnx import ModelProto
from torch import Tensor, nn

from chainlab.errors import ChainlabError
from chainlab.networks.agreement import check_agreement, random_inputs
from chainlab.networks.builder import OPSET
from chainlab.networks.session import Network
from chainlab.networks.storage import saved_temporarily

Example = Mapping[str, Tensor]
"""A module's arguments, by the names that the graph gives its inputs."""


def random_tensor(*shape: int) -> Tensor:
    return torch.from_numpy(random_inputs(*shape))


def trace(
    module: nn.Module, examples: Sequence[Example], outputs: Sequence[str], *, fixed: bool = False
) -> ModelProto:
    """Trace the first example, and check all. A ChainlabError says why there is no graph.

    Unless the sizes are `fixed`, each input may have any number of sequences, and the first any
    length. No axis may then have a length of 1 while tracing, or torch takes that to be fixed.
    """
    first = examples[0]
    axes = ({0: "batch", 1: "time"}, *({0: "batch"} for _ in range(len(first) - 1)))
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                module.eval(),
                tuple(first.values()),
                input_names=list(first),
                output_names=outputs,
                dynamic_shapes=None if fixed else axes,
                opset_version=OPSET,
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ChainlabError(f"torch cannot export this network to ONNX: {reason}") from None
    assert program is not None
    model: ModelProto = program.model_proto
    for node in model.graph.node:
        node.ClearField("metadata_props")  # they have the paths and the lines of the source
    with saved_temporarily(model) as path:
        _check(Network(path), module, examples, fixed)
    return model


@torch.no_grad()
def _check(network: Network, module: nn.Module, examples: Sequence[Example], fixed: bool) -> None:
    if not fixed and any(isinstance(size, int) for size in next(iter(network.inputs.values()))[:2]):
        raise ChainlabError(
            "the network fixes its input's size, so nothing was exported; "
            "in its forward method, write x.shape[0] for len(x), and take no int() of a size"
        )
    for example in examples:
        expected = module(*example.values())
        found, *_ = network(**{name: each.numpy() for name, each in example.items()}).values()
        first = expected if isinstance(expected, Tensor) else expected[0]
        check_agreement("onnxruntime", found, first.numpy())
