"""An entry of `wav.scp`, and the conversion that it asks for.

Kaldi reads only 16-bit PCM WAV. Other audio, and perturbed audio, is written as a pipe through
`python -m chainlab.audio`, so the entry is true for Kaldi's own programs as well. Feature
extraction recognises that pipe and converts in process, which saves a start-up per utterance.
"""

import re
import shlex
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.kaldi.tables import split_archive_entry

_SUFFIXES = """
    .3g2 .3ga .3gp .aac .ac3 .adts .aif .aifc .aiff .amr .ape .asf .au .avi .awb .bwf .caf .dss .dts
    .eac3 .f4a .f4v .flac .flv .g722 .gsm .m2ts .m4a .m4b .m4r .m4v .mka .mkv .mov .mp2 .mp3 .mp4
    .mpc .mpeg .mpg .mpga .mts .mxf .nist .oga .ogg .ogv .oma .opus .ra .rf64 .rm .shn .snd .sph
    .spx .tak .ts .tta .vob .voc .w64 .wav .wave .weba .webm .wma .wmv .wv .wv1 .wv2
"""
AUDIO_SUFFIXES = frozenset(_SUFFIXES.split())
"""What counts as audio when a folder is searched. A file that is named is read by its content."""
_CONVERTER = "python -m chainlab.audio "
# A word as shlex.quote writes it, so that a shell would find nothing in it to run either.
_WORD = re.compile(r"""[\w@%+=:,./-]+|'[^']*'(?:"'"'[^']*')*""")
_CONVERSION = re.compile(rf"{re.escape(_CONVERTER)}((?:(?:{_WORD.pattern}) +)+)\|")
_TELEPHONE, _TRACK = "telephone", "track="


class Distortion(NamedTuple):
    room: str
    """The absolute path of an impulse response, a simulated room's seconds of decay, or empty."""
    noise: str
    snr: float
    seed: int
    is_telephone: bool = False


@dataclass(frozen=True)
class AudioSource:
    location: str
    """A path, or a command that ends in `|`."""
    sample_rate: int | None = None
    speed: float = 1.0
    volume: float = 1.0
    distortion: Distortion | None = None
    channel: int | None = None
    """Counted from 0. With none, the channels are mixed."""
    track: int | None = None
    """Counted from 0 among the file's sound tracks. With none, the one with speech is read."""
    content: bytes | None = field(default=None, repr=False)
    """The file's bytes, if they are in memory. `location` then only names them in messages."""

    @classmethod
    def parse(cls, entry: str) -> Self:
        """An entry that only resembles a conversion of ours is a command like any other."""
        if match := _CONVERSION.fullmatch(entry):
            with suppress(ValueError):
                return cls.from_arguments(list(map(_unquoted, _WORD.findall(match[1]))))
        return cls(entry)

    @classmethod
    def from_arguments(cls, arguments: list[str]) -> Self:
        location, rate, speed, volume, *rest = arguments
        names_track = rest and rest[-1].startswith(_TRACK)
        track = int(rest.pop().removeprefix(_TRACK)) if names_track else None
        if is_telephone := rest[4:5] == [_TELEPHONE]:
            del rest[4]
        channel, distortion = int(rest.pop()) if len(rest) % 2 else None, None
        if rest:
            distortion = Distortion(rest[0], rest[1], float(rest[2]), int(rest[3]), is_telephone)
        return cls(
            location, int(rate) or None, float(speed), float(volume), distortion, channel, track
        )

    @classmethod
    def of_file(cls, path: Path) -> Self:
        """Whatever the file is called, it is not taken for a command or a place in an archive."""
        location = str(path.absolute())
        is_plain = location == location.rstrip().rstrip("|") and not split_archive_entry(location)
        return cls(location if is_plain else f"{location}/")

    @property
    def is_command(self) -> bool:
        return self.location.endswith("|")

    def on_channel(self, channel: int | None) -> Self:
        """An entry that has already chosen its channel keeps it."""
        return replace(self, channel=channel) if self.channel is None else self

    def on_track(self, track: int | None) -> Self:
        """An entry that has already chosen its track keeps it."""
        return replace(self, track=track) if self.track is None else self

    def entry(self) -> str:
        if self.sample_rate is None and self.track is None:
            return self.location
        arguments = [self.location, self.sample_rate or 0, f"{self.speed:g}", f"{self.volume:g}"]
        if self.distortion:
            arguments += [*self.distortion[:4], *[_TELEPHONE] * self.distortion.is_telephone]
        if self.channel is not None:
            arguments.append(self.channel)
        if self.track is not None:
            arguments.append(f"{_TRACK}{self.track}")
        return f"{_CONVERTER}{shlex.join(map(str, arguments))} |"


def _unquoted(word: str) -> str:
    return word[1:-1].replace("'\"'\"'", "'") if word.startswith("'") else word


def is_audio(path: Path) -> bool:
    return path.suffix.lower() in AUDIO_SUFFIXES
