"""What every timed transcript comes down to."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Cue(NamedTuple):
    start: float
    end: float
    text: str
    speaker: str = ""
    place: str = ""
    """Where in its file the user finds it: a line, or a tier and a time."""


@dataclass(frozen=True)
class TimedTranscript:
    cues: list[Cue]
    tiers: list[str] = field(default_factory=list)
    ignored_tiers: list[str] = field(default_factory=list)
    origin: float = 0
    """The time in the audio at which the file's own clock starts."""
