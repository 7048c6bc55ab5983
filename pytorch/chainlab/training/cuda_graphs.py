"""Work that a GPU repeats at each step, recorded once as a CUDA graph and then replayed.

A TDNN-F's step is a thousand small kernels, which take Python longer to launch than the GPU to run.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, NamedTuple, TypeVar
from weakref import WeakSet

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.func import functional_call

T = TypeVar("T")

_PLAIN_RUNS = 2  # libraries choose their kernels in these, which they cannot do while recorded
_MAX_SHAPES = 16
# Recordings hold their memory apart from the rest. A larger step keeps the GPU busy anyway.
_MAX_SHARE_OF_MEMORY = 0.3
# They share their memory, so each replay's results must be used before other work is replayed.
_recorded = WeakSet[torch.cuda.CUDAGraph]()


class Replayed(Generic[T]):
    """For work with no gradient. On a GPU, its result lasts only until the next replay."""

    def __init__(self) -> None:
        self._addresses: list[int] = []
        self._runs = 0
        self._recording: tuple[torch.cuda.CUDAGraph, T] | None = None

    def __call__(self, work: Callable[[], T], tensors: Sequence[Tensor]) -> T:
        """`work` must always do the same, and read nothing that changes but `tensors`."""
        if not (tensors and tensors[0].is_cuda):
            return work()
        if (addresses := list(map(Tensor.data_ptr, tensors))) != self._addresses:
            self._addresses, self._runs, self._recording = addresses, 0, None
        self._runs += 1
        if not self._recording:
            if self._runs <= _PLAIN_RUNS or not _has_room():
                return work()
            self._recording = _record(work)
        graph, result = self._recording
        graph.replay()
        return result


class ReplayedNetwork:
    """A network in training. Each call's backward pass must come before the next call."""

    def __init__(self, network: nn.Module) -> None:
        """What its forward pass does may depend on nothing but the shapes of its inputs."""
        self._network = network
        self._runs = Counter[tuple[torch.Size, ...]]()
        self._passes: dict[tuple[torch.Size, ...], _Passes] = {}

    def __call__(self, *inputs: Tensor) -> Any:
        shapes = tuple(each.shape for each in inputs)
        self._runs[shapes] += 1
        if shapes not in self._passes:
            if (
                self._runs[shapes] <= _PLAIN_RUNS
                or len(self._passes) >= _MAX_SHAPES
                or not _has_room()
            ):
                return self._network(*inputs)
            self._passes[shapes] = self._record_passes(inputs)
        passes = self._passes[shapes]
        _copy(inputs, passes.inputs)
        return _Replay.apply(passes, *passes.weights)

    def _record_passes(self, given: Sequence[Tensor]) -> "_Passes":
        inputs = tuple(each.clone() for each in given)
        weights = {name: x for name, x in self._network.named_parameters() if x.requires_grad}
        # The weights' own places in autograd belong to another stream, which a recording bars.
        aliases = {name: each.detach().requires_grad_() for name, each in weights.items()}
        forward, outputs = _record(lambda: functional_call(self._network, aliases, inputs))
        incoming = [torch.empty_like(each) for each in outputs]
        with torch.autocast("cuda", enabled=False):
            backward, gradients = _record(
                lambda: torch.autograd.grad(outputs, [*aliases.values()], incoming)
            )
        outputs = [each.detach() for each in outputs]
        return _Passes([*weights.values()], inputs, forward, outputs, incoming, backward, gradients)


class _Passes(NamedTuple):
    weights: Sequence[Tensor]
    inputs: Sequence[Tensor]
    forward: torch.cuda.CUDAGraph
    outputs: Sequence[Tensor]
    incoming: Sequence[Tensor]
    backward: torch.cuda.CUDAGraph
    gradients: Sequence[Tensor]


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, passes: _Passes, *weights: Tensor) -> tuple[Tensor, ...]:
        context.passes = passes
        passes.forward.replay()
        return tuple(each.detach() for each in passes.outputs)

    @staticmethod
    @once_differentiable
    def backward(context: Any, *incoming: Tensor) -> tuple[Tensor | None, ...]:
        _copy(incoming, context.passes.incoming)
        context.passes.backward.replay()
        return None, *context.passes.gradients


def _record(work: Callable[[], T]) -> tuple[torch.cuda.CUDAGraph, T]:
    """Nothing is run. The result is where each replay will leave its own."""
    graph, pool = torch.cuda.CUDAGraph(), next((each.pool() for each in _recorded), None)
    # The loader's and NCCL's threads go on using the GPU meanwhile.
    with torch.cuda.graph(graph, pool, capture_error_mode="thread_local"):
        result = work()
    _recorded.add(graph)
    return graph, result


def _copy(sources: Iterable[Tensor], targets: Iterable[Tensor]) -> None:
    for source, target in zip(sources, targets, strict=True):
        target.copy_(source)


def _has_room() -> bool:
    total: int = torch.cuda.get_device_properties(torch.cuda.current_device()).total_memory
    return torch.cuda.max_memory_allocated() < _MAX_SHARE_OF_MEMORY * total
