"""An entry of `wav.scp`, and the conversion that it asks for.

Kaldi reads only 16-bit PCM WAV. Other audio, and perturbed audio, is written as a pipe through
`python -m chainlab.audio`, so the entry is true for Kaldi's own programs as well. Feature
extraction recognises that pipe and converts in process, which saves a start-up per utterance.
"""

import shlex
from dataclasses import dataclass
from typing import Self

_CONVERTER = "python -m chainlab.audio "


@dataclass(frozen=True)
class AudioSource:
    location: str
    """A path, or a command that ends in `|`."""
    sample_rate: int | None = None
    speed: float = 1.0
    volume: float = 1.0

    @classmethod
    def parse(cls, entry: str) -> Self:
        if not (entry.startswith(_CONVERTER) and entry.endswith("|")):
            return cls(entry)
        return cls.from_arguments(shlex.split(entry.removeprefix(_CONVERTER).removesuffix("|")))

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> Self:
        location, rate, speed, volume = arguments
        return cls(location, int(rate), float(speed), float(volume))

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|")

    def entry(self) -> str:
        if self.sample_rate is None:
            return self.location
        conversion = f"{self.sample_rate} {self.speed:g} {self.volume:g}"
        return f"{_CONVERTER}{shlex.quote(self.location)} {conversion} |"
