"""Our networks as chains of stages that keep their state, so that no frame is computed twice.

A stage needs a few neighbouring frames for each one that it gives. A stream holds back, for each
stage, the frames that its next output will need. Activations are [frames, channels].
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn

from chainlab.models.cnn_tdnnf import CnnTdnnf, Convolutions, ConvReluNorm
from chainlab.models.conformer import Block, Conformer
from chainlab.models.layers import AffineReluNorm, FactorisedLayer
from chainlab.models.tdnnf import Tdnnf


class Stage(NamedTuple):
    compute: Callable[[Tensor], Tensor]
    """Gives a frame for every `stride`th window of `width` frames in its input."""
    width: int = 1
    stride: int = 1


class StagedNetwork(NamedTuple):
    """It gives the chain output alone. The i-vector joins each frame after `front`."""

    front: Sequence[Stage]
    rest: Sequence[Stage]
    left_context: int
    right_context: int


class NetworkStream:
    """Context beyond the edges repeats the first and last frame, as in the egs."""

    def __init__(self, network: StagedNetwork) -> None:
        self._network = network
        self._front = [_Running(stage) for stage in network.front]
        self._rest = [_Running(stage) for stage in network.rest]
        self._last: Tensor | None = None

    @torch.inference_mode()
    def accept(self, frames: Tensor, ivector: Tensor | None, is_last: bool) -> Tensor | None:
        """The outputs whose context is now whole, if there are any."""
        parts = [frames]
        if len(frames):
            if self._last is None:
                parts.insert(0, frames[:1].expand(self._network.left_context, -1))
            self._last = frames[-1:]
        if is_last and self._last is not None:
            parts.append(self._last.expand(self._network.right_context, -1))
        hidden = _through(self._front, torch.cat(parts))
        if hidden is not None and ivector is not None:
            hidden = torch.cat([hidden, ivector.expand(len(hidden), -1)], 1)
        return _through(self._rest, hidden)


class _Running:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._held: Tensor | None = None
        self._to_skip = 0  # a stride may step over frames that have not come yet

    def __call__(self, frames: Tensor) -> Tensor | None:
        compute, width, stride = self._stage
        if self._held is not None:
            frames = torch.cat([self._held, frames])
        available, first = frames.shape[0], self._to_skip
        count = max(0, (available - first - width) // stride + 1)
        used = first + count * stride
        self._held = frames[used:] if used < available else None
        self._to_skip = max(0, used - available)
        return compute(frames[first : used - stride + width]) if count else None


def _through(stages: Sequence[_Running], frames: Tensor | None) -> Tensor | None:
    for stage in stages:
        if frames is not None:
            frames = stage(frames)
    return frames


@torch.inference_mode()
def in_stages(network: nn.Module) -> StagedNetwork | None:
    """Of a network in evaluation mode. None for the user's own, whose layers we do not know."""
    if isinstance(network, Tdnnf) and type(network) in (Tdnnf, CnnTdnnf):
        if isinstance(network.front, Convolutions):
            front = list(_convolutions(network.front))
        else:
            taps = 2 * network.front.context + 1
            front = [Stage(partial(_spliced, taps=taps), taps)]
        rest = list(_tdnnf(network))
    elif type(network) is Conformer:
        step = network.subsampling
        splicing = Stage(partial(_spliced, taps=step, stride=step), step, step)
        front = [*_convolutions(network.front), splicing]
        rest = [
            Stage(_as_one_sequence(network.first)),
            *(stage for block in network.blocks for stage in _conformer_block(block)),
            Stage(network.chain_head),
        ]
    else:
        return None
    return StagedNetwork(front, rest, network.left_context, network.right_context)


def _spliced(frames: Tensor, taps: int, stride: int = 1) -> Tensor:
    """`layers.splice`, in fewer of torch's calls. On a few frames, those cost more than sums do."""
    frames = frames.contiguous()
    count, channels = (frames.shape[0] - taps) // stride + 1, frames.shape[1]
    return frames.as_strided((count, taps * channels), (stride * channels, 1)).contiguous()


def _as_one_sequence(module: Callable[[Tensor], Tensor]) -> Callable[[Tensor], Tensor]:
    return lambda frames: module(frames[:, None])[:, 0]


def _scale_and_shift(norm: nn.BatchNorm1d) -> tuple[Tensor, Tensor]:
    assert norm.running_mean is not None and norm.running_var is not None
    scale = (norm.running_var + norm.eps).rsqrt()
    return scale, -norm.running_mean * scale


