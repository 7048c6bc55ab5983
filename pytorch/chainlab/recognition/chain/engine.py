"""Recognition with a chain model's bundle."""

import threading
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment.aligner import Aligner
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import ending_in_silence
from chainlab.bundle.manifest import Bundle
from chainlab.errors import InputError
from chainlab.features.encoder import Encoder
from chainlab.features.front_end import Frames
from chainlab.recognition.chain.decoder import Decoder, LmDecoder
from chainlab.recognition.chain.online import FrameDecoder
from chainlab.recognition.online import OnlineDecoder, PauseDecoder
from chainlab.recognition.voice_check import voiced_words
from chainlab.search.phrases import Phrases
from chainlab.search.vocabulary import Vocabulary
from chainlab.transcripts.words import Word

if TYPE_CHECKING:
    from chainlab.recognition.second_pass.decoder import WhisperDecoder
    from chainlab.recognition.second_pass.passes import SecondPass

_GRAMMAR_SECONDS = 120.0  # a phrase that is cut in two is lost
_FINAL_SILENCE_SECONDS, _GRAMMAR_MARGIN_SECONDS = 0.4, 0.2


class ChainEngine:
    batch_seconds, joined_seconds = 10.0, 0.0

    def __init__(
        self, bundle: Bundle, device: str, phrases: Phrases | None = None, second_pass: bool = True
    ) -> None:
        """A second pass runs if it is wanted and the bundle has one, but never with a grammar."""
        self._bundle, self._device, self._wants_second_pass = bundle, device, second_pass
        self._phrase_lock = threading.Lock()
        self._whisper: WhisperDecoder | None = None
        self.acoustics = Acoustics(bundle, device)
        self._take(phrases)
        if (given := self.acoustics.num_pdfs) < (needed := self._decoder.graph.num_pdfs):
            problem = f"its network has {given} outputs, but its graph needs {needed}"
            raise InputError(bundle.path, f"{problem}; use the files of one training")
        # This loads the kernels, so that no utterance waits for that.
        self.recognise([np.zeros(self.acoustics.front_end.sample_rate // 4, np.float32)])

    def with_phrases(self, phrases: Phrases) -> Self:
        """One that shares this one's networks."""
        with self._phrase_lock:  # the vocabulary learns their words
            self._vocabulary  # noqa: B018 - loaded once, for all copies
            changed = copy(self)
            changed._take(phrases)
            self._whisper = changed._whisper
        return changed

    def recognise(self, pieces: Sequence[Signal]) -> list[list[Word]]:
        return list(map(self._words_in, pieces))

    def online_decoder(self) -> OnlineDecoder:
        if self.acoustics.can_stream:
            return FrameDecoder(self.acoustics, self._decoder)
        return PauseDecoder(self.recognise, self.acoustics.front_end.sample_rate, self._draft)

    @cached_property
    def aligner(self) -> Aligner:
        return Aligner(self._bundle, self.acoustics)

    def decode(self, scores: Frames) -> list[Word]:
        search = self._decoder.search()
        search.advance(scores)
        return self._decoder.words(search, self.acoustics.frame_seconds)

    def frames(self, piece: Signal) -> Frames:
        """Whisper misses or repeats the last word of audio that ends abruptly."""
        if "second_pass" in self._bundle.manifest:
            rate = self.acoustics.front_end.sample_rate
            piece = ending_in_silence(piece, rate, _FINAL_SILENCE_SECONDS)
        return self.acoustics.frames(piece)

    def _take(self, phrases: Phrases | None) -> None:
        bundle, self.joined_seconds = self._bundle, 0.0
        self.second_pass: SecondPass | None = None
        self._decoder: Decoder
        if phrases and phrases.kind == "grammar":
            from chainlab.recognition.chain.grammar import GrammarDecoder

            self._decoder = GrammarDecoder(
                bundle, phrases, self._vocabulary, self.acoustics.frame_seconds
            )
            self.joined_seconds, self._margin = _GRAMMAR_SECONDS, _GRAMMAR_MARGIN_SECONDS
        else:
            self._decoder = LmDecoder(bundle, self._vocabulary.speak(phrases) if phrases else None)
            self._margin = 0.0
            if self._wants_second_pass and "second_pass" in bundle.manifest:
                self.second_pass = self._load_second_pass(phrases)

    def _draft(self, piece: Signal) -> list[Word]:
        """Of speech that may go on, by the first pass alone."""
        return self.decode(self.acoustics.scores(piece))

    def _words_in(self, piece: Signal) -> list[Word]:
        """A network has hardly heard a word at the audio's very edge, where commands often are."""
        margin = self._margin
        words = self._words_within(
            np.pad(piece, round(margin * self.acoustics.front_end.sample_rate))
        )
        return [
            replace(x, start=max(0, x.start - margin), end=max(0, x.end - margin)) for x in words
        ]

    def _words_within(self, piece: Signal) -> list[Word]:
        frames, front_end = self.frames(piece), self.acoustics.front_end
        words = self.decode(scores := self.acoustics.scores_of_frames(frames))
        checks_voice = self._bundle.manifest.get("voice_check", isinstance(front_end, Encoder))
        voiced = voiced_words(words, piece, front_end.sample_rate) if checks_voice else words
        if not (self.second_pass and voiced):
            return voiced
        unvoiced = [word for word in words if word not in voiced]
        return [
            word
            for word in self.second_pass(words, frames, scores)
            if not any(each.start <= (word.start + word.end) / 2 <= each.end for each in unvoiced)
        ]

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        return Vocabulary(self._bundle)

    def _load_second_pass(self, hotwords: Phrases | None) -> "SecondPass":
        from chainlab.recognition.second_pass.decoder import WhisperDecoder
        from chainlab.recognition.second_pass.passes import SecondPass

        favoured = [*hotwords.lines.values()] if hotwords else []
        parts = (self.acoustics, self._vocabulary, self._decoder.texts)
        self._whisper = self._whisper or WhisperDecoder(self._bundle, self._device)
        return SecondPass(self._bundle, *parts, favoured, self._whisper)
