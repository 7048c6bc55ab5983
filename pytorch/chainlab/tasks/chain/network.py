"""The network that a config describes, with the encoder's top layers if those are fine-tuned."""

from dataclasses import replace

from torch import nn

from chainlab.config.schema import Config
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.top_layers import top_shape, top_weights
from chainlab.features.front_end import FrontEnd
from chainlab.models.cnn_tdnnf import Convolutions
from chainlab.models.registry import NetworkSpec
from chainlab.models.tuned_encoder import TopLayers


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
        if isinstance(module, TopLayers) and isinstance(front_end, PretrainedEncoder):
            module.start_from(top_weights(front_end.folder, front_end.tuned_layers))
    return network