def _convolutions(front: Convolutions) -> Iterator[Stage]:
    def layer(module: nn.Module) -> Stage:
        """As one matrix product, over each output's 3 × 3 patch of [frames, bands, channels]."""
        assert isinstance(module, ConvReluNorm)
        weight = module.conv.weight.permute(2, 3, 1, 0).flatten(0, 2).contiguous()
        bias, (scale, shift) = module.conv.bias, _scale_and_shift(module.norm)
        channels = module.conv.in_channels
        assert bias is not None

        def compute(frames: Tensor) -> Tensor:
            padded = nn.functional.pad(frames, (channels, channels))
            count, row = padded.shape[0] - 2, padded.shape[1]
            shape = (count, (row // channels - 1) // 2, 3, 3 * channels)
            patches = padded.as_strided(shape, (row, 2 * channels, row, 1))
            maps = torch.addmm(bias, patches.reshape(-1, 9 * channels), weight).relu_()
            return torch.addcmul(shift, maps, scale).view(count, -1)

        return Stage(compute, 3)

    scale, shift = _scale_and_shift(front.norm)
    weight, offset = front.to_bands.matrix[:, :-1].T * scale, front.to_bands.matrix[:, -1]
    yield Stage(partial(torch.addmm, offset * scale + shift, mat2=weight))
    yield from map(layer, front.layers)


def _tdnnf(network: Tdnnf) -> Iterator[Stage]:
    yield Stage(_as_one_sequence(network.normalise))
    yield Stage(_affine_relu_norm(network.first))
    for layer in network.layers:
        assert isinstance(layer, FactorisedLayer)
        yield from _factorised(layer)
    head = network.chain_head
    prefinal, widen = network.prefinal.weight.T.contiguous(), _affine_relu_norm(head.widen)
    scale, shift = _scale_and_shift(head.norm)
    narrow, output = (head.narrow.weight.T * scale).contiguous(), head.output.weight.T.contiguous()
    bias = head.output.bias + shift @ output
    yield Stage(lambda frames: torch.addmm(bias, widen(frames @ prefinal) @ narrow, output))


def _affine_relu_norm(layer: AffineReluNorm) -> Callable[[Tensor], Tensor]:
    weight, bias = layer.affine.weight.T.contiguous(), layer.affine.bias
    scale, shift = _scale_and_shift(layer.norm)
    return lambda frames: torch.addcmul(shift, torch.addmm(bias, frames, weight).relu_(), scale)


def _factorised(layer: FactorisedLayer) -> Iterator[Stage]:
    """The first stage hands the bypass on beside the bottleneck."""
    weight, widen = layer.narrow.weight.T.contiguous(), _affine_relu_norm(layer.widen)
    back, ahead, stride, size = layer.left_context, layer.right_context, layer.stride, len(weight.T)

    def look_back(frames: Tensor) -> Tensor:
        return torch.cat([_spliced(frames, back + 1) @ weight, frames[back:]], 1)

    def look_ahead(frames: Tensor) -> Tensor:
        bypass = frames[: frames.shape[0] - ahead : stride, size:]
        output = widen(_spliced(frames[:, :size], ahead + 1, stride))
        return output.add_(bypass, alpha=layer.bypass_scale)

    yield Stage(look_back, back + 1)
    yield Stage(look_ahead, ahead + 1, stride)


def _conformer_block(block: nn.Module) -> Iterator[Stage]:
    """Each stage hands the bypass on in its first channels."""
    assert isinstance(block, Block)
    attention, convolution = block.attention, block.convolution
    (size,) = block.norm.normalized_shape

    def with_branch(frames: Tensor, branch: Callable[[Tensor], Tensor]) -> Tensor:
        return block.add(frames[:, :size], _as_one_sequence(branch)(frames[:, size:]))

    def project(frames: Tensor) -> Tensor:
        hidden = block.add(frames, block.first_feed_forward(frames), scale=0.5)
        return torch.cat([hidden, attention.project(hidden)], 1)

    def attend(frames: Tensor) -> Tensor:
        hidden = with_branch(frames, attention.attend)
        return torch.cat([hidden, convolution.gate(hidden)], 1)

    def convolve(frames: Tensor) -> Tensor:
        hidden = with_branch(frames, convolution.filter)
        output: Tensor = block.norm(block.add(hidden, block.second_feed_forward(hidden), scale=0.5))
        return output

    yield Stage(project)
    yield Stage(attend, 2 * attention.context + 1)
    yield Stage(convolve, convolution.depthwise.kernel_size[0])
