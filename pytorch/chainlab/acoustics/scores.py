"""From samples to the search's scores: front end, normalisation, i-vectors, network."""

import numpy as np

from chainlab.acoustics.network import NetworkShape, NetworkStream
from chainlab.acoustics.own_network import UnconvertedNetwork
from chainlab.audio.distortion import Signal
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import BUNDLED_NETWORK, MANIFEST, Bundle
from chainlab.errors import InputError
from chainlab.features.cmvn import normalised
from chainlab.features.front_end import Frames, dithered
from chainlab.features.ivector_extractor import IvectorExtractor
from chainlab.features.ivectors import EXTRACTOR_FILES
from chainlab.networks.session import NETWORK, Network, Run


class Acoustics:
    def __init__(self, bundle: Bundle, device: str, network_file: str = NETWORK) -> None:
        shape = self._shape = bundle.section("network", NetworkShape)
        self.front_end = read_front_end(bundle, device)
        if (given := self.front_end.dim) != (taken := shape.feat_dim):
            problem = f"its front end gives {given} dimensions, but its network takes {taken}"
            raise InputError(bundle.path, f"{problem}; check mfcc.conf and {MANIFEST}")
        self._run: Run
        self._first_states: dict[str, Frames] = {}
        if bundle["precision"] == "torch":
            self._run = UnconvertedNetwork(bundle.file(BUNDLED_NETWORK), device, bundle.trust_code)
        else:
            network = self._run = Network(bundle.file(network_file), device)
            self._first_states = {
                name: np.zeros((1, *sizes[1:]), np.float32)
                for name, sizes in network.inputs.items()
                if name.startswith("state_")
            }
        self.extractor = None
        if shape.ivector_dim:
            for name in EXTRACTOR_FILES.values():
                bundle.file(f"ivector/{name}")
            self.extractor = IvectorExtractor(bundle.path / "ivector")
        needs_whole = shape.cmvn_options is not None or self.front_end.window is None
        self.can_stream = shape.delay is not None and not needs_whole
        self.num_pdfs, self.subsampling = shape.num_pdfs, shape.subsampling
        self.frame_seconds = shape.subsampling / self.front_end.frames_per_second

    def stream(self) -> NetworkStream:
        return NetworkStream(self._run, self._shape, self._first_states)

    def frames(self, samples: Signal) -> Frames:
        """Of a whole utterance."""
        (frames,) = self.front_end.compute([dithered(samples)])
        return frames

    def scores(self, samples: Signal) -> Frames:
        """Of a whole utterance. It counts as a speaker of its own, so no other affects it."""
        return self.scores_of_frames(self.frames(samples))

    def scores_of_frames(self, frames: Frames) -> Frames:
        if not len(frames):
            return np.zeros((0, self.num_pdfs), np.float32)
        return self.stream().accept(*self.network_input(frames), is_last=True)

    def network_input(self, frames: Frames) -> tuple[Frames, Frames | None]:
        """A whole utterance's frames as the network takes them, and its i-vector."""
        ivector = self.extractor(frames) if self.extractor else None
        if self._shape.cmvn_options is not None:
            frames = normalised(frames, self._shape.cmvn_options)
        return frames, ivector
