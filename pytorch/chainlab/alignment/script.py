"""A transcript as words to align, each tied to the place where it is written."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from chainlab.errors import ChainlabError
from chainlab.text.normalisation import Normaliser
from chainlab.text.words import UNSPACED
from chainlab.transcripts.words import Word

MAX_WORDS = 1_000_000
_SENTENCE_END = re.compile(r"[.?!…。？！]")
_SPACED_MARKS = re.compile(r"(?:\s[!?;:»][!?;:».,]*(?!\S))*")  # as French sets them


class _Token(NamedTuple):
    word: str
    line: int
    start: int
    end: int
    """Within the line, with the punctuation that clings to it."""


class Script:
    def __init__(self, lines: Mapping[int, str], normalise: Normaliser) -> None:
        """`lines` are by their numbers."""
        if sum(len(line.split()) for line in lines.values()) > MAX_WORDS:
            raise ChainlabError(
                f"the transcript has more than {MAX_WORDS:,} words; give this recording's part"
            )
        self._lines = lines = {number: normalise.visible(line) for number, line in lines.items()}
        normalise = normalise.within(lines.values())
        self.omissions = [each for line in lines.values() for each in normalise.omissions(line)]
        self._tokens = [
            _Token(word, number, *_with_punctuation(line, start, end))
            for number, line in lines.items()
            for word, start, end in normalise.with_spans(line)
        ]
        self.words = [token.word for token in self._tokens]
        if not self.words:
            raise ChainlabError("the transcript has no words; write what is said")

    def starts_sentence(self, place: int) -> bool:
        """Or a line. The place after the last word counts too."""
        if place in (0, len(self._tokens)):
            return True
        before, token = self._tokens[place - 1 : place + 1]
        between = self._lines[before.line][max(before.start, before.end - 3) : token.start]
        return before.line != token.line or bool(_SENTENCE_END.search(between))

    def line_of(self, place: int) -> int:
        return self._tokens[place].line

    def text(self, places: Sequence[int]) -> str:
        """What is written from the first of these words to the last."""
        lines = groupby(map(self._tokens.__getitem__, places), lambda token: token.line)
        parts = ((number, list(tokens)) for number, tokens in lines)
        return " ".join(self._lines[n][tokens[0].start : tokens[-1].end] for n, tokens in parts)

    def as_written(self, timed: Mapping[int, Word]) -> Iterator[Word]:
        """`timed` is by place. Words that were written as one become one."""
        group: list[int] = []
        for place in timed:
            token = self._tokens[place]
            last = self._tokens[group[-1]] if group else None
            if last and (last.line != token.line or last.end <= token.start):
                yield self._joined(group, timed)
                group = []
            group.append(place)
        if group:
            yield self._joined(group, timed)

    def as_lines(self, timed: Mapping[int, Word]) -> Iterator[Word]:
        return (self._joined(list(places), timed) for _, places in groupby(timed, self.line_of))

    def _joined(self, places: Sequence[int], timed: Mapping[int, Word]) -> Word:
        least = min(timed[place].confidence for place in places)
        return Word(self.text(places), timed[places[0]].start, timed[places[-1]].end, least)


def _with_punctuation(line: str, start: int, end: int) -> tuple[int, int]:
    def is_mark(place: int) -> bool:
        return 0 <= place < len(line) and unicodedata.category(line[place])[0] == "P"

    def parting(first: int, stop: int) -> int | None:
        """Without spaces, marks between two words go with the first, up to one that opens."""
        sides = line[max(0, first - 1) : first] + line[stop : stop + 1]
        if len(sides.strip()) < 2 or not UNSPACED.search(sides):
            return None
        opening = (n for n in range(first, stop) if unicodedata.category(line[n]) in ("Ps", "Pi"))
        return next(opening, stop)

    first, stop = start, end
    while is_mark(first - 1):
        first -= 1
    while is_mark(stop):
        stop += 1
    if line[max(0, first - 3) : first].strip() == "«":  # set apart, as in French
        first -= 2
    if spaced := _SPACED_MARKS.match(line, stop):
        stop = spaced.end()
    return parting(first, start) or first, parting(end, stop) or stop
