"""The three frame rates of the chain recipe: the front end's, the network's and the GMM's."""

from dataclasses import dataclass
from typing import Self

from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.tasks.chain.measuring import measure_network
from chainlab.tasks.front_ends import network_front_end

GMM_FRAME_MS = 10


@dataclass(frozen=True)
class FrameRates:
    frame_shift_ms: int
    subsampling: int
    """The front end's frames for each output frame."""

    @classmethod
    def of(cls, config: Config) -> Self:
        """Refuses rates at which the GMM's alignments cannot supervise the network."""
        front_end = network_front_end(config)
        subsampling = config.model.subsampling or measure_network(config).subsampling
        rates = cls(front_end.frame_shift_ms, subsampling)
        if not config.tree.flat_start:
            rates._check(config.egs.tolerance)
        return rates

    @property
    def gmm_subsampling(self) -> int:
        """The GMM's frames for each output frame."""
        return self.frame_shift_ms * self.subsampling // GMM_FRAME_MS

    def input_frames(self, gmm_frames: int) -> int:
        """As many of the front end's frames as last this long, rounded up."""
        return -(-gmm_frames * GMM_FRAME_MS // self.frame_shift_ms)

    def _check(self, tolerance: int) -> None:
        output_ms = self.frame_shift_ms * self.subsampling
        if output_ms % GMM_FRAME_MS:
            raise ChainlabError(
                f"the network subsamples frames of {self.frame_shift_ms} ms by {self.subsampling}, "
                f"to {output_ms} ms, but the GMM's alignments need a multiple of {GMM_FRAME_MS}; "
                "change features.frame_shift_ms or the subsampling, or set tree.flat_start"
            )
        if tolerance < (least := self.gmm_subsampling // 2):
            raise ChainlabError(
                f"egs.tolerance must be at least {least} for output frames of {output_ms} ms"
            )


def gmm_subsampling(config: Config) -> int:
    """How many of the GMM's frames make one of the network's output frames."""
    return FrameRates.of(config).gmm_subsampling
