"""Audio in any common format, as the mono 16-bit samples that Kaldi takes."""

import io
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from chainlab.audio.distortion import (
    Signal,
    add_noise,
    random_stretch,
    reverberate,
    simulate_room,
)
from chainlab.audio.source import AUDIO_SUFFIXES, AudioSource, Distortion
from chainlab.errors import ChainlabError
from chainlab.files.folders import visible_files
from chainlab.kaldi.tables import split_archive_entry

FULL_SCALE = 32768
# Programs that write WAV to a pipe cannot know its size, and give one from here upwards.
_UNKNOWN_SIZE = 0x7F000000
_SIZES = re.compile(r"^(?:data| SSND) : (\d+) \(should be (\d+)\)", re.MULTILINE)
_UNRECOGNISED = 1  # libsndfile's code


class AudioError(ChainlabError):
    """Audio that cannot be read."""


class UnknownFormat(AudioError):
    """Audio that libsndfile does not know, whatever its suffix says."""


@dataclass(frozen=True)
class AudioInfo:
    duration: float
    sample_rate: int
    is_kaldi_wav: bool


class _SoundFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        """Or soundfile would seek after each read, which puts clicks into an MP3."""
        return False


def find_audio(folder: Path) -> list[Path]:
    return [path for path in visible_files(folder) if path.suffix.lower() in AUDIO_SUFFIXES]


@contextmanager
def open_audio(source: AudioSource) -> Iterator[soundfile.SoundFile]:
    with _open(source) as stream:
        try:
            with _SoundFile(stream) as audio:
                if not source.is_command and _lacks_promised_samples(audio):
                    raise AudioError(f"{source.location} is truncated; copy it again")
                yield audio
        except soundfile.LibsndfileError as error:
            problem = f"is truncated or not audio ({error.error_string})"
            kind = UnknownFormat if error.code == _UNRECOGNISED else AudioError
            raise kind(f"{source.location} {problem}") from None


def inspect(source: AudioSource) -> AudioInfo:
    """Read the header, and the last sample, which a truncated file lacks."""
    with open_audio(source) as audio:
        if audio.frames == 0:
            raise AudioError(f"{source.location} holds no samples; it is empty or truncated")
        if audio.format != "MP3":  # whose decoder complains aloud of a seek
            audio.seek(audio.frames - 1)
            if not len(audio.read(1)):
                raise AudioError(f"{source.location} is truncated; copy it again")
        is_plain = (audio.format, audio.subtype, audio.channels) == ("WAV", "PCM_16", 1)
        return AudioInfo(audio.frames / audio.samplerate / source.speed, audio.samplerate, is_plain)


def read_samples(source: AudioSource, sample_rate: int) -> NDArray[np.int16]:
    samples = read_signal(source, sample_rate)
    if source.distortion:
        samples = _distort(samples, source.distortion, sample_rate)
    return to_integers(samples * source.volume)


def to_integers(samples: Signal) -> NDArray[np.int16]:
    return np.asarray(np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1), np.int16)


def encode_wav(samples: NDArray[np.int16], sample_rate: int) -> bytes:
    wav = io.BytesIO()
    soundfile.write(wav, samples, sample_rate, "PCM_16", format="WAV")
    return wav.getvalue()


def read_signal(source: AudioSource, sample_rate: int) -> Signal:
    """Channels are averaged. A change of speed changes the pitch too, as `sox speed` does."""
    with open_audio(source) as audio:
        channels, stored_rate = audio.read(audio.frames, "float32", True), audio.samplerate
    samples: Signal = channels.mean(axis=1)
    if stored_rate * source.speed != sample_rate:
        samples = soxr.resample(samples, stored_rate * source.speed, sample_rate)
    return samples


def _distort(samples: Signal, distortion: Distortion, sample_rate: int) -> Signal:
    room, noise, snr, seed = distortion
    generator = np.random.default_rng(seed)
    if room.startswith("/"):
        samples = reverberate(samples, read_signal(AudioSource(room), sample_rate))
    elif room:
        samples = reverberate(samples, simulate_room(float(room), sample_rate, generator))
    if noise:
        whole = read_signal(AudioSource(noise), sample_rate)
        samples = add_noise(samples, random_stretch(whole, len(samples), generator), snr)
    return samples


def _lacks_promised_samples(audio: soundfile.SoundFile) -> bool:
    """libsndfile reads what there is of a WAV, AIFF or Ogg file, and says so only in its log."""
    if "Junk after the last page" in audio.extra_info:
        return "lacks an end-of-stream bit" in audio.extra_info
    sizes = _SIZES.search(audio.extra_info)
    return bool(sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_SIZE)


def _open(source: AudioSource) -> BinaryIO:
    if source.is_command:
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", source.location.removesuffix("|")],
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            message = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise AudioError(f"the command `{source.location}` failed: {message}")
        return io.BytesIO(done.stdout)
    try:
        if in_archive := split_archive_entry(source.location):
            return _read_from_archive(*in_archive)
        path = Path(source.location)
        return io.BytesIO(path.read_bytes()) if path.is_fifo() else path.open("rb")
    except OSError as error:
        raise AudioError(f"{source.location} cannot be opened ({error.strerror})") from None


def _read_from_archive(archive: Path, offset: str) -> BinaryIO:
    with archive.open("rb") as stream:
        stream.seek(int(offset))
        riff_header = stream.read(8)
        size = min(int.from_bytes(riff_header[4:], "little"), archive.stat().st_size)
        return io.BytesIO(riff_header + stream.read(size))
