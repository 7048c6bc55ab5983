"""Finds the transcripts that are not of their audio, so that the network does not learn them.

The test is that of `chainlab align`. But very hard speech fails it even with the right words, and
that is the speech most worth learning; and a weak model passes almost any words. A corpus gives a
control that one recording lacks: the rivals, which are other clips' transcripts of about the same
length. A transcript that fits its audio better than all of them is kept, and one that several of
them beat is left out.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from heapq import nsmallest

from chainlab.adaptation.concatenation import ScoredCopy
from chainlab.alignment.agreement import agreement, confidence
from chainlab.alignment.differences import chance_matches
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.alignment.stretch import Placed, Stretch, place_words
from chainlab.search.word_spans import PhoneIds

Words = tuple[str, ...]

_MIN_RIVALS, _MAX_RIVALS = 10, 20
"""A wrong transcript beats n rivals by chance once in n + 1 times."""
_MAX_BETTER_SHARE = 0.1
"""Of the rivals of a transcript that agrees. They may differ from it by one misheard word."""


class Screen:
    """Threads may share it."""

    def __init__(
        self,
        hmms: GarbageModel,
        lexicon: Mapping[str, Sequence[PhoneIds]],
        transcripts: Iterable[Words],
    ) -> None:
        """`lexicon` has every word of the corpus's `transcripts`."""
        self._hmms, self._lexicon = hmms, lexicon
        self._lengths = {x: sum(len(lexicon[word][0]) for word in x) for x in transcripts}

    def passes(self, words: Words, audio: ScoredCopy) -> bool:
        agrees, rivals = self.agrees(words, audio), self._rivals(words)
        if len(rivals) < _MIN_RIVALS:
            return agrees
        own = self._fit(words, audio)
        better = sum(self._fit(rival, audio) > own for rival in rivals)
        return better <= (_MAX_BETTER_SHARE * len(rivals) if agrees else 0)

    def agrees(self, words: Words, audio: ScoredCopy) -> bool:
        """The test of `chainlab align` alone."""
        is_edge = [place in (0, len(words)) for place in range(len(words) + 1)]
        if not (placed := self._place(words, audio, is_edge)):
            return False
        starts, places = placed.path.starts, [label - 1 for label in placed.path.labels]
        lonely = chance_matches(places, len(words))
        found = (
            (confidence(margin), slice(starts[span.start], starts[span.stop]))
            for place, span, margin in zip(places, placed.spans, placed.margins, strict=True)
            if place not in lonely
        )
        return agreement(found, len(words), audio.is_speech).is_enough

    def _rivals(self, words: Words) -> list[Words]:
        lengths = self._lengths
        others = (each for each in lengths if each != words)
        return nsmallest(_MAX_RIVALS, others, key=lambda x: abs(lengths[x] - lengths[words]))

    def _fit(self, words: Words, audio: ScoredCopy) -> float:
        placed = self._place(words, audio)
        return placed.gain if placed else -math.inf

    def _place(
        self, words: Words, audio: ScoredCopy, starts_sentence: Sequence[bool] | None = None
    ) -> Placed | None:
        ways = [self._lexicon[word] for word in words]
        stretch = Stretch(ways, lambda: [audio.scores], starts_sentence=starts_sentence)
        return place_words(self._hmms, stretch)
