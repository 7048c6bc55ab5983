"""Takes a recording and its transcript through scoring, placing and timing."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, suppress
from itertools import groupby
from operator import attrgetter
from pathlib import Path

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment import differences
from chainlab.alignment.agreement import Agreement, agreement
from chainlab.alignment.edges import PAUSE, Edges, SpectrumEdges
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.gmm_edges import GmmEdges
from chainlab.alignment.placement import Framed, Placer, TooManyWords
from chainlab.alignment.result import AlignedWord, Alignment
from chainlab.alignment.scores import ScoredPiece, ScoredRecording, score_piece
from chainlab.alignment.script import Script
from chainlab.alignment.stress_marks import StressMarks
from chainlab.alignment.timing import time_words
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import cut_at_pauses
from chainlab.bundle.manifest import BUNDLED_GMM, Bundle
from chainlab.errors import ChainlabError
from chainlab.kaldi.gmm import MonophoneGmm
from chainlab.kernels.prefetch import prefetch
from chainlab.search.vocabulary import Vocabulary
from chainlab.search.word_spans import PhoneIds
from chainlab.transcripts.timed.cue import Cue
from chainlab.transcripts.words import Word

_UNKNOWN_PHONE = "SPN"
_MIN_AGREEMENT_WITHIN_TIERS = 0.6
"""With less, the intervals may be wrong, and the words are sought elsewhere too."""

_Limits = Mapping[int, Cue] | None
"""By line, the times within which the words were placed."""


class Aligner:
    """Threads may share it."""

    def __init__(
        self,
        bundle: Bundle,
        acoustics: Acoustics,
        extra_words: Path | None = None,
        dictionary: Path | None = None,
    ) -> None:
        """`extra_words` add to the model's pronunciations, and a `dictionary` replaces them."""
        self.sample_rate: int = bundle["sample_rate"]
        self._acoustics, self._hmms = acoustics, GarbageModel(bundle, acoustics.num_pdfs)
        self._vocabulary = Vocabulary(bundle, extra_words)
        if dictionary:
            self._vocabulary.replace_with(dictionary)
        self._phone_names = self._vocabulary.phone_names | {self._hmms.garbage: _UNKNOWN_PHONE}
        self._stress = StressMarks(bundle, self.phones, filter(None, (dictionary, extra_words)))
        self._edges: Edges = SpectrumEdges(self.sample_rate)
        if bundle.has(BUNDLED_GMM):
            numbers = {name: n for n, name in self._phone_names.items()} | {PAUSE: self._hmms.pause}
            gmm = MonophoneGmm.read(bundle.file(BUNDLED_GMM))
            self._edges = GmmEdges(gmm, numbers, self.sample_rate)

    @property
    def phones(self) -> list[str]:
        return self._vocabulary.plain_phones

    def align(
        self,
        blocks: Iterable[Signal],
        lines: Mapping[int, str],
        *,
        cues: Mapping[int, Cue] | None = None,
        has_tiers: bool = False,
        verbatim: bool = False,
        threads: int = 1,
    ) -> Alignment:
        """`lines` is the transcript, by their numbers. With `verbatim`, every word gets a time.

        `cues` are the times and speakers that the lines were given. Those of tiers are trusted,
        and those of subtitles only decide between repeated takes.
        """
        script = Script(lines, self._vocabulary.normalise, cues)
        readings = dict(script.other_readings())
        words = {*script.words, *(x for ways in readings.values() for way in ways for x in way)}
        known = self._vocabulary.pronounce(words - {self._vocabulary.unknown_word})
        lexicon: dict[str, list[PhoneIds]] = {
            x: known.get(x, [(self._hmms.garbage,)]) for x in words
        }
        with closing(ScoredRecording(self._acoustics, self._edges.dim)) as audio:
            duration = self._listen(blocks, audio, threads)
            placer = Placer(self._hmms, script, lexicon, audio, threads)
            framed, limits = _place(placer, script, audio, cues, has_tiers, verbatim)
            chosen = {}
            for places, others in readings.items():
                ways = [
                    script.words[places.start : places.stop],
                    *(x for x in others if known.keys() >= {*x}),
                ]
                if best := placer.best_reading(places, ways, framed):
                    chosen[places] = ways[best]
            if chosen:
                script.read_as(chosen)
                framed, limits = _place(placer, script, audio, cues, has_tiers, verbatim)
            _check_agreement(framed, script, audio, verbatim)

            timed = dict(sorted(self._timed(framed, script, audio, limits)))
            spoken = {place: word for place, (word, _) in timed.items()}
            gaps = differences.gaps_between(framed.values(), audio.frames)
            said = set(script.words)
            return Alignment(
                words=_by_time(script.located(word, place) for place, word in spoken.items()),
                phones=_by_time(
                    script.located(x, place) for place in timed for x in timed[place][1]
                ),
                written=_by_time(script.as_written(spoken)),
                lines=_by_time(script.as_lines(spoken)),
                unspoken=tuple(differences.unspoken(script, spoken, duration)),
                untranscribed=tuple(differences.untranscribed(script, spoken, audio, gaps)),
                unknown=tuple(sorted(said - {*known, self._vocabulary.unknown_word})),
                readings=_by_time(script.unusual_readings(spoken)),
                duration=duration,
                omissions=tuple(script.omissions),
                guessed=tuple(sorted({x for x in self._vocabulary.guessed if x.word in said})),
            )

    def _listen(self, blocks: Iterable[Signal], audio: ScoredRecording, threads: int) -> float:
        """Fill `audio`, and return its length."""

        def listen(samples: Signal) -> tuple[ScoredPiece, int]:
            return score_piece(self._acoustics, self._hmms, self._edges, samples), len(samples)

        total = 0
        for piece, length in prefetch(listen, cut_at_pauses(blocks, self.sample_rate), threads):
            audio.append(piece)
            total += length
        return total / self.sample_rate

    def _timed(
        self, framed: Framed, script: Script, audio: ScoredRecording, limits: _Limits
    ) -> Iterator[tuple[int, tuple[Word, list[Word]]]]:
        """By place, each word with its phones."""
        for line, group in groupby(framed, script.line_of if limits else lambda _: 0):
            places, within = list(group), limits[line][:2] if limits else (0, float("inf"))
            words = [framed[place] for place in places]
            found = time_words(words, audio, self._edges, self._phone_names, within)
            for place, (word, phones) in zip(places, found, strict=True):
                yield place, (word, self._stress(word.text, phones))


