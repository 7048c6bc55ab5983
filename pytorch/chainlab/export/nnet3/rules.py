"""How each layer and operation is said in nnet3. A rule takes the arguments of what it stands for,
with `Frames` in place of the tensors that come from the input.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from torch import Tensor, nn

from chainlab.export.nnet3.frames import (
    CHANNEL,
    TIME,
    Builder,
    Frames,
    Inexpressible,
    side_by_side,
)
from chainlab.kaldi import nnet3
from chainlab.models.cnn_tdnnf import Convolutions
from chainlab.models.layers import BatchNorm, FixedAffine, Linear, SemiOrthogonalLinear

Rule = Callable[..., Frames]


def _array(tensor: Any) -> Any:
    if isinstance(tensor, Frames):
        raise Inexpressible("weights that depend on the input")
    return None if tensor is None else tensor.detach().numpy()


def _linear(builder: Builder, input: Frames, weight: Tensor, bias: Tensor | None = None) -> Frames:
    return builder.apply(nnet3.affine(_array(weight), _array(bias)), input.require(-1, CHANNEL))


def _conv1d(builder: Builder, input: Frames, layer: nn.Conv1d) -> Frames:
    if layer.padding not in ((0,), "valid") or layer.groups != 1:
        raise Inexpressible("convolution with groups or with padding in time")
    spliced = builder.spliced(input.require(2, TIME), layer.kernel_size[0], layer.dilation[0])
    weight = _array(layer.weight.transpose(1, 2).flatten(1))
    output = builder.apply(nnet3.affine(weight, _array(layer.bias)), spliced)
    return output.sliced(0, layer.stride[0])


def _batch_norm(builder: Builder, input: Frames, layer: nn.BatchNorm1d) -> Frames:
    if layer.running_mean is None:
        raise Inexpressible("batch norm without running statistics")
    input.require(-1 if isinstance(layer, BatchNorm) else 1, CHANNEL)
    statistics = _array(layer.running_mean), _array(layer.running_var)
    normal = builder.apply(nnet3.batch_norm(input.dim, *statistics, layer.eps), input)
    if not layer.affine:
        return normal
    return builder.apply(nnet3.scale_and_offset(_array(layer.weight), _array(layer.bias)), normal)


def _fixed_affine(builder: Builder, input: Frames, layer: FixedAffine) -> Frames:
    return _linear(builder, input, layer.matrix[:, :-1], layer.matrix[:, -1])


def _convolutions(builder: Builder, input: Frames, front: Any) -> Frames:
    maps = _batch_norm(builder, _fixed_affine(builder, input, front.to_bands), front.norm)
    for layer in front.layers:
        conv = layer.conv
        shape = (maps.dim // conv.in_channels, conv.stride[1], conv.padding[1])
        component = nnet3.convolution(_array(conv.weight), _array(conv.bias), *shape)
        maps = builder.apply(component, maps.sliced(conv.kernel_size[0] // 2))
        maps = _batch_norm(builder, _nonlinearity("RectifiedLinear", builder, maps), layer.norm)
    return maps


LAYERS: dict[type[nn.Module], Rule] = {
    nn.Conv1d: _conv1d,
    nn.BatchNorm1d: _batch_norm,
    BatchNorm: _batch_norm,
    Convolutions: _convolutions,
    FixedAffine: _fixed_affine,
    Linear: lambda builder, input, layer: _linear(builder, input, layer.weight, layer.bias),
    SemiOrthogonalLinear: lambda builder, input, layer: _linear(
        builder, builder.spliced(input, layer.taps), layer.weight
    ),
}
"""By exact type, since a subclass may compute anything. Others are followed inside."""


def _nonlinearity(kind: str, builder: Builder, input: Frames, inplace: bool = False) -> Frames:
    return builder.apply(nnet3.nonlinearity(kind, input.dim), input)


def _log_softmax(builder: Builder, input: Frames, dim: int, **_: Any) -> Frames:
    return _nonlinearity("LogSoftmax", builder, input.require(dim, CHANNEL))


def _add(builder: Builder, one: Any, other: Any, alpha: float = 1) -> Frames:
    if isinstance(one, Frames) and isinstance(other, Frames):
        return builder.total((1, one), (alpha, other))
    if isinstance(one, Frames):
        return _scale_and_offset(builder, one, 1, alpha * other)
    return _scale_and_offset(builder, other, alpha, one)


def _multiply(builder: Builder, one: Any, other: Any) -> Frames:
    value, factor = (one, other) if isinstance(one, Frames) else (other, one)
    if isinstance(factor, int | float):
        return builder.total((factor, value))
    return _scale_and_offset(builder, value, factor, 0)


def _scale_and_offset(builder: Builder, input: Frames, scale: Any, offset: Any) -> Frames:
    """Each is a number, or a tensor that varies along the channels alone."""

    def by_channel(constant: Any) -> Any:
        values = np.asarray(constant if isinstance(constant, int | float) else _array(constant))
        sizes = zip(reversed(input.axes), reversed(values.shape), strict=False)
        if any(size > 1 and meaning != CHANNEL for meaning, size in sizes):
            raise Inexpressible("constants that vary in time")
        return np.broadcast_to(values.ravel(), input.dim).astype(np.float32)

    return builder.apply(nnet3.scale_and_offset(by_channel(scale), by_channel(offset)), input)


def _cat(builder: Builder, values: Sequence[Any], dim: int = 0) -> Frames:
    if not all(isinstance(value, Frames) for value in values):
        raise Inexpressible("constant input")
    return side_by_side([value.require(dim, CHANNEL) for value in values])


def _permute(builder: Builder, input: Frames, *order: Any) -> Frames:
    order = order[0] if len(order) == 1 else order
    return replace(input, axes="".join(input.axes[axis] for axis in order))


def _transpose(builder: Builder, input: Frames, one: int, other: int) -> Frames:
    order = list(range(len(input.axes)))
    order[one], order[other] = order[other], order[one]
    return _permute(builder, input, order)


def _unsqueeze(builder: Builder, input: Frames, dim: int) -> Frames:
    if TIME in input.axes:
        raise Inexpressible("fourth axis")
    place = dim % (len(input.axes) + 1)
    return replace(input, axes=input.axes[:place] + TIME + input.axes[place:])


def _expand(builder: Builder, input: Frames, *sizes: Any) -> Frames:
    if input.step:
        raise Inexpressible("way to repeat frames")
    return input if TIME in input.axes else _unsqueeze(builder, input, 0)


def _index(builder: Builder, input: Frames, index: Any) -> Frames:
    items = list(index) if isinstance(index, tuple) else [index]
    if ... in items:
        place = items.index(...)
        covered = sum(isinstance(item, slice) for item in items)
        items[place : place + 1] = [slice(None)] * (len(input.axes) - covered)
    for axis, item in enumerate(items):
        if item is None:
            input = _unsqueeze(builder, input, axis)
        elif not isinstance(item, slice) or (item.start or 0) < 0:
            raise Inexpressible("indexing but by slices that count from the start")
        elif item != slice(None):
            input = input.require(axis, TIME).sliced(item.start or 0, item.step or 1)
    return input


def _unchanged(builder: Builder, input: Frames, *_: Any, **__: Any) -> Frames:
    return input


OPERATIONS: dict[str, Rule] = {
    "linear": _linear,
    "relu": partial(_nonlinearity, "RectifiedLinear"),
    "tanh": partial(_nonlinearity, "Tanh"),
    "sigmoid": partial(_nonlinearity, "Sigmoid"),
    "log_softmax": _log_softmax,
    "add": _add,
    "sub": lambda builder, one, other, alpha=1: _add(builder, one, other, -alpha),
    "rsub": lambda builder, one, other: _add(builder, other, one, -1),
    "neg": lambda builder, input: _multiply(builder, input, -1),
    "mul": _multiply,
    "div": lambda builder, one, other: _multiply(builder, one, 1 / other),
    **dict.fromkeys(("cat", "concat"), _cat),
    "permute": _permute,
    "transpose": _transpose,
    "mT": lambda builder, input: _transpose(builder, input, -2, -1),
    "unsqueeze": _unsqueeze,
    "getitem": _index,
    **dict.fromkeys(("expand", "repeat"), _expand),
    **dict.fromkeys(("dropout", "dropout1d", "contiguous", "clone", "detach", "float"), _unchanged),
}
"""By the name of the function or method, less its underscores."""
