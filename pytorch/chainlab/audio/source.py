"""An entry of `wav.scp`, and the conversion that it asks for.

Kaldi reads only 16-bit PCM WAV. Other audio, and perturbed audio, is written as a pipe through
`python -m chainlab.audio`, so the entry is true for Kaldi's own programs as well. Feature
extraction recognises that pipe and converts in process, which saves a start-up per utterance.
"""

import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.kaldi.tables import split_archive_entry

AUDIO_SUFFIXES = {".aif", ".aiff", ".flac", ".mp3", ".ogg", ".opus", ".sph", ".wav"}
_CONVERTER = "python -m chainlab.audio "


class Distortion(NamedTuple):
    room: str
    """The absolute path of an impulse response, a simulated room's seconds of decay, or empty."""
    noise: str
    snr: float
    seed: int


@dataclass(frozen=True)
class AudioSource:
    location: str
    """A path, or a command that ends in `|`."""
    sample_rate: int | None = None
    speed: float = 1.0
    volume: float = 1.0
    distortion: Distortion | None = None

    @classmethod
    def parse(cls, entry: str) -> Self:
        if not (entry.startswith(_CONVERTER) and entry.endswith("|")):
            return cls(entry)
        return cls.from_arguments(shlex.split(entry.removeprefix(_CONVERTER).removesuffix("|")))

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> Self:
        location, rate, speed, volume, *rest = arguments
        distortion = Distortion(rest[0], rest[1], float(rest[2]), int(rest[3])) if rest else None
        return cls(location, int(rate), float(speed), float(volume), distortion)

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """Whatever the file is called, it is not taken for a command or a place in an archive."""
        location = str(path.absolute())
        is_plain = location == location.rstrip().rstrip("|") and not split_archive_entry(location)
        return cls(location if is_plain else f"{location}/")

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|")

    def entry(self) -> str:
        if self.sample_rate is None:
            return self.location
        conversion = [self.location, self.sample_rate, f"{self.speed:g}", f"{self.volume:g}"]
        return f"{_CONVERTER}{shlex.join(map(str, [*conversion, *(self.distortion or ())]))} |"
