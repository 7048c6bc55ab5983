"""What aligning a recording gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from chainlab.lang.lexicon import Pronunciation
from chainlab.text.omissions import Omission
from chainlab.transcripts.words import Word


@dataclass(frozen=True)
class AlignedWord(Word):
    """A word, a phone or a line, with its place in the transcript."""

    line: int = 1
    paragraph: int = 1
    """The number of its first line."""
    speaker: str = ""


@dataclass(frozen=True)
class Passage:
    """A place where the transcript and the audio differ."""

    text: str
    """As it was written. Empty for speech that the transcript lacks."""
    line: int
    """Of the transcript, counted from 1: where the text is, or where the speech would go."""
    start: float
    end: float
    """For text that nobody said, these are the gap between the words around it."""


@dataclass(frozen=True)
class Alignment:
    words: tuple[AlignedWord, ...]
    """Those that were said, as the model spells them. Two speakers' words may overlap."""
    phones: tuple[AlignedWord, ...]
    written: tuple[AlignedWord, ...]
    """The same words with the transcript's own spelling and punctuation. `$3.50` is one."""
    lines: tuple[AlignedWord, ...]
    """Each line of the transcript, or as much of it as lies between its first and last word."""
    unspoken: tuple[Passage, ...]
    """Text that nobody said."""
    untranscribed: tuple[Passage, ...]
    """Speech, or a sound like it, that the transcript lacks."""
    unknown: tuple[str, ...]
    """Words without a pronunciation, whose times are rough."""
    duration: float
    omissions: tuple[Omission, ...] = ()
    """The transcript's labels and notes, and its signs whose reading is not known."""
    guessed: tuple[Pronunciation, ...] = ()
    """The words whose pronunciations are guesses."""
    readings: tuple[AlignedWord, ...] = ()
    """What was said for each written word that was not read in the usual way, with its times."""


def merged(parts: Sequence[Alignment]) -> Alignment:
    """Of the channels of one recording."""

    def joined(name: str) -> tuple[Any, ...]:
        return tuple(each for part in parts for each in getattr(part, name))

    timed = ("words", "phones", "written", "lines", "unspoken", "untranscribed", "readings")
    fields: dict[str, Any] = {x: tuple(sorted(joined(x), key=attrgetter("start"))) for x in timed}
    fields |= {name: tuple(sorted(set(joined(name)))) for name in ("unknown", "guessed")}
    return Alignment(**fields, duration=parts[0].duration, omissions=joined("omissions"))
