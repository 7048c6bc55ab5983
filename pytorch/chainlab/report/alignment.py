"""The page that shows an alignment, with its doubtful places first."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from chainlab.alignment.result import AlignedWord, Alignment
from chainlab.report.templates import TEMPLATES
from chainlab.transcripts.subtitles.breaks import separator

DOUBTFUL = 0.5
_CONTEXT = 4


class Doubt(NamedTuple):
    weight: float
    """Roughly how many words are wrong here."""
    start: float
    end: float
    problem: str
    text: str
    before: str = ""
    after: str = ""


def render_alignment(name: str, alignment: Alignment, audio: str | None, offset: float) -> str:
    """`audio` is the address of the recording, which starts `offset` seconds into it."""
    return TEMPLATES.get_template("alignment.html").render(
        name=name,
        audio=audio,
        offset=offset,
        doubts=sorted(_doubts(alignment), key=lambda each: (-each.weight, each.start)),
        paragraphs=_paragraphs(alignment),
        doubtful=DOUBTFUL,
    )


def _doubts(alignment: Alignment) -> Iterator[Doubt]:
    for each in alignment.unspoken:
        problem = f"Not said (line {each.line})"
        yield Doubt(len(each.text.split()), each.start, each.end, problem, each.text)
    for each in alignment.untranscribed:
        problem = f"Not in the transcript (near line {each.line})"
        yield Doubt(max(1, 3 * (each.end - each.start)), each.start, each.end, problem, "")
    for words, _ in _paragraphs(alignment):
        for place, word in enumerate(words):
            if word.confidence < DOUBTFUL:
                problem = f"Sounds different (confidence {word.confidence:.2f})"
                sides = (words[max(0, place - _CONTEXT) : place], words[place + 1 :][:_CONTEXT])
                before, after = (" ".join(each.text for each in side) for side in sides)
                yield Doubt(
                    1 - word.confidence, word.start, word.end, problem, word.text, before, after
                )


def _paragraphs(alignment: Alignment) -> list[tuple[list[AlignedWord], list[str]]]:
    """Each one's words, and the space before each."""
    found = defaultdict(list)
    for word in alignment.written:
        found[word.paragraph].append(word)
    return [
        (words, ["", *(separator(a.text, b.text) for a, b in pairwise(words))])
        for words in found.values()
    ]
