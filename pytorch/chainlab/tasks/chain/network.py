"""The network that a config describes."""

from dataclasses import replace
from pathlib import Path

from torch import nn

from chainlab.config.schema import Config
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.top_layers import top_shape
from chainlab.errors import ChainlabError
from chainlab.features.front_end import FrontEnd
from chainlab.models.cnn_tdnnf import Convolutions
from chainlab.models.registry import NetworkSpec


def check_can_start(config: Config, directory: Path) -> None:
    """A training with `encoder.tuned_layers` can only go on from its checkpoints in `directory`."""
    if config.encoder.tuned_layers and not any(directory.glob("*.pt")):
        cure = "set it to 0, and encoder.tuning=true, which tunes all layers"
        raise ChainlabError(f"encoder.tuned_layers is only for models that have it already; {cure}")


def network_spec(config: Config, front_end: FrontEnd, *sizes: int) -> NetworkSpec:
    """`sizes` are those of the features, the i-vectors and the output."""
    spec = NetworkSpec.from_config(config.model, *sizes)
    if not (isinstance(front_end, PretrainedEncoder) and front_end.tuned_layers):
        return spec
    top = top_shape(front_end.folder, front_end.tuned_layers)
    return replace(spec, name="tuned_tdnnf", options=spec.options | {"encoder": top})


def initial_network(spec: NetworkSpec, front_end: FrontEnd) -> nn.Module:
    network = spec.build()
    for module in network.modules():
        if isinstance(module, Convolutions) and not front_end.is_cepstral:
            module.take_bands()
    return network
