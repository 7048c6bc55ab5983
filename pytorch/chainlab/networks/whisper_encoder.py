"""Whisper's encoder as a graph, from samples at 16 kHz to a frame every 20 ms.

Whisper's own code pads all audio to 30 s. Here the table of positions is cut to fit instead, and
the spectra are not padded, so that the frames lie where Kaldi's do.
"""

import math
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto

from chainlab.networks.builder import GraphBuilder, Value

Weights = Mapping[str, NDArray[Any]]
"""By their names in `transformers`, within the encoder or the decoder."""

_WINDOW, _HOP, _NYQUIST = 400, 160, 8000
MEL_RANGE = 8  # of the mel bands, in powers of ten


def whisper_encoder(
    weights: Weights,
    heads: int,
    layers: int,
    lower: Collection[int],
    ends_in_norm: bool,
) -> ModelProto:
    """From `samples` to `frames`: the outputs of the `lower` layers, then that of the last.

    Layers are counted from 1. The final normalisation belongs to any layers that are left out.
    """
    graph = GraphBuilder()
    dim, bands, _ = weights["conv1.weight"].shape
    samples = graph.input("samples", ["batch", "time"])
    hidden = _log_mel(samples, bands)
    for name, stride in (("conv1", 1), ("conv2", 2)):
        kernel, bias = weights[f"{name}.weight"], weights[f"{name}.bias"]
        hidden = hidden.then("Conv", kernel, bias, pads=[1, 1], strides=[stride]).then("Gelu")
    hidden = hidden.transpose(0, 2, 1)
    hidden += graph.add("Slice", weights["embed_positions.weight"], [0], hidden.size(1))
    outputs = []
    for number in range(layers):
        layer = Layer(weights, f"layers.{number}.", heads)
        normal = layer.norm(hidden, "self_attn_layer_norm")
        keys, values = layer.keys_and_values(normal, "self_attn")
        hidden += layer.attend(normal, keys, values, "self_attn")
        hidden += layer.feed_forward(hidden)
        if number + 1 in lower:
            outputs.append(hidden.layer_norm(np.ones(dim), np.zeros(dim)))
    outputs.append(Layer(weights, "", heads).norm(hidden, "layer_norm") if ends_in_norm else hidden)
    graph.output("frames", graph.concatenate(outputs, 2), ["batch", "frames", dim * len(outputs)])
    return graph.model()


class Layer:
    """The parts of a layer of Whisper's Transformer. Activations are [batch, time, channels]."""

    def __init__(self, weights: Weights, prefix: str, heads: int) -> None:
        self._weights, self._prefix, self._heads = weights, prefix, heads

    def norm(self, hidden: Value, name: str) -> Value:
        return hidden.layer_norm(*self._part(name))

    def keys_and_values(self, source: Value, name: str) -> tuple[Value, Value]:
        """[batch, heads, channels, time] and [batch, heads, time, channels]."""
        keys, values = (self._by_head(source, *self._part(f"{name}.{x}_proj")) for x in "kv")
        return keys.transpose(0, 2, 3, 1), values.transpose(0, 2, 1, 3)

    def attend(
        self, hidden: Value, keys: Value, values: Value, name: str, mask: Value | None = None
    ) -> Value:
        weight, bias = self._part(f"{name}.q_proj")
        scale = (len(weight) // self._heads) ** -0.5
        scores = self._by_head(hidden, weight * scale, bias * scale).transpose(0, 2, 1, 3) @ keys
        mixed = (scores if mask is None else scores + mask).then("Softmax") @ values
        return mixed.transpose(0, 2, 1, 3).reshape(0, 0, -1).linear(*self._part(f"{name}.out_proj"))

    def feed_forward(self, hidden: Value) -> Value:
        wide = self.norm(hidden, "final_layer_norm").linear(*self._part("fc1")).then("Gelu")
        # A few frames have huge values here, which in int8 would leave no steps for the others.
        peaks = wide.then("ReduceMax", [2]).then("Max", 1.0)
        weight, bias = self._part("fc2")
        return (wide * peaks.then("Reciprocal")).linear(weight) * peaks + np.asarray(bias)

    def _by_head(self, hidden: Value, weight: Any, bias: Any) -> Value:
        return hidden.linear(weight, bias).reshape(0, 0, self._heads, -1)

    def _part(self, name: str) -> tuple[Any, Any]:
        """Its weight, and its bias or None."""
        name = self._prefix + name
        return self._weights[f"{name}.weight"], self._weights.get(f"{name}.bias")


def _log_mel(samples: Value, bands: int) -> Value:
    """[batch, bands, time]. The Fourier transform is a convolution, which every runtime has."""
    bins = _WINDOW // 2 + 1
    angles = 2 * np.pi / _WINDOW * np.outer(np.arange(bins), np.arange(_WINDOW))
    basis = np.concatenate([np.cos(angles), np.sin(angles)]) * np.hanning(_WINDOW + 1)[:-1]
    parts = samples.then("Unsqueeze", [1]).then("Conv", basis[:, None], strides=[_HOP])
    power = samples.graph.constant(np.tile(mel_filters(bins, bands), 2)) @ (parts * parts)
    logs = power.then("Max", 1e-10).then("Log") * (1 / math.log(10))
    peak = logs.then("ReduceMax", [1, 2])
    return logs.then("Max", peak - float(MEL_RANGE)) * 0.25 + 1.0


def mel_filters(bins: int, bands: int) -> NDArray[np.float64]:
    """[bands, bins]: triangles of equal area on Slaney's scale, which is linear up to 1 kHz."""
    knee, per_log = 15, 27 / np.log(6.4)
    mels = np.linspace(0, knee + per_log * np.log(_NYQUIST / 1000), bands + 2)
    edges = np.where(mels < knee, 1000 * mels / knee, 1000 * np.exp((mels - knee) / per_log))
    hertz = np.linspace(0, _NYQUIST, bins)
    corners = np.lib.stride_tricks.sliding_window_view(edges, 3)
    return np.array([np.interp(hertz, x, [0, 2 / (x[2] - x[0]), 0]) for x in corners])
