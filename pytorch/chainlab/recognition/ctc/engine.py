"""Recognition with a CTC model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import without_quiet_edges
from chainlab.bundle.ctc_description import CtcDescription
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.features.encoders.store import HOP, SAMPLE_RATE
from chainlab.models.ctc.paths import Emission, LogProbabilities, greedy_search
from chainlab.networks.devices import inference_device
from chainlab.recognition.ctc.search import BeamSearch
from chainlab.recognition.listening import PauseListener
from chainlab.tasks.ctc.examples import padded
from chainlab.transcripts.words import Word

_FRAMES_PER_BATCH = 4000


def lm_scale(lm_weight: float) -> float:
    """LM weights are quoted times 10, as for chain models."""
    return lm_weight / 10


class CtcModel:
    def __init__(self, checkpoint: Path, device: torch.device) -> None:
        self.description, self._network = CtcDescription.load(checkpoint)
        self.spectra = self.description.spectra()
        is_encoded = self.description.encoder_dim
        frame_seconds = HOP / SAMPLE_RATE if is_encoded else 1 / self.spectra.frames_per_second
        self._frame_seconds = self._network.encoder.subsampling * frame_seconds
        self._network.to(device)
        self._device = device

    @torch.inference_mode()
    def outputs(self, utterances: Sequence[Tensor]) -> Iterator[LogProbabilities]:
        size = max(1, _FRAMES_PER_BATCH // max(map(len, utterances)))
        for start in range(0, len(utterances), size):
            inputs = (each.to(self._device) for each in padded(utterances[start : start + size]))
            output, lengths = self._network(*inputs)
            yield from (rows[:n].numpy() for rows, n in zip(output.cpu(), lengths, strict=True))

    def words(self, emissions: Sequence[Emission], output: LogProbabilities) -> list[Word]:
        """A word lasts from its first unit to its last, and is as sure as the least sure."""
        tokeniser, seconds = self.description.tokeniser, self._frame_seconds
        units = [self.description.units[each.unit] for each in emissions]
        words = []
        for span in tokeniser.word_spans(units):
            own = emissions[span.start : span.stop]
            least = min(output[start:end, unit].max() for unit, start, end in own)
            text = tokeniser.word(units[span.start : span.stop])
            times = own[0].start * seconds, own[-1].end * seconds
            words.append(Word(text, *times, round(float(np.exp(least)), 2)))
        return words


class CtcEngine:
    batch_seconds, joined_seconds = 60.0, 0.0

    def __init__(self, bundle: Bundle, device: str) -> None:
        self._model = CtcModel(bundle.file(BUNDLED_NETWORK), inference_device(device))
        self._rate: int = bundle["sample_rate"]
        has_encoder = self._model.description.encoder_dim
        self._front_end = read_front_end(bundle) if has_encoder else self._model.spectra
        self._lm_scale, self._beam = lm_scale(bundle["lm_weight"]), None
        if bundle["beam_size"] > 1:
            arpa = bundle.file("lm.arpa") if self._lm_scale else None
            self._beam = BeamSearch(self._model.description.units, bundle["beam_size"], arpa)

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        # Long silences would shift the mean and variance by which the spectra are normalised.
        spans = [without_quiet_edges(piece, self._rate) for piece in pieces]
        trimmed = (piece[span] for piece, span in zip(pieces, spans, strict=True))
        features = list(map(torch.from_numpy, self._front_end.compute(trimmed)))
        return [
            self._words(output, delay=span.start / self._rate)
            for output, span in zip(self._model.outputs(features), spans, strict=True)
        ]

    def listener(self) -> PauseListener:
        return PauseListener(self.recognise, self._rate)

    def _words(self, output: LogProbabilities, delay: float) -> list[Word]:
        words = self._model.words(self._search(output), output)
        return [replace(word, start=word.start + delay, end=word.end + delay) for word in words]

    def _search(self, output: LogProbabilities) -> list[Emission]:
        return self._beam(output, self._lm_scale) if self._beam else greedy_search(output)
