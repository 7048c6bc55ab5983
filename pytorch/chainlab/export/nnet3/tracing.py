"""Runs a network once, and follows its input through the layers."""

import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from chainlab.errors import ChainlabError
from chainlab.export.nnet3.frames import (
    CHANNEL,
    SEQUENCE,
    TIME,
    Builder,
    Frames,
    Inexpressible,
    Part,
)
from chainlab.export.nnet3.rules import LAYERS, OPERATIONS, Rule
from chainlab.kaldi.nnet3 import Nnet3
from chainlab.models.calling import run_network
from chainlab.models.registry import contexts
from chainlab.tasks.chain.acoustic_model import AcousticModel

_OUTPUT_FRAMES = 5


@dataclass(frozen=True)
class _Refusal:
    """Shadows what nnet3 cannot compute. That matters only if the chain output needs it."""

    message: str


def translate(model: AcousticModel) -> Nnet3:
    spec, (left, right) = model.spec, contexts(model.network)
    inputs = {"ivector": spec.ivector_dim} if spec.ivector_dim else {}
    tracer = _Tracer(Builder(inputs | {"input": spec.feat_dim}))
    features = torch.zeros(2, left + _OUTPUT_FRAMES * model.subsampling + right, spec.feat_dim)
    ivectors = torch.zeros(2, spec.ivector_dim)
    whole = Frames((Part("input", spec.feat_dim),), SEQUENCE + TIME + CHANNEL, -left, 1)
    tracer.shadow(features, whole)
    tracer.shadow(ivectors, Frames((Part("ivector", spec.ivector_dim),), SEQUENCE + CHANNEL))
    with torch.no_grad(), ExitStack() as hooks:
        for name, layer in model.network.named_modules():
            hooks.enter_context(layer.register_forward_pre_hook(partial(tracer.enter, name)))
            hooks.enter_context(layer.register_forward_hook(tracer.leave))
        with tracer:
            output, _ = run_network(model.network, features, ivectors if spec.ivector_dim else None)
    result = tracer.shadow_of(output)
    if not isinstance(result, Frames):
        problem = result.message if isinstance(result, _Refusal) else "its output ignores its input"
        raise ChainlabError(f"nnet3 cannot express this network: {problem}. Try --format onnx.")
    network = tracer.builder.network
    network.output = result.at(0).descriptor
    return _without_unused(network)


class _Tracer(TorchFunctionMode):
    def __init__(self, builder: Builder) -> None:
        super().__init__()
        self.builder = builder
        # The tensors are kept, so that no id is used twice.
        self._shadows: dict[int, tuple[Tensor, Frames | _Refusal]] = {}
        self._open: list[tuple[str, nn.Module]] = []

    def shadow(self, result: Any, value: Frames | _Refusal) -> None:
        for tensor in _leaves(result):
            if isinstance(tensor, Tensor):
                self._shadows[id(tensor)] = (tensor, value)

    def shadow_of(self, argument: Any) -> Any:
        if type(argument) in (list, tuple):
            return type(argument)(map(self.shadow_of, argument))
        return self._shadows[id(argument)][1] if id(argument) in self._shadows else argument

    def enter(self, name: str, layer: nn.Module, arguments: Any) -> None:
        self._open.append((name, layer))

    def leave(self, layer: nn.Module, arguments: tuple[Any, ...], result: Any) -> None:
        if self._ruled_layers() == [layer]:
            self._follow(LAYERS[type(layer)], "", (*arguments, layer), {}, result)
        self._open.pop()

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = function(*args, **kwargs or {})
        is_property = function.__name__ == "__get__"
        name = (function.__self__ if is_property else function).__name__.strip("_")  # type: ignore[attr-defined]
        changed = args[0] if name == "setitem" else result
        if not self._ruled_layers() and any(isinstance(each, Tensor) for each in _leaves(changed)):
            self._follow(OPERATIONS.get(name), name, args, kwargs or {}, changed)
        return result

    def _ruled_layers(self) -> list[nn.Module]:
        return [layer for _, layer in self._open if type(layer) in LAYERS]

    def _follow(
        self, rule: Rule | None, operation: str, args: Any, kwargs: dict[str, Any], result: Any
    ) -> None:
        args, kwargs = self.shadow_of(args), {k: self.shadow_of(v) for k, v in kwargs.items()}
        given = list(_leaves([args, list(kwargs.values())]))
        if refusal := next((each for each in given if isinstance(each, _Refusal)), None):
            self.shadow(result, refusal)
        elif any(isinstance(each, Frames) for each in given):
            name, layer = self._open[-1]
            self.builder.layer = name if name[:1].isalpha() else f"network{name}"
            try:
                if rule is None:
                    raise Inexpressible(operation)
                self.shadow(result, rule(self.builder, *args, **kwargs))
            except (Inexpressible, TypeError) as error:  # the latter for arguments we do not know
                lacking = error if isinstance(error, Inexpressible) else f"such {operation}"
                place = f"the layer {name}" if name else "the forward method"
                message = f"it has no {lacking}, which {place} ({type(layer).__name__}) needs"
                self.shadow(result, _Refusal(message))


def _leaves(nested: Any) -> Iterator[Any]:
    if isinstance(nested, list | tuple):
        for item in nested:
            yield from _leaves(item)
    else:
        yield nested


def _without_unused(network: Nnet3) -> Nnet3:
    """Such as the cross-entropy head."""
    descriptors = [network.output]
    used: set[str] = set()
    while descriptors:
        named = set(re.findall(r"[\w.]+", descriptors.pop())) & network.nodes.keys() - used
        used |= named
        descriptors += (network.nodes[name][1] for name in named)
    nodes = {name: node for name, node in network.nodes.items() if name in used}
    return Nnet3(network.inputs, nodes, network.output)
