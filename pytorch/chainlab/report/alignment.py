"""The page that shows an alignment, with its doubtful places first."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from chainlab.inference.alignment.result import Alignment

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
    return _template().render(
        name=name,
        audio=audio,
        offset=offset,
        doubts=sorted(_doubts(alignment), key=lambda each: (-each.weight, each.start)),
        words=alignment.written,
        doubtful=DOUBTFUL,
    )


@cache
def _template() -> jinja2.Template:
    pages = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    pages.filters["clock"] = clock
    return pages.from_string(Path(__file__).with_name("alignment.html").read_text("utf-8"))


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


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