def _place(
    placer: Placer,
    script: Script,
    audio: ScoredRecording,
    cues: Mapping[int, Cue] | None,
    has_tiers: bool,
    verbatim: bool,
) -> tuple[Framed, _Limits]:
    within, agreeing = Framed(), -1.0
    if cues and has_tiers:
        with suppress(TooManyWords):
            within = placer.within_cues(cues, verbatim)
            agreeing = _agreement(within, script, audio).of_text
        if agreeing >= _MIN_AGREEMENT_WITHIN_TIERS:
            return within, cues
    try:
        framed = placer.anywhere(range(len(script.words)), range(audio.frames), verbatim)
    except TooManyWords:
        if agreeing < 0:
            raise
        framed = {}
    if 1.25 * agreeing >= _agreement(framed, script, audio).of_text:  # hard speech, rightly timed
        return within, cues
    return placer.moved_to_cues(framed, cues) if cues else framed, None


def _agreement(framed: Framed, script: Script, audio: ScoredRecording) -> Agreement:
    found = ((each.confidence, slice(*each.span)) for each in framed.values())
    return agreement(found, len(script.words), audio.is_speech)


def _check_agreement(
    framed: Framed, script: Script, audio: ScoredRecording, verbatim: bool
) -> None:
    of_text, is_enough = _agreement(framed, script, audio)
    if not (audio.is_speech.any() and (verbatim or is_enough)):
        raise ChainlabError(
            f"its {len(script.words)} words do not fit the audio, which agrees with {of_text:.0%} "
            "of them; check that the two belong together. If they do, --verbatim forces every word."
        )


def _by_time(words: Iterable[AlignedWord]) -> tuple[AlignedWord, ...]:
    return tuple(sorted(words, key=attrgetter("start")))
