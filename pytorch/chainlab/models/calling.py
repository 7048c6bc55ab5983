"""How a chain network is called, whether it is ours or the user's."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from chainlab.errors import ChainlabError
from chainlab.models.registry import contexts

_TRIAL_FRAMES = 120  # a multiple of every likely subsampling factor


def run_network(
    network: Callable[..., Any], features: Tensor, ivectors: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    """The chain output, and the cross-entropy output if the network has one."""
    outputs = network(features) if ivectors is None else network(features, ivectors)
    if isinstance(outputs, Tensor):
        return outputs, None
    output, xent_output = outputs
    return output, xent_output


@torch.no_grad()
def measure_subsampling(network: nn.Module, feat_dim: int, ivector_dim: int) -> int:
    """Input frames for each output frame. It leaves the network in evaluation mode."""
    features = torch.zeros(2, sum(contexts(network)) + _TRIAL_FRAMES, feat_dim)
    ivectors = torch.zeros(2, ivector_dim) if ivector_dim else None
    frames = run_network(network.eval(), features, ivectors)[0].shape[1]
    if not frames or _TRIAL_FRAMES % frames:
        raise ChainlabError(
            f"for {_TRIAL_FRAMES} frames and their context, the network gave {frames}. It must "
            "subsample by a whole factor, and use up exactly its left and right context."
        )
    return _TRIAL_FRAMES // frames
