"""A transcript as words to align, each tied to the place where it is written."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from chainlab.alignment.result import AlignedWord
from chainlab.errors import ChainlabError
from chainlab.text.normalisation import Normaliser
from chainlab.text.omissions import Omission
from chainlab.text.readings import other_readings
from chainlab.text.rules import UNKNOWN_WORD
from chainlab.text.words import UNSPACED
from chainlab.transcripts.timed.cue import Cue
from chainlab.transcripts.words import Word

MAX_WORDS = 1_000_000
_PARAGRAPH_PAUSE = 2.0
_SENTENCE_END = re.compile(r"[.?!…。？！]")
_SPACED_MARKS = re.compile(r"(?:\s[!?;:»][!?;:».,]*(?!\S))*")  # as French sets them


class _Token(NamedTuple):
    word: str
    line: int
    start: int
    end: int
    """Within the line, with the punctuation that clings to it."""


class Script:
    def __init__(
        self, lines: Mapping[int, str], normalise: Normaliser, cues: Mapping[int, Cue] | None = None
    ) -> None:
        """`lines` are by their numbers, and so are the `cues` of a timed transcript."""
        if sum(len(line.split()) for line in lines.values()) > MAX_WORDS:
            raise ChainlabError(
                f"the transcript has more than {MAX_WORDS:,} words; give this recording's part"
            )
        self._lines = lines = {number: normalise.visible(line) for number, line in lines.items()}
        self._normalise = normalise = normalise.within(lines.values())
        omitted = {number: list(normalise.omissions(line)) for number, line in lines.items()}
        self.omissions = [each for own in omitted.values() for each in own]
        self._turns = _turns_of(cues) if cues else dict(_turns_in(lines, omitted))
        self._tokens: list[_Token] = []
        self._unusual: set[tuple[int, int, int]] = set()
        for number, line in lines.items():
            found = normalise.with_spans(line)
            # A cue such as [door slams] is shown for as long as its writer chose.
            if not cues or any(each.word != UNKNOWN_WORD for each in found):
                self._tokens += (
                    _Token(x, number, *_with_punctuation(line, *at)) for x, *at in found
                )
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

    def other_readings(self) -> Iterator[tuple[range, list[tuple[str, ...]]]]:
        """The places of what can be read in other ways too, such as `911`, with those ways."""
        for (line, start, end), group in groupby(
            range(len(self.words)), lambda n: self._tokens[n][1:]
        ):
            first, *rest = group
            places = range(first, first + 1 + len(rest))
            spoken = other_readings(self._lines[line][start:end], self._normalise.rules.language)
            ways = dict.fromkeys(map(self._normalise, spoken))
            ways.pop(tuple(self.words[first : places.stop]), None)
            if ways:
                yield places, list(ways)

    def read_as(self, readings: Mapping[range, Sequence[str]]) -> None:
        """Put other words at these places. All later places move."""
        for places in sorted(readings, key=lambda each: -each.start):
            token = self._tokens[places.start]
            self._unusual.add(token[1:])
            self._tokens[places.start : places.stop] = (
                token._replace(word=x) for x in readings[places]
            )
        self.words = [token.word for token in self._tokens]

    def unusual_readings(self, timed: Mapping[int, Word]) -> Iterator[AlignedWord]:
        """Those of `read_as`, each as one word."""
        for written, group in groupby(timed, lambda place: self._tokens[place][1:]):
            if written in self._unusual:
                places = list(group)
                spoken = " ".join(self.words[place] for place in places)
                yield replace(self._joined(places, timed), text=spoken)

    def located(self, word: Word, place: int) -> AlignedWord:
        """`word` with the line, the paragraph and the speaker of a place."""
        line = self.line_of(place)
        return AlignedWord(
            word.text, word.start, word.end, word.confidence, line, *self._turns[line]
        )

    def text(self, places: Sequence[int]) -> str:
        """What is written from the first of these words to the last."""
        lines = groupby(map(self._tokens.__getitem__, places), lambda token: token.line)
        parts = ((number, list(tokens)) for number, tokens in lines)
        return " ".join(self._lines[n][tokens[0].start : tokens[-1].end] for n, tokens in parts)

    def as_written(self, timed: Mapping[int, Word]) -> Iterator[AlignedWord]:
        """`timed` is by place. Words that were written as one become one."""
        group: list[int] = []
        for place in timed:
            token = self._tokens[place]
            last = self._tokens[group[-1]] if group else None
            if last and not self._are_one_word(last, token):
                yield self._joined(group, timed)
                group = []
            group.append(place)
        if group:
            yield self._joined(group, timed)

    def as_lines(self, timed: Mapping[int, Word]) -> Iterator[AlignedWord]:
        return (self._joined(list(places), timed) for _, places in groupby(timed, self.line_of))

    def _are_one_word(self, first: _Token, second: _Token) -> bool:
        """As the parts of `$3.50` or `Q1`. Chinese words touch each other too, and stay apart."""
        if first.line != second.line or first.end < second.start:
            return False
        edges = self._lines[first.line][max(0, second.start - 1) : second.start + 1]
        return first.end > second.start or not UNSPACED.search(edges)

    def _joined(self, places: Sequence[int], timed: Mapping[int, Word]) -> AlignedWord:
        least = min(timed[place].confidence for place in places)
        whole = Word(self.text(places), timed[places[0]].start, timed[places[-1]].end, least)
        return self.located(whole, places[0])


def _turns_of(cues: Mapping[int, Cue]) -> dict[int, tuple[int, str]]:
    """Each cue's paragraph and speaker. A paragraph lasts until a long pause or another speaker."""
    turns, paragraph, last = {}, 0, None
    for number, cue in cues.items():
        if not last or cue.speaker != last.speaker or cue.start > last.end + _PARAGRAPH_PAUSE:
            paragraph = number
        turns[number], last = (paragraph, cue.speaker), cue
    return turns


def _turns_in(
    lines: Mapping[int, str], omitted: Mapping[int, Sequence[Omission]]
) -> Iterator[tuple[int, tuple[int, str]]]:
    """The same for plain text. A line that ends within a sentence has only been wrapped."""
    paragraph, speaker = 0, ""
    for number, line in lines.items():
        labels = (each.written for each in omitted[number] if each.kind == "label")
        label = next(filter(line.lstrip("->– ").startswith, labels), None)
        before = lines.get(number - 1, "").strip()
        if label or not before or _SENTENCE_END.search(before[-2:]):
            paragraph, speaker = number, label.rstrip(":") if label else speaker
        yield number, (paragraph, speaker)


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
