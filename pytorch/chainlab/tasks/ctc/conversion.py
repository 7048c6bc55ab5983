"""Converts a CTC bundle's checkpoint to ONNX."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch
from onnx import ModelProto
from torch import nn

from chainlab.bundle.manifest import BUNDLED_NETWORK
from chainlab.models.spectra import Spectra
from chainlab.models.tracing import Example, random_tensor, trace
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import save_model
from chainlab.recognition.ctc.engine import SPECTRA
from chainlab.tasks.ctc.description import CtcDescription

_TRIED_SHAPES = ((2, 24), (1, 1), (3, 47), (1, 201))


def convert_network(bundle: Path) -> dict[str, Any]:
    description, network = CtcDescription.load(bundle / BUNDLED_NETWORK)
    if not description.encoder_dim:
        save_model(spectra_graph(description.spectra()), bundle / SPECTRA)
    save_model(network_graph(description, network), bundle / NETWORK)
    return {"network": asdict(description.outputs(network))}


def spectra_graph(spectra: Spectra) -> ModelProto:
    """From `samples` and their `lengths` to `features` and their `counts`."""
    examples = (_example("samples", n, frames * spectra.hop) for n, frames in _TRIED_SHAPES)
    return trace(spectra, [*examples], ["features", "counts"])


def network_graph(description: CtcDescription, network: nn.Module) -> ModelProto:
    """From `features` and their `counts` to `output` and its `frames`."""
    dim = description.encoder_dim or description.spectra().dim
    examples = (_example("features", *shape, dim, lengths="counts") for shape in _TRIED_SHAPES)
    return trace(network, [*examples], ["output", "frames"])


def _example(name: str, *shape: int, lengths: str = "lengths") -> Example:
    return {name: random_tensor(*shape) / 10, lengths: shape[1] // torch.arange(1, shape[0] + 1)}
