"""The front end that a config describes."""

from chainlab.config.data import FeaturesConfig
from chainlab.config.schema import Config
from chainlab.encoders.pretrained import PretrainedEncoder
from chainlab.encoders.store import stored_encoder
from chainlab.features.front_end import ChoosableFrontEnd, FrontEnd
from chainlab.features.registry import FRONT_ENDS


def front_end_for(config: FeaturesConfig) -> ChoosableFrontEnd:
    chosen = FRONT_ENDS[config.front_end]
    return chosen.create(config.sample_rate, config.dim, config.frame_shift_ms)


def configured_encoder(config: Config) -> PretrainedEncoder | None:
    if not config.model.encoder:
        return None
    folder = stored_encoder(config.model.encoder, config.encoder.layers)
    options = config.encoder.model_dump(include={"precision", "outputs", "tuned_layers"})
    return PretrainedEncoder(folder, config.features.sample_rate, **options)


def network_front_end(config: Config) -> FrontEnd:
    """What gives the chain network its input."""
    return configured_encoder(config) or front_end_for(config.features)
