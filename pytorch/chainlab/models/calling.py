"""How a chain network is called, whether it is ours or the user's."""

from torch import Tensor, nn


def run_network(
    network: nn.Module, features: Tensor, ivectors: Tensor | None
) -> tuple[Tensor, Tensor | None]:
    """The chain output, and the cross-entropy output if the network has one."""
    outputs = network(features) if ivectors is None else network(features, ivectors)
    if isinstance(outputs, Tensor):
        return outputs, None
    output, xent_output = outputs
    return output, xent_output
