"""What aligning a recording gives."""

from dataclasses import dataclass

from chainlab.text.omissions import Omission
from chainlab.transcripts.words import Word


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
    words: tuple[Word, ...]
    """Those that were said, as the model spells them."""
    phones: tuple[Word, ...]
    written: tuple[Word, ...]
    """The same words with the transcript's own spelling and punctuation. `$3.50` is one."""
    lines: tuple[Word, ...]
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
