"""From samples to the search's scores: front end, normalisation, i-vectors, network."""

import numpy as np
import torch

from chainlab.audio.distortion import Signal
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import BUNDLED_NETWORK, MANIFEST, Bundle
from chainlab.errors import InputError
from chainlab.features.cmvn import normalised
from chainlab.features.front_end import Frames, dithered
from chainlab.features.ivector_extractor import IvectorExtractor
from chainlab.features.ivectors import EXTRACTOR_FILES
from chainlab.models.streaming import NetworkStream, in_stages
from chainlab.networks.devices import inference_device
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features, Matrix

_FRAMES_AT_ONCE = 500


class Acoustics:
    def __init__(self, bundle: Bundle, device: str) -> None:
        self._device = inference_device(device)
        self._model = AcousticModel(bundle.file(BUNDLED_NETWORK), self._device)
        self.front_end = read_front_end(bundle)
        if (given := self.front_end.dim) != (taken := self._model.spec.feat_dim):
            problem = f"its front end gives {given} dimensions, but its network takes {taken}"
            raise InputError(bundle.path, f"{problem}; check mfcc.conf and {MANIFEST}")
        self.extractor = None
        if self._model.spec.ivector_dim:
            for name in EXTRACTOR_FILES.values():
                bundle.file(f"ivector/{name}")
            self.extractor = IvectorExtractor(bundle.path / "ivector")
        self.stages = in_stages(self._model.network)
        needs_whole = self._model.cmvn_options is not None or self.front_end.window is None
        self.can_stream = bool(self.stages) and not needs_whole
        self.num_pdfs, self.subsampling = self._model.spec.num_pdfs, self._model.subsampling
        self.frame_seconds = self._model.subsampling / self.front_end.frames_per_second

    def scores(self, samples: Signal) -> Matrix:
        """Of a whole utterance. It counts as a speaker of its own, so no other affects it."""
        (frames,) = self.front_end.compute([dithered(samples)])
        return self.scores_of_frames(frames)

    def scores_of_frames(self, frames: Frames) -> Matrix:
        if not len(frames):
            return np.zeros((0, self.num_pdfs), np.float32)
        frames, ivector = self.network_input(frames)
        if not self.stages:
            utterance = Features("", frames, None if ivector is None else ivector[None])
            ((_, output),) = self._model.compute([utterance])
            return output
        network = NetworkStream(self.stages)
        parts = np.array_split(frames, -(-len(frames) // _FRAMES_AT_ONCE))
        return np.concatenate([self.run(network, x, ivector, x is parts[-1]) for x in parts])

    def network_input(self, frames: Frames) -> tuple[Frames, Frames | None]:
        """A whole utterance's frames as the network takes them, and its i-vector."""
        ivector = self.extractor(frames) if self.extractor else None
        if self._model.cmvn_options is not None:
            frames = normalised(frames, self._model.cmvn_options)
        return frames, ivector

    def run(
        self, network: NetworkStream, frames: Frames, ivector: Frames | None, is_last: bool
    ) -> Matrix:
        def tensor(values: Frames) -> torch.Tensor:
            return torch.tensor(values, dtype=torch.float32, device=self._device)

        output = network.accept(
            tensor(frames), None if ivector is None else tensor(ivector), is_last
        )
        return np.zeros((0, self.num_pdfs), np.float32) if output is None else output.cpu().numpy()
