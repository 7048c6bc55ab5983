"""Which back end serves an output. Each is imported only when it is first used."""

import torch
from torch import Tensor

from chainlab.lfmmi.backend import Backend
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.reference import TorchBackend

BACKEND_NAMES = ("auto", "numba", "torch")


def choose_backend(requested: str, output: Tensor) -> str:
    if requested != "auto":
        return requested
    return "numba" if output.is_cpu and output.dtype == torch.float32 else "torch"


def create_backend(name: str, graph: DenominatorGraph, leak: float) -> Backend:
    if name == "numba":
        from chainlab.lfmmi.cpu.backend import NumbaBackend

        return NumbaBackend(graph, leak)
    return TorchBackend(graph, leak)
