"""Our chain networks as graphs whose streaming state goes in and out.

A layer that reads neighbouring frames keeps its last few inputs as a state, so no frame is
computed twice. Every state has a fixed size and starts as zeros, and each call takes a whole
number of output frames. So the first outputs of a stream come of those zeros, and must be dropped.
Activations are [batch, frames, channels].
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import ModelProto
from torch import Tensor, nn

from chainlab.models.cnn_tdnnf import CnnTdnnf, Convolutions
from chainlab.models.conformer import Conformer
from chainlab.models.layers import FixedAffine
from chainlab.models.registry import NetworkSpec
from chainlab.models.tdnnf import Tdnnf
from chainlab.networks.builder import GraphBuilder, Value

Array = NDArray[Any]


def can_stream(network: nn.Module) -> bool:
    """We do not know the layers of a user's network, nor of a subclass of ours."""
    return type(network) in (Tdnnf, CnnTdnnf, Conformer)


def streaming_graph(network: nn.Module, spec: NetworkSpec) -> tuple[ModelProto, int]:
    """Return the graph of the chain output, and how many outputs to drop at a stream's start."""
    graph = _StreamingGraph(spec)
    layers = _conformer if isinstance(network, Conformer) else _tdnnf
    graph.output("output", layers(graph, network), ["batch", "outputs", spec.num_pdfs])
    return graph.model(), graph.delay


class _StreamingGraph(GraphBuilder):
    def __init__(self, spec: NetworkSpec) -> None:
        super().__init__()
        self.features = self.input("features", ["batch", "time", spec.feat_dim])
        self.feat_dim, self._states = spec.feat_dim, 0
        self._ivectors = None
        if spec.ivector_dim:
            self._ivectors = self.input("ivectors", ["batch", spec.ivector_dim])
        self.delay = 0
        """How many of the latest layer's first frames come of the states' zeros."""

    def with_past(self, frames: Value, dim: int, width: int, stride: int = 1) -> Value:
        """Put before `frames` what a layer needs for a window of `width` at every `stride`th."""
        # Of the sizes that give as many windows, this one starts one at the first true frame.
        kept = width - stride + (-self.delay - width) % stride
        self.delay = (self.delay + kept) // stride
        if kept <= 0:
            return frames[:, -kept:] if kept else frames
        name, shape = f"state_{self._states}", ("batch", kept, dim)
        self._states += 1
        joined = self.concatenate([self.input(name, shape), frames], 1)
        self.output(f"next_{name}", joined[:, -kept:], shape)
        return joined

    def spliced(self, frames: Value, dim: int, width: int, stride: int = 1) -> Value:
        """Set `width` neighbouring frames side by side, at every `stride`th position."""
        return self.concatenate(_taps(self.with_past(frames, dim, width, stride), width, stride), 2)

    def with_ivectors(self, frames: Value) -> Value:
        if not self._ivectors:
            return frames
        repeated = frames[:, :, :1] * 0.0 + self._ivectors.then("Unsqueeze", [1])
        return self.concatenate([frames, repeated], 2)


def _taps(frames: Value, width: int, stride: int = 1) -> list[Value]:
    """For each place in a window, that frame of every window."""
    return [frames[:, tap : (tap + 1 - width) or None : stride] for tap in range(width)]


def _array(tensor: Tensor) -> Array:
    return tensor.detach().numpy()


def _scale_and_shift(norm: Any) -> tuple[Array, Array]:
    scale = (_array(norm.running_var) + norm.eps) ** -0.5
    return scale, -_array(norm.running_mean) * scale


def _normalised(frames: Value, layer: Any) -> Value:
    """By batch norm, a layer norm or a fixed transform."""
    if isinstance(layer, FixedAffine):  # raw cepstra are large, and nearly cancel here
        matrix = _array(layer.matrix)
        return frames.linear(matrix[:, :-1], matrix[:, -1], exact=True)
    if isinstance(layer, nn.LayerNorm):
        return frames.layer_norm(_array(layer.weight), _array(layer.bias))
    scale, shift = _scale_and_shift(layer)
    return frames * scale + shift


def _linear(frames: Value, layer: Any) -> Value:
    return frames.linear(_array(layer.weight), None if layer.bias is None else _array(layer.bias))


