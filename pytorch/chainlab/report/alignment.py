"""The page that shows an alignment, with its doubtful places first."""

from collections.abc import Iterator
from typing import NamedTuple

from chainlab.alignment.result import Alignment
from chainlab.report.templates import TEMPLATES

DOUBTFUL = 0.5


class Doubt(NamedTuple):
    weight: float
    """Roughly how many words are wrong here."""
    start: float
    end: float
    problem: str
    text: str


def render_alignment(name: str, alignment: Alignment, audio: str | None, offset: float) -> str:
    """`audio` is the address of the recording, which starts `offset` seconds into it."""
    return TEMPLATES.get_template("alignment.html").render(
        name=name,
        audio=audio,
        offset=offset,
        doubts=sorted(_doubts(alignment), key=lambda each: (-each.weight, each.start)),
        words=alignment.written,
        doubtful=DOUBTFUL,
    )


def _doubts(alignment: Alignment) -> Iterator[Doubt]:
    for each in alignment.unspoken:
        problem = f"Not said (line {each.line})"
        yield Doubt(len(each.text.split()), each.start, each.end, problem, each.text)
    for each in alignment.untranscribed:
        problem = f"Not in the transcript (near line {each.line})"
        yield Doubt(max(1, 3 * (each.end - each.start)), each.start, each.end, problem, "")
    for word in alignment.written:
        if word.confidence < DOUBTFUL:
            problem = f"Sounds different (confidence {word.confidence:.2f})"
            yield Doubt(1 - word.confidence, word.start, word.end, problem, word.text)
