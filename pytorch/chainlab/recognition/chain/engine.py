"""Recognition with a chain model's bundle."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment.aligner import Aligner
from chainlab.audio.distortion import Signal
from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.features.encoder import Encoder
from chainlab.features.front_end import Frames
from chainlab.recognition.chain.decoder import Decoder, LmDecoder
from chainlab.recognition.chain.grammar import GrammarDecoder
from chainlab.recognition.chain.listener import FrameListener
from chainlab.recognition.listening import Listener, PauseListener
from chainlab.recognition.voice_check import voiced_words
from chainlab.search.phrases import Phrases
from chainlab.search.vocabulary import Vocabulary
from chainlab.transcripts.words import Word

_GRAMMAR_SECONDS = 120.0  # a phrase that is cut in two is lost


class ChainEngine:
    batch_seconds, joined_seconds = 10.0, 0.0

    def __init__(self, bundle: Bundle, device: str, phrases: Phrases | None = None) -> None:
        spoken = Vocabulary(bundle).speak(phrases) if phrases else None
        self._bundle, self.acoustics = bundle, Acoustics(bundle, device)
        self._decoder: Decoder
        if phrases and spoken and phrases.kind == "grammar":
            self._decoder = GrammarDecoder(bundle, spoken, self.acoustics.frame_seconds)
            self.joined_seconds = _GRAMMAR_SECONDS
        else:
            self._decoder = LmDecoder(bundle, spoken)
        if (given := self.acoustics.num_pdfs) < (needed := self._decoder.graph.num_pdfs):
            problem = f"its network has {given} outputs, but its graph needs {needed}"
            raise InputError(bundle.path, f"{problem}; use the files of one training")
        # This loads the kernels, so that no utterance waits for that.
        self.recognise([np.zeros(self.acoustics.front_end.sample_rate // 4, np.float32)])

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        return list(map(self._words_in, pieces))

    def listener(self) -> Listener:
        if self.acoustics.can_stream:
            return FrameListener(self.acoustics, self._decoder)
        return PauseListener(self.recognise, self.acoustics.front_end.sample_rate)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self._bundle, self.acoustics)

    def decode(self, scores: Frames) -> list[Word]:
        search = self._decoder.search()
        search.advance(scores)
        return self._decoder.words(search, self.acoustics.frame_seconds)

    def _words_in(self, piece: Signal) -> list[Word]:
        words, front_end = self.decode(self.acoustics.scores(piece)), self.acoustics.front_end
        if self._bundle.manifest.get("voice_check", isinstance(front_end, Encoder)):
            return voiced_words(words, piece, front_end.sample_rate)
        return words
