"""The front ends that `features.front_end` can name, and the encoder that takes their place."""

from chainlab.config.data import FeaturesConfig
from chainlab.config.schema import Config
from chainlab.features.encoders.front_end import Encoder
from chainlab.features.encoders.store import stored_encoder
from chainlab.features.front_end import ChoosableFrontEnd, FrontEnd


def front_end_class(name: str) -> type[ChoosableFrontEnd] | None:
    """Each is imported only when it is named, since some need torch."""
    match name:
        case "mfcc":
            from chainlab.features.mfcc import Mfcc

            return Mfcc
        case "log_mel":
            from chainlab.features.log_mel import LogMel

            return LogMel
    return None


def front_end_for(config: FeaturesConfig) -> ChoosableFrontEnd:
    chosen = front_end_class(config.front_end)
    assert chosen, "the config takes no other names"
    return chosen.create(config.sample_rate, config.dim, config.frame_shift_ms)


def configured_encoder(config: Config) -> Encoder | None:
    if not config.model.encoder:
        return None
    folder = stored_encoder(config.model.encoder, config.encoder.layers)
    options = config.encoder.model_dump(exclude={"layers"})
    return Encoder(folder, config.features.sample_rate, **options)


def network_front_end(config: Config) -> FrontEnd:
    """What gives the chain network its input."""
    return configured_encoder(config) or front_end_for(config.features)
