"""Kaldi's nnet3 networks: nodes that name their inputs by descriptors, and their components."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.kaldi.binary import BINARY_MARKER
from chainlab.kaldi.matrix import encode_matrix

Array = NDArray[Any]
Fields = dict[str, Any]
"""A component's values by their tokens, in the order that Kaldi reads them."""

_NOTHING = np.zeros(0, np.float32)
_LEARNING_RATE = {"LearningRate": 0.001}


@dataclass(frozen=True)
class Component:
    kind: str
    fields: Fields
    output_dim: int


def affine(weight: Array, bias: Array | None) -> Component:
    bias = np.zeros(len(weight), np.float32) if bias is None else bias
    fields = {**_LEARNING_RATE, "LinearParams": weight, "BiasParams": bias}
    return Component("Affine", fields, len(weight))


def convolution(
    weight: Array, bias: Array, height: int, height_stride: int, height_padding: int
) -> Component:
    """`weight` is [out, in, frames, heights], with its middle frame at the output's time."""
    out_channels, in_channels, frames, heights = weight.shape
    height_out = (height + 2 * height_padding - heights) // height_stride + 1
    times = np.arange(frames, dtype=np.int32) - frames // 2
    offsets = [(time, step - height_padding) for time in times for step in range(heights)]
    fields = {
        **_LEARNING_RATE,
        "Model": (),
        "ConvolutionModel": (),
        "NumFiltersIn": in_channels,
        "NumFiltersOut": out_channels,
        "HeightIn": height,
        "HeightOut": height_out,
        "HeightSubsampleOut": height_stride,
        "Offsets": np.array(offsets, np.int32),
        "RequiredTimeOffsets": times,
        "/ConvolutionModel": (),
        "LinearParams": weight.transpose(0, 2, 3, 1).reshape(out_channels, -1),
        "BiasParams": bias,
        "MaxMemoryMb": 200.0,
        "UseNaturalGradient": False,
        "NumMinibatchesHistory": 4.0,
        "AlphaInOut": (4.0, 4.0),
        "RankInOut": (1, 1),
    }
    return Component("TimeHeightConvolution", fields, height_out * out_channels)


def batch_norm(dim: int, mean: Array, variance: Array, epsilon: float) -> Component:
    """Statistics shorter than `dim` repeat. With a count of 0, Kaldi would make up its own."""
    fields = {"Dim": dim, "BlockDim": len(mean), "Epsilon": epsilon, "TargetRms": 1.0}
    statistics = {"TestMode": True, "Count": 1.0, "StatsMean": mean, "StatsVar": variance}
    return Component("BatchNorm", fields | statistics, dim)


def scale_and_offset(scales: Array, offsets: Array) -> Component:
    fields = {**_LEARNING_RATE, "Dim": len(scales), "Scales": scales, "Offsets": offsets}
    return Component(
        "ScaleAndOffset", fields | {"UseNaturalGradient": False, "Rank": 1}, len(scales)
    )


def nonlinearity(kind: str, dim: int) -> Component:
    """`kind` is RectifiedLinear, Tanh, Sigmoid or LogSoftmax."""
    return Component(
        kind, {"Dim": dim, "ValueAvg": _NOTHING, "DerivAvg": _NOTHING, "Count": 0.0}, dim
    )


def identity(dim: int) -> Component:
    return Component("NoOp", {"Dim": dim, "BackpropScale": 1.0}, dim)


@dataclass
class Nnet3:
    inputs: dict[str, int]
    """Their dimensions by name."""
    nodes: dict[str, tuple[Component, str]] = field(default_factory=dict)
    """By name, in order: the component, and the descriptor of its input."""
    output: str = ""

    def encode(self) -> bytes:
        """A binary `.raw` file."""
        lines = [f"input-node name={name} dim={dim}" for name, dim in self.inputs.items()]
        for name, (_, descriptor) in self.nodes.items():
            lines.append(f"component-node name={name} component={name} input={descriptor}")
        lines.append(f"output-node name=output input={self.output} objective=linear")
        parts = [BINARY_MARKER, b"<Nnet3> \n", *(f"{line}\n".encode() for line in lines)]
        parts += [b"\n<NumComponents> ", _encode(len(self.nodes))]
        for name, (component, _) in self.nodes.items():
            parts.append(f"<ComponentName> {name} <{component.kind}Component> ".encode())
            parts += (f"<{key}> ".encode() + _encode(v) for key, v in component.fields.items())
            parts.append(f"</{component.kind}Component> ".encode())
        return b"".join([*parts, b"</Nnet3> "])


def _encode(value: bool | int | float | Sequence[Any] | Array) -> bytes:
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, int | float):
        return struct.pack("<bi" if isinstance(value, int) else "<bf", 4, value)
    if not isinstance(value, np.ndarray):
        return b"".join(map(_encode, value))
    if value.dtype.kind == "i":  # integers, or pairs of them
        return _encode(len(value)) + value.astype("<i4").tobytes()
    if value.ndim == 1:
        return b"FV " + _encode(len(value)) + value.astype("<f4").tobytes()
    return encode_matrix(value.astype(np.float32))
