"""One network for each output of the egs, which share the weights of all but their last layers."""

from collections.abc import Collection, Iterable

from torch import nn


class Heads(nn.Module):
    """Each is a whole network, so it can be stored and run like any other.

    Buffers are not shared: a minibatch is for one head, and so are batch norm's statistics.
    """

    def __init__(self, networks: Iterable[nn.Module], own_weights: Collection[str]) -> None:
        """A head keeps `own_weights` to itself, and the layers that its `head_layers` names."""
        super().__init__()
        self.networks = nn.ModuleList(networks)
        first, *others = self.networks
        own_layers = tuple(f"{name}." for name in getattr(first, "head_layers", ()))
        for name, weight in first.named_parameters(remove_duplicate=False):
            if name not in own_weights and not name.startswith(own_layers):
                layer, _, attribute = name.rpartition(".")
                for network in others:
                    setattr(network.get_submodule(layer), attribute, weight)
