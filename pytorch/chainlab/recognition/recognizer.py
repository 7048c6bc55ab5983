"""`Recognizer`: from audio of any length to words with times."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from chainlab.alignment.result import Alignment
from chainlab.audio.distortion import Signal
from chainlab.audio.given import GivenAudio, given_blocks
from chainlab.audio.pauses import cut_at_pauses, is_silent
from chainlab.bundle.opening import open_bundle
from chainlab.errors import AudioError, ChainlabError
from chainlab.kernels.cores import usable_cores
from chainlab.kernels.prefetch import prefetch
from chainlab.recognition.engines import Engine, engine_for
from chainlab.recognition.enhanced import EnhancedEngine
from chainlab.recognition.stream import Stream
from chainlab.search.phrases import Given, Phrases
from chainlab.transcripts.boundaries import place_in_recording
from chainlab.transcripts.words import Transcript, Word

if TYPE_CHECKING:
    from chainlab.enhancement.enhancer import Enhancer

Audio = Callable[[int], Iterable[Signal]]
"""Gives a recording's blocks at a sample rate."""

MAX_DEFAULT_THREADS = 4  # part of their work holds Python's lock


@dataclass(frozen=True)
class _Piece:
    start: float
    samples: Signal


_End = float | AudioError
"""After a recording's pieces: its duration, or why it could not be read to the end."""


class Recognizer:
    """A trained model, ready to transcribe.

    >>> Recognizer.load("exp/chain/model").transcribe("call.flac").text
    'PLEASE HOLD'
    """

    def __init__(self, engine: Engine, sample_rate: int, threads: int = 1) -> None:
        """Internal: use `load`."""
        self._engine = engine
        self._rate, self._threads = sample_rate, threads

    @classmethod
    def load(
        cls,
        model: str | PathLike[str],
        *,
        device: str = "auto",
        grammar: Given | None = None,
        hotwords: Given | None = None,
        leniency: float | None = None,
        second_pass: bool = True,
        threads: int | None = None,
        trust_code: bool = False,
    ) -> Self:
        """`model` is a bundle, or `english`; `device` is `auto`, `cpu` or `cuda`.

        With `grammar`, only those phrases are recognised. `hotwords` are favoured in open speech.
        Either is a list of phrases, or the `Path` of a file with one on each line. A grammar's
        may be templates, and with more `leniency` than the usual 4 it takes speech more readily.
        Without its `second_pass`, a model on Whisper gives words as its lexicon spells them.
        A long recording is shared among `threads`; by default, one for each core up to four.
        `trust_code` lets a bundle run its own Python, if it needs to.
        """
        phrases = Phrases.of(grammar, hotwords, leniency)
        bundle = open_bundle(Path(model), trust_code)
        threads = threads or min(usable_cores(), MAX_DEFAULT_THREADS)
        return cls(engine_for(bundle, device, phrases, second_pass), bundle["sample_rate"], threads)

    def transcribe(
        self, audio: GivenAudio, sample_rate: float | None = None, *, track: int | None = None
    ) -> Transcript:
        """`audio` is a file or its bytes, or an array at `sample_rate`: floats within ±1, or int16.

        `track` is one of the file's sound tracks, counted from 0; by default, the one with speech.
        """
        blocks = given_blocks(audio, sample_rate, track, self._rate)
        (result,) = transcribe_all(self, [lambda _: blocks], self._threads)
        if isinstance(result, AudioError):
            raise result
        return result

    def align(
        self,
        audio: GivenAudio,
        text: str,
        sample_rate: float | None = None,
        *,
        verbatim: bool = False,
        track: int | None = None,
    ) -> Alignment:
        """The times of the words of `text`. Those that nobody said get none, unless `verbatim`."""
        if not (aligner := getattr(self._engine, "aligner", None)):
            raise ChainlabError("this model cannot align; alignment needs a chain model")
        lines = dict(enumerate(text.splitlines(), 1))
        blocks = given_blocks(audio, sample_rate, track, self._rate)
        found: Alignment = aligner.align(blocks, lines, verbatim=verbatim, threads=self._threads)
        return found

    def stream(
        self,
        sample_rate: float,
        *,
        grammar: Given | None = None,
        hotwords: Given | None = None,
        leniency: float | None = None,
    ) -> Stream:
        """For audio that arrives in pieces. Any number of streams may run at once.

        A `grammar` or `hotwords` take the place of the recogniser's own, for this stream.
        """
        engine = self._engine
        if phrases := Phrases.of(grammar, hotwords, leniency):
            if not (with_phrases := getattr(engine, "with_phrases", None)):
                raise ChainlabError("grammars and hotwords need a chain model")
            engine = with_phrases(phrases)
        return Stream(engine.online_decoder(), sample_rate, self._rate)

    def _batches(self, recordings: Iterable[Audio]) -> Iterator[list[_Piece | _End]]:
        batch: list[_Piece | _End] = []
        held = 0
        for audio in recordings:
            for item in self._pieces(audio):
                batch.append(item)
                held += len(item.samples) if isinstance(item, _Piece) else 0
                if held >= self._engine.batch_seconds * self._rate:
                    yield batch
                    batch, held = [], 0
        yield batch

    def _pieces(self, audio: Audio) -> Iterator[_Piece | _End]:
        position, most = 0, self._engine.joined_seconds * self._rate
        try:
            for samples in _joined(cut_at_pauses(audio(self._rate), self._rate), most):
                if not is_silent(samples, self._rate):
                    yield _Piece(position / self._rate, samples)
                position += len(samples)
        except AudioError as error:
            yield error
        else:
            yield position / self._rate

    def _recognise(self, batch: list[_Piece | _End]) -> list[list[Word] | _End]:
        pieces = [item.samples for item in batch if isinstance(item, _Piece)]
        found = iter(self._engine.recognise(pieces) if pieces else ())
        return [
            self._placed(next(found), each) if isinstance(each, _Piece) else each for each in batch
        ]

    def _placed(self, words: list[Word], piece: _Piece) -> list[Word]:
        return place_in_recording(words, piece.samples, self._rate, piece.start)


def _joined(pieces: Iterable[Signal], most_samples: float) -> Iterator[Signal]:
    held: list[Signal] = []
    for piece in pieces:
        if held and sum(map(len, held)) + len(piece) > most_samples:
            yield np.concatenate(held)
            held = []
        held.append(piece)
    if held:
        yield np.concatenate(held)


def with_enhancer(recognizer: Recognizer, enhancer: "Enhancer") -> Recognizer:
    """One that hears the enhanced audio wherever that makes it surer of the words."""
    engine = EnhancedEngine(recognizer._engine, enhancer, recognizer._rate)
    return Recognizer(engine, engine.sample_rate, recognizer._threads)


def transcribe_all(
    recognizer: Recognizer, recordings: Iterable[Audio], threads: int
) -> Iterator[Transcript | AudioError]:
    """A result for each recording, in order. Short ones share a batch, and long ones span many."""
    words: list[Word] = []
    for results in prefetch(recognizer._recognise, recognizer._batches(recordings), threads):
        for result in results:
            if isinstance(result, list):
                words += result
            else:
                yield result if isinstance(result, AudioError) else Transcript(tuple(words), result)
                words = []
