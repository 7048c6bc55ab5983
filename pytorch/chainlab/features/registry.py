"""The front ends that `features.front_end` can name."""

from chainlab.features.front_end import ChoosableFrontEnd
from chainlab.features.log_mel import LogMel
from chainlab.features.mfcc import Mfcc

FRONT_ENDS: dict[str, type[ChoosableFrontEnd]] = {"mfcc": Mfcc, "log_mel": LogMel}
