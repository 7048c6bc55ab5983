"""Takes a recording and its transcript through the four passes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import pairwise
from pathlib import Path

from chainlab.acoustics.scores import Acoustics
from chainlab.alignment import differences
from chainlab.alignment.agreement import agreement, confidence
from chainlab.alignment.anchors import Anchor, BiasedDecoder, Heard, find_anchors
from chainlab.alignment.edges import PAUSE, Edges, SpectrumEdges
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.gmm_edges import GmmEdges
from chainlab.alignment.result import Alignment
from chainlab.alignment.scores import ScoredPiece, ScoredRecording, score_piece
from chainlab.alignment.script import Script
from chainlab.alignment.stretch import Stretch, place_words
from chainlab.alignment.timing import FramedWord, time_words
from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import cut_at_pauses
from chainlab.bundle.manifest import BUNDLED_GMM, Bundle
from chainlab.errors import ChainlabError
from chainlab.kaldi.gmm import MonophoneGmm
from chainlab.kernels.prefetch import prefetch
from chainlab.search.phone_graph import NO_PHONE
from chainlab.search.vocabulary import Vocabulary
from chainlab.search.word_spans import PhoneIds

Lexicon = Mapping[str, Sequence[PhoneIds]]

_MIN_WORDS_TO_CUT, _WORDS_PER_STRETCH = 80, 25
_MAX_WORDS_PER_SIDE = 200
"""Where there is no anchor for longer than this, the text is not of this audio."""
_UNKNOWN_PHONE = "SPN"


class Aligner:
    """Threads may share it."""

    def __init__(
        self, bundle: Bundle, acoustics: Acoustics, extra_words: Path | None = None
    ) -> None:
        self.sample_rate: int = bundle["sample_rate"]
        self._acoustics, self._hmms = acoustics, GarbageModel(bundle, acoustics.num_pdfs)
        self._vocabulary = Vocabulary(bundle, extra_words)
        self._phone_names = self._vocabulary.phone_names | {self._hmms.garbage: _UNKNOWN_PHONE}
        self._edges: Edges = SpectrumEdges(self.sample_rate)
        if bundle.has(BUNDLED_GMM):
            numbers = {name: n for n, name in self._phone_names.items()} | {PAUSE: self._hmms.pause}
            gmm = MonophoneGmm.read(bundle.file(BUNDLED_GMM))
            self._edges = GmmEdges(gmm, numbers, self.sample_rate)

    def align(
        self,
        blocks: Iterable[Signal],
        lines: Mapping[int, str],
        *,
        verbatim: bool = False,
        threads: int = 1,
    ) -> Alignment:
        """`lines` is the transcript, by their numbers. With `verbatim`, every word gets a time."""
        script = Script(lines, self._vocabulary.normalise)
        known = self._vocabulary.pronounce({*script.words} - {self._vocabulary.unknown_word})
        lexicon = {word: known.get(word, [(self._hmms.garbage,)]) for word in script.words}
        with closing(ScoredRecording(self._acoustics, self._edges.dim)) as audio:
            heard, duration = self._listen(blocks, script.words, lexicon, audio, threads)
            place = partial(self._place, script, lexicon, audio, verbatim)
            stretches = pairwise(_cuts(script.words, heard, audio.frames))
            framed = dict(each for part in prefetch(place, stretches, threads) for each in part)
            parted = differences.after_other_speech(framed, audio)
            for lonely in differences.chance_matches(framed, len(script.words), parted):
                del framed[lonely]
            _check_agreement(framed, len(script.words), audio, verbatim)
            words, phones = time_words(list(framed.values()), audio, self._edges)
            timed = dict(zip(framed, words, strict=True))
            gaps = differences.gaps_between(framed.values(), audio.frames)
            return Alignment(
                words=tuple(words),
                phones=tuple(phones),
                written=tuple(script.as_written(timed)),
                lines=tuple(script.as_lines(timed)),
                unspoken=tuple(differences.unspoken(script, timed, duration)),
                untranscribed=tuple(differences.untranscribed(script, timed, audio, gaps)),
                unknown=tuple(sorted(lexicon.keys() - {*known, self._vocabulary.unknown_word})),
                duration=duration,
                omissions=tuple(script.omissions),
            )

    def _listen(
        self,
        blocks: Iterable[Signal],
        words: Sequence[str],
        lexicon: Lexicon,
        audio: ScoredRecording,
        threads: int,
    ) -> tuple[list[Heard], float]:
        """Fill `audio`. Return what was heard, if the transcript needs cutting, and the length."""
        is_long = len(words) >= _MIN_WORDS_TO_CUT
        recognise = BiasedDecoder(self._hmms, words, lexicon) if is_long else None

        def listen(samples: Signal) -> tuple[ScoredPiece, list[Heard], int]:
            piece = score_piece(self._acoustics, self._hmms, self._edges, samples)
            return piece, recognise(piece.scores) if recognise else [], len(samples)

        heard, total = list[Heard](), 0
        pieces = cut_at_pauses(blocks, self.sample_rate)
        for piece, own, length in prefetch(listen, pieces, threads):
            heard += (each._replace(frame=audio.frames + each.frame) for each in own)
            audio.append(piece)
            total += length
        return heard, total / self.sample_rate

    def _place(
        self,
        script: Script,
        lexicon: Lexicon,
        audio: ScoredRecording,
        verbatim: bool,
        cuts: tuple[Anchor, Anchor],
    ) -> list[tuple[int, FramedWord]]:
        """The words that were said between two cuts, each with its place in the transcript."""
        start, end = cuts
        places = list(range(start.place, end.place))
        if not verbatim:
            del places[_MAX_WORDS_PER_SIDE:-_MAX_WORDS_PER_SIDE]
        stretch = Stretch(
            [lexicon[script.words[place]] for place in places],
            partial(audio.scores, start.frame, end.frame),
            start.left_phone,
            None if verbatim else [*map(script.starts_sentence, [*places, end.place])],
        )
        if not (placed := place_words(self._hmms, stretch)):
            raise ChainlabError(
                f"the {len(places)} words from line {script.line_of(start.place)} do not fit the "
                f"audio at {audio.seconds(start.frame):.0f} s; check that the two belong together"
            )
        path, found = placed.path, []
        for label, span, margin in zip(path.labels, placed.spans, placed.margins, strict=True):
            phones = [self._phone_names[path.phones[number]] for number in span]
            frames = [start.frame + frame for frame in path.starts[span.start : span.stop + 1]]
            place = places[label - 1]
            word = FramedWord(script.words[place], confidence(margin), phones, frames)
            found.append((place, word))
        return found


def _cuts(words: Sequence[str], heard: Sequence[Heard], frames: int) -> Iterator[Anchor]:
    """The start, some of the anchors, and the end. Those around a difference are always used."""
    yield (last := Anchor(0, 0, NO_PHONE))
    anchors = find_anchors(words, heard)
    for anchor, following in pairwise([*anchors, Anchor(len(words), frames, NO_PHONE)]):
        if following.place - last.place > _WORDS_PER_STRETCH:
            yield (last := anchor)
    yield Anchor(len(words), frames, NO_PHONE)


def _check_agreement(
    framed: Mapping[int, FramedWord], words: int, audio: ScoredRecording, verbatim: bool
) -> None:
    found = ((each.confidence, slice(*each.span)) for each in framed.values())
    of_text, is_enough = agreement(found, words, audio.is_speech)
    if not (audio.is_speech.any() and (verbatim or is_enough)):
        raise ChainlabError(
            f"its {words} words do not fit the audio, which agrees with {of_text:.0%} of them; "
            "check that the two belong together. If they do, --verbatim forces every word."
        )
