"""The front ends that `features.front_end` can name."""

from chainlab.config.data import FeaturesConfig
from chainlab.features.front_end import ChoosableFrontEnd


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
