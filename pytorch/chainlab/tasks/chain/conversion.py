"""Converts a chain bundle's checkpoint to ONNX."""

import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from onnx import ModelProto
from torch import Tensor, nn

from chainlab.acoustics.network import CHUNK_OUTPUT_FRAMES, NetworkShape
from chainlab.errors import ChainlabError
from chainlab.models.calling import run_network
from chainlab.models.registry import contexts
from chainlab.models.streaming import can_stream, streaming_graph
from chainlab.models.tracing import random_tensor, trace
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import save_model
from chainlab.tasks.chain.acoustic_model import AcousticModel


def convert_network(bundle: Path, trust_code: bool) -> dict[str, Any]:
    model = AcousticModel(bundle, torch.device("cpu"), trust_code)
    spec, delay, entries = model.spec, None, {}
    if can_stream(model.network):
        graph, delay = streaming_graph(model.network, spec)
        save_model(graph, bundle / NETWORK)
    else:
        try:
            save_model(_graph_of_one_chunk(model), bundle / NETWORK)
        except ChainlabError as error:
            cost = "So this model needs torch and --trust-code to run."
            print(f"warning: {str(error).rstrip('.')}. {cost}", file=sys.stderr)
            entries["precision"] = "torch"
    sizes = (spec.feat_dim, spec.ivector_dim, spec.num_pdfs, model.subsampling)
    shape = NetworkShape(*sizes, *contexts(model.network), model.cmvn_options, delay)
    return {**entries, "network": asdict(shape)}


def _graph_of_one_chunk(model: AcousticModel) -> ModelProto:
    """With one fixed size, almost any code can be traced."""
    frames = sum(contexts(model.network)) + CHUNK_OUTPUT_FRAMES * model.subsampling
    example = {"features": random_tensor(1, frames, model.spec.feat_dim)}
    if model.spec.ivector_dim:
        example["ivectors"] = random_tensor(1, model.spec.ivector_dim)
    other = {name: -3 * each for name, each in example.items()}
    return trace(_ChainOutput(model.network), [example, other], ["output"], fixed=True)


class _ChainOutput(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, features: Tensor, ivectors: Tensor | None = None) -> Tensor:
        return run_network(self.network, features, ivectors)[0]
