"""Which back end serves an output. Each is imported only when it is first used."""

from functools import partial

import torch
from torch import Tensor

from chainlab.lfmmi.backend import Backend
from chainlab.lfmmi.graph import DenominatorGraph
from chainlab.lfmmi.reference import TorchBackend
from chainlab.lfmmi.self_check import SelfCheckedBackend

BACKEND_NAMES = ("auto", "numba", "triton", "torch", "kaldi")

_KERNELS_BY_DEVICE = {"cpu": "numba", "cuda": "triton"}


def choose_backend(requested: str, output: Tensor) -> str:
    if requested != "auto":
        return requested
    if output.dtype == torch.float64:  # The kernels would round it to float32.
        return "torch"
    return _KERNELS_BY_DEVICE.get(output.device.type, "torch")


def create_backend(name: str, graph: DenominatorGraph, leak: float) -> Backend:
    if name == "triton":
        return SelfCheckedBackend(graph, leak, name, partial(unchecked_backend, name))
    return unchecked_backend(name, graph, leak)


def unchecked_backend(name: str, graph: DenominatorGraph, leak: float) -> Backend:
    if name == "numba":
        from chainlab.lfmmi.cpu.backend import NumbaBackend

        return NumbaBackend(graph, leak)
    if name == "kaldi":
        from chainlab.lfmmi.kaldi import KaldiBackend

        return KaldiBackend(graph, leak)
    if name == "triton":
        from chainlab.lfmmi.gpu.backend import TritonBackend

        return TritonBackend(graph, leak)
    return TorchBackend(graph, leak)
