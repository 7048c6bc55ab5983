"""Places a transcript's words in a scored recording: between anchors, or within given times."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from statistics import fmean

from chainlab.alignment import differences
from chainlab.alignment.agreement import confidence
from chainlab.alignment.anchors import Anchor, BiasedDecoder, Heard, find_anchors, find_excerpts
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.scores import ScoredRecording
from chainlab.alignment.script import Script
from chainlab.alignment.stretch import Stretch, place_words
from chainlab.alignment.timing import FramedWord
from chainlab.errors import ChainlabError
from chainlab.kernels.prefetch import prefetch
from chainlab.search.phone_graph import NO_PHONE
from chainlab.search.word_spans import PhoneIds
from chainlab.transcripts.timed.cue import Cue

Framed = dict[int, FramedWord]
"""The words that were said, by their places in the transcript, and in that order."""

_MIN_WORDS_TO_CUT, _WORDS_PER_STRETCH = 80, 25
_MAX_WORDS_PER_SIDE = 200
"""Where there is no anchor for longer than this, the text is not of this audio."""
_MAX_SECONDS_PER_WORD, _SPARE_SECONDS = 0.8, 5
"""A text takes no longer than this, unless the audio has other speech too."""
_MAX_CUE_ERROR, _MAX_GAP_SECONDS = 1.0, 0.5
_MAX_LOSS_OF_CONFIDENCE = 0.15


class Placer:
    def __init__(
        self,
        hmms: GarbageModel,
        script: Script,
        lexicon: Mapping[str, Sequence[PhoneIds]],
        audio: ScoredRecording,
        threads: int,
    ) -> None:
        self._hmms, self._script, self._lexicon = hmms, script, lexicon
        self._audio, self._threads = audio, threads

    def anywhere(self, places: Sequence[int], frames: range, verbatim: bool) -> Framed:
        """The words at these places, in their order, wherever they are in these frames."""
        words = [self._script.words[place] for place in places]
        is_part = len(frames) > 2 * self._longest(len(words))
        heard = self._recognise(words, frames) if is_part or len(words) >= _MIN_WORDS_TO_CUT else []
        start, end = Anchor(0, frames.start, NO_PHONE), Anchor(len(words), frames.stop, NO_PHONE)
        excerpts = find_excerpts(words, heard, self._longest(len(words))) if is_part else []
        candidates = [self._around(each, start, end) for each in excerpts]
        candidates = candidates or [[start, *_cuts(find_anchors(words, heard), end), end]]
        placed = (self._between_cuts(places, cuts, verbatim) for cuts in candidates)
        framed = max(placed, key=lambda each: sum(word.confidence for word in each.values()))
        ranks = {place: rank for rank, place in enumerate(places)}
        by_rank = {ranks[place]: word for place, word in framed.items()}
        parted = differences.after_other_speech(by_rank, self._audio)
        for lonely in differences.chance_matches(by_rank, len(places), parted):
            del framed[places[lonely]]
        return framed

    def within_cues(self, cues: Mapping[int, Cue], verbatim: bool) -> Framed:
        """Each line within its own times. Speech that another's overlaps is too hard to judge."""
        framed, overlapped = Framed(), _overlapped(cues)
        for line, places in self._lines():
            frames = self._audio.frames_within(*cues[line][:2])
            for is_forced in (True, False) if verbatim or line in overlapped else (False,):
                try:
                    framed |= self.anywhere(places, frames, is_forced)
                    break
                except TooManyWords:
                    if verbatim:
                        raise
        return framed

    def moved_to_cues(self, framed: Framed, cues: Mapping[int, Cue]) -> Framed:
        """A line that is said more than once goes where its cue is, if it fits there as well."""
        lines = [
            (line, own)
            for line, places in self._lines()
            if (own := [x for x in places if x in framed])
        ]
        moved, limit = dict(framed), self._audio.frames
        for backwards in (True, False):  # a line may have to wait until its neighbour has moved
            for number in sorted(range(len(lines)), reverse=backwards):
                line, places = lines[number]
                start, end = cues[line].start - _MAX_CUE_ERROR, cues[line].end + _MAX_CUE_ERROR
                given = self._audio.frames_within(start, end)
                if moved[places[0]].span[0] in given and moved[places[-1]].span[1] - 1 in given:
                    continue
                low = moved[lines[number - 1][1][-1]].span[1] if number else 0
                high = moved[lines[number + 1][1][0]].span[0] if number + 1 < len(lines) else limit
                cuts = (
                    Anchor(0, max(low, given.start), NO_PHONE),
                    Anchor(len(places), min(high, given.stop), NO_PHONE),
                )
                there = self._stretch(places, cuts, verbatim=False) or {}
                if len(there) == len(places):
                    loss = fmean(moved[x].confidence - there[x].confidence for x in places)
                    moved |= there if loss < _MAX_LOSS_OF_CONFIDENCE else {}
        return moved

    def best_reading(self, places: range, ways: Sequence[Sequence[str]], framed: Framed) -> int:
        """Which of these `ways` to read what is at `places` fits best, between its neighbours."""
        before, after = framed.get(places.start - 1), framed.get(places.stop)
        slack = round(_MAX_SECONDS_PER_WORD * max(map(len, ways)) / self._audio.frame_seconds)
        # Across a longer gap, the longest reading would win by taking in other speech.
        if own := [framed[x] for x in places if x in framed]:
            near = _MAX_GAP_SECONDS / self._audio.frame_seconds
            before = before if before and abs(own[0].span[0] - before.span[1]) <= near else None
            after = after if after and abs(after.span[0] - own[-1].span[1]) <= near else None
        elif before and after and not 0 <= after.span[0] - before.span[1] <= slack:
            after = None
        if not (spans := [word.span for word in (before, *own, after) if word]):
            return 0
        start = max(0, min(x[0] for x in spans) - slack * (not before))
        end = min(max(x[1] for x in spans) + slack * (not after), self._audio.frames)
        other = [(self._hmms.garbage,), (self._hmms.pause,)]
        sides = [self._lexicon[word.text] if word else other for word in (before, after)]

        def gain(words: Sequence[str]) -> float:
            spoken = [sides[0], *map(self._lexicon.__getitem__, words), sides[1]]
            placed = place_words(
                self._hmms, Stretch(spoken, lambda: self._audio.scores(start, end))
            )
            return placed.gain if placed else -float("inf")

        return max(range(len(ways)), key=lambda number: gain(ways[number]))

    def _around(self, anchors: Sequence[Anchor], start: Anchor, end: Anchor) -> list[Anchor]:
        """The cuts of an excerpt, whose first and last words are near its anchors."""
        earliest = anchors[0].frame - self._longest(anchors[0].place)
        latest = anchors[-1].frame + self._longest(end.place - anchors[-1].place)
        end = end._replace(frame=min(end.frame, latest))
        return [start._replace(frame=max(start.frame, earliest)), *_cuts(anchors, end), end]

    def _lines(self) -> Iterator[tuple[int, list[int]]]:
        lines = groupby(range(len(self._script.words)), self._script.line_of)
        return ((line, list(places)) for line, places in lines)

    def _longest(self, words: int) -> int:
        """In frames."""
        return round((words * _MAX_SECONDS_PER_WORD + _SPARE_SECONDS) / self._audio.frame_seconds)

    def _recognise(self, words: Sequence[str], frames: range) -> list[Heard]:
        decode = BiasedDecoder(self._hmms, words, self._lexicon)

        def listen(piece: range) -> list[Heard]:
            found = decode(self._audio.scores(piece.start, piece.stop))
            return [each._replace(frame=piece.start + each.frame) for each in found]

        return [
            x for own in prefetch(listen, self._audio.pieces(frames), self._threads) for x in own
        ]

    def _between_cuts(self, places: Sequence[int], cuts: list[Anchor], verbatim: bool) -> Framed:
        """If forced words do not fit between two cuts, an anchor there was false, and both go."""
        found: dict[tuple[Anchor, Anchor], Framed | None] = {}
        while True:
            new = [pair for pair in pairwise(cuts) if pair not in found]
            results = prefetch(
                lambda pair: self._stretch(places, pair, verbatim), new, self._threads
            )
            found.update(zip(new, results, strict=True))
            false = {cut for pair in pairwise(cuts) if found[pair] is None for cut in pair}
            if not false:
                return {
                    x: word for pair in pairwise(cuts) for x, word in (found[pair] or {}).items()
                }
            if len(cuts) == 2:
                line, seconds = self._script.line_of(places[0]), self._audio.seconds(cuts[0].frame)
                raise TooManyWords(
                    f"the {len(places)} words from line {line} do not fit the audio at "
                    f"{seconds:.0f} s; check that the two belong together"
                )
            cuts = [cuts[0], *(cut for cut in cuts[1:-1] if cut not in false), cuts[-1]]

    def _stretch(
        self, all_places: Sequence[int], cuts: tuple[Anchor, Anchor], verbatim: bool
    ) -> Framed | None:
        """The words that were said between two cuts. None if forced words do not fit."""
        start, end = cuts
        script, places = self._script, list(all_places[start.place : end.place])
        if end.frame <= start.frame:
            return None if verbatim else {}
        edges = [*places, places[-1] + 1]
        if not verbatim:
            del places[_MAX_WORDS_PER_SIDE:-_MAX_WORDS_PER_SIDE]
            del edges[_MAX_WORDS_PER_SIDE : -_MAX_WORDS_PER_SIDE - 1]
        stretch = Stretch(
            [self._lexicon[script.words[place]] for place in places],
            lambda: self._audio.scores(start.frame, end.frame),
            start.left_phone,
            None if verbatim else [*map(script.starts_sentence, edges)],
        )
        if not (placed := place_words(self._hmms, stretch)):
            return None
        path, framed = placed.path, Framed()
        for label, span, margin in zip(path.labels, placed.spans, placed.margins, strict=True):
            phones, place = path.phones[span.start : span.stop], places[label - 1]
            frames = [start.frame + frame for frame in path.starts[span.start : span.stop + 1]]
            framed[place] = FramedWord(script.words[place], confidence(margin), phones, frames)
        return framed


class TooManyWords(ChainlabError):
    """Forced words need more time than the audio has."""


def _cuts(anchors: Sequence[Anchor], end: Anchor) -> Iterator[Anchor]:
    """Some of the anchors. The outermost, and those around a difference, are always used."""
    last = 0
    for anchor, following in pairwise([*anchors, end]):
        if not last or following is end or following.place - last > _WORDS_PER_STRETCH:
            last = anchor.place
            yield anchor


def _overlapped(cues: Mapping[int, Cue]) -> set[int]:
    """The lines whose times are mostly another's too."""
    found, under_way = set[int](), list[int]()
    for line, cue in sorted(cues.items(), key=lambda each: each[1].start):
        under_way = [other for other in under_way if cues[other].end > cue.start]
        for other in under_way:
            shared = min(cue.end, cues[other].end) - cue.start
            found.update(x for x in (line, other) if 2 * shared > cues[x].end - cues[x].start)
        under_way.append(line)
    return found