def _front(graph: _StreamingGraph, front: Any) -> Value:
    if not isinstance(front, Convolutions):
        return graph.spliced(graph.features, graph.feat_dim, 2 * front.context + 1)
    frames = _normalised(_normalised(graph.features, front.to_bands), front.norm)
    bands, layers = graph.feat_dim, list[Any](front.layers)
    for layer in layers:
        channels = layer.conv.in_channels
        image = graph.with_past(frames, bands * channels, 3).reshape(0, 0, bands, channels)
        kernel, bias = _array(layer.conv.weight), _array(layer.conv.bias)
        maps = image.transpose(0, 3, 1, 2).then(
            "Conv", kernel, bias, strides=[1, 2], pads=[0, 1, 0, 1]
        )
        frames = _normalised(maps.then("Relu").transpose(0, 2, 3, 1), layer.norm).reshape(0, 0, -1)
        bands = (bands + 1) // 2
    return frames


def _tdnnf(graph: _StreamingGraph, network: Any) -> Value:
    frames = _normalised(graph.with_ivectors(_front(graph, network.front)), network.normalise)
    frames = _affine_relu_norm(frames, network.first)
    for layer in network.layers:
        # The bypass goes through the second state beside the bottleneck, and so keeps in step.
        size, dim = layer.narrow.out_features, layer.widen.affine.out_features
        back = graph.spliced(frames, dim, layer.left_context + 1)
        both = graph.concatenate([_linear(back, layer.narrow), frames], 2)
        window = (layer.right_context + 1, layer.stride)
        both = graph.with_past(both, size + dim, *window)
        ahead = graph.concatenate(_taps(both[:, :, :size], *window), 2)
        bypass = both[:, : -layer.right_context or None : layer.stride, size:]
        frames = _affine_relu_norm(ahead, layer.widen) + bypass * float(layer.bypass_scale)
    head = network.chain_head
    frames = _affine_relu_norm(_linear(frames, network.prefinal), head.widen)
    return _linear(_normalised(_linear(frames, head.narrow), head.norm), head.output)


def _affine_relu_norm(frames: Value, layer: Any) -> Value:
    return _normalised(_linear(frames, layer.affine).then("Relu"), layer.norm)


def _conformer(graph: _StreamingGraph, network: Any) -> Value:
    step, (norm, projection) = network.subsampling, network.first
    frames = graph.spliced(_front(graph, network.front), network.front.out_dim, step, step)
    frames = _linear(_normalised(graph.with_ivectors(frames), norm), projection)
    for block in network.blocks:
        frames += _feed_forward(frames, block.first_feed_forward) * 0.5
        frames = _convolved(graph, _attended(graph, frames, block.attention), block.convolution)
        frames += _feed_forward(frames, block.second_feed_forward) * 0.5
        frames = _normalised(frames, block.norm)
    return _linear(frames, network.chain_head)


def _feed_forward(frames: Value, layers: Any) -> Value:
    norm, widen, _, narrow = layers
    return _linear(_swish(_linear(_normalised(frames, norm), widen)), narrow)


def _swish(frames: Value) -> Value:
    return frames * frames.then("Sigmoid")


def _attended(graph: _StreamingGraph, frames: Value, attention: Any) -> Value:
    """`frames` plus their attention to their neighbours."""
    dim, heads, width = attention.output.in_features, attention.heads, 2 * attention.context + 1
    projected = _linear(_normalised(frames, attention.norm), attention.query_key_value)
    windows = graph.spliced(graph.concatenate([frames, projected], 2), 4 * dim, width)
    # Each is [batch, frames, heads, place in the window, channels].
    parts = windows.reshape(0, 0, width, 4 * heads, -1).transpose(0, 1, 3, 2, 4)
    bypass, queries, keys, values = (parts[:, :, n * heads : (n + 1) * heads] for n in range(4))
    middle = np.s_[:, :, :, attention.context : attention.context + 1]
    scores = queries[middle] @ keys.transpose(0, 1, 2, 4, 3) * (dim // heads) ** -0.5
    mixed = (scores + _array(attention.position_bias)[:, None]).then("Softmax") @ values
    return bypass[middle].reshape(0, 0, -1) + _linear(mixed.reshape(0, 0, -1), attention.output)


def _convolved(graph: _StreamingGraph, frames: Value, convolution: Any) -> Value:
    """`frames` plus their gated convolution in time."""
    (norm, gate, _), (batch_norm, _, output) = convolution.gate, convolution.output
    kernel = _array(convolution.depthwise.weight)
    dim, _, width = kernel.shape
    halves = _linear(_normalised(frames, norm), gate)
    gated = halves[:, :, :dim] * halves[:, :, dim:].then("Sigmoid")
    both = graph.with_past(graph.concatenate([frames, gated], 2), 2 * dim, width)
    filtered = both[:, :, dim:].transpose(0, 2, 1).then("Conv", kernel, group=dim)
    change = _linear(_swish(_normalised(filtered.transpose(0, 2, 1), batch_norm)), output)
    return both[:, (width - 1) // 2 : -(width // 2) or None, :dim] + change
