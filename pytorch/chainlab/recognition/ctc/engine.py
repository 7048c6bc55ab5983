"""Recognition with a CTC model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import without_quiet_edges
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import Bundle
from chainlab.features.front_end import Frames
from chainlab.lang.lm.bundled import UNIT_LM
from chainlab.networks.session import NETWORK, Network
from chainlab.recognition.ctc.outputs import CtcOutputs
from chainlab.recognition.ctc.paths import Emission, LogProbabilities, collapse, greedy_search
from chainlab.recognition.online import PauseDecoder
from chainlab.search.prefix_search import PrefixSearch
from chainlab.transcripts.words import Word

SPECTRA = f"spectra/{NETWORK}"


def lm_scale(lm_weight: float) -> float:
    """LM weights are quoted times 10, as for chain models."""
    return lm_weight / 10


def log_probabilities(network: Network, frames: Frames) -> LogProbabilities:
    """Of one utterance."""
    found = network(features=frames[None].astype(np.float32), counts=np.array([len(frames)]))
    output: LogProbabilities = found["output"][0, : found["frames"][0]]
    return output


class CtcEngine:
    batch_seconds, joined_seconds = 10.0, 0.0

    def __init__(self, bundle: Bundle, device: str) -> None:
        self._network = Network(bundle.file(NETWORK), device)
        self._outputs = bundle.section("network", CtcOutputs)
        self._rate: int = bundle["sample_rate"]
        has_encoder = "front_end" in bundle.manifest
        self._front_end = (
            read_front_end(bundle, device) if has_encoder else Network(bundle.file(SPECTRA), device)
        )
        self._lm_scale, self._beam = lm_scale(bundle["lm_weight"]), None
        if bundle["beam_size"] > 1:
            lm = bundle.file(UNIT_LM) if self._lm_scale else None
            self._beam = PrefixSearch(bundle["beam_size"], lm)

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        return list(map(self._words_in, pieces))

    def online_decoder(self) -> PauseDecoder:
        return PauseDecoder(self.recognise, self._rate)

    def _words_in(self, piece: Signal) -> list[Word]:
        # Long silences would shift the mean and variance by which the spectra are normalised.
        span = without_quiet_edges(piece, self._rate)
        if not len(frames := self._frames(piece[span])):
            return []
        output, delay = log_probabilities(self._network, frames), span.start / self._rate
        words = self._outputs.words(self._search(output), output)
        return [replace(word, start=word.start + delay, end=word.end + delay) for word in words]

    def _search(self, output: LogProbabilities) -> list[Emission]:
        if self._beam:
            return collapse(self._beam.best_path(output, self._lm_scale))
        return greedy_search(output)

    def _frames(self, samples: Signal) -> Frames:
        if not isinstance(self._front_end, Network):
            return next(self._front_end.compute([samples]))
        lengths = np.array([len(samples)])
        found = self._front_end(samples=samples[None].astype(np.float32), lengths=lengths)
        frames: Frames = found["features"][0, : found["counts"][0]]
        return frames
