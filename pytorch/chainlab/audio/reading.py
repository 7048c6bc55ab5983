"""A whole recording, as the mono 16-bit samples that Kaldi takes."""

import io
import tempfile
import wave
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.conversion import resampled, to_mono
from chainlab.audio.distortion import (
    Signal,
    add_noise,
    random_stretch,
    reverberate,
    simulate_room,
    through_telephone,
)
from chainlab.audio.opening import version_of
from chainlab.audio.source import AudioSource, Distortion, is_audio
from chainlab.audio.tracks import open_audio
from chainlab.errors import AudioError
from chainlab.files.folders import visible_files

if TYPE_CHECKING:
    from chainlab.audio.decoding import Block, Decoder

FULL_SCALE = 32768
_CHECKED_SECONDS = 2
_KEPT_BACKGROUNDS, _MAX_BYTES_IN_MEMORY = 256, 2**20


@dataclass(frozen=True)
class AudioInfo:
    duration: float
    sample_rate: int
    is_kaldi_wav: bool
    track: int | None = None
    """The one that was read, if the file has several."""


def find_audio(folder: Path) -> list[Path]:
    return list(filter(is_audio, visible_files(folder)))


def inspect(source: AudioSource) -> AudioInfo:
    """Headers can be wrong, so the length is found by decoding: the end alone, if that is exact."""
    with open_audio(source) as audio:
        skipped = max(0, int(audio.stated_duration) - _CHECKED_SECONDS) * audio.seeks_exactly
        rest = sum(len(_mono(block, source)) / block.rate for block in audio.blocks(skipped))
        if not rest:
            raise AudioError(f"{source.location} holds no samples; it is empty or truncated")
        duration = (skipped + rest) / source.speed
        track = audio.track if len(audio.track_names) > 1 else None
        return AudioInfo(duration, audio.sample_rate, audio.is_kaldi_wav, track)


def read_samples(source: AudioSource, sample_rate: int) -> NDArray[np.int16]:
    return np.concatenate([np.zeros(0, np.int16), *sample_blocks(source, sample_rate)])


def sample_blocks(source: AudioSource, sample_rate: int) -> Iterator[NDArray[np.int16]]:
    """With all that `source` asks for. Only a distortion needs the recording whole."""
    if source.distortion:
        samples = _distort(read_signal(source, sample_rate), source.distortion, sample_rate)
        yield to_integers(samples * source.volume)
        return
    with open_audio(source) as audio:
        for block in signal_blocks(audio, source, sample_rate):
            yield to_integers(block * source.volume)


def read_signal(source: AudioSource, sample_rate: int) -> Signal:
    with open_audio(source) as audio:
        return np.concatenate([np.zeros(0, np.float32), *signal_blocks(audio, source, sample_rate)])


def signal_blocks(
    audio: "Decoder", source: AudioSource, sample_rate: int, start: float = 0
) -> Iterator[Signal]:
    """A change of speed changes the pitch too, as `sox speed` does."""
    for rate, blocks in groupby(audio.blocks(start), lambda block: block.rate):
        mono = (_mono(block, source) for block in blocks)
        yield from resampled(mono, rate * source.speed, sample_rate, source.location)


def to_integers(samples: Signal) -> NDArray[np.int16]:
    return np.asarray(np.rint(samples * FULL_SCALE).clip(-FULL_SCALE, FULL_SCALE - 1), np.int16)


def encode_wav(samples: NDArray[np.int16], sample_rate: int) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as wav:
        wav.setparams((1, samples.itemsize, sample_rate, len(samples), "NONE", ""))
        wav.writeframes(samples.tobytes())
    return content.getvalue()


def _mono(block: "Block", source: AudioSource) -> Signal:
    if source.channel is None:
        return to_mono(block.samples)
    if source.channel >= len(block.samples):
        raise AudioError(
            f"{source.location} has {len(block.samples)} channel(s), so no channel "
            f"{source.channel}; count them from 0"
        )
    return to_mono(block.samples[source.channel, None])


def _distort(samples: Signal, distortion: Distortion, sample_rate: int) -> Signal:
    room, noise, snr, seed, is_telephone = distortion
    generator = np.random.default_rng(seed)
    if room.startswith("/"):
        samples = reverberate(samples, _background(room, sample_rate))
    elif room:
        samples = reverberate(samples, simulate_room(float(room), sample_rate, generator))
    if noise:
        whole = _background(noise, sample_rate)
        samples = add_noise(samples, random_stretch(whole, len(samples), generator), snr)
    return through_telephone(samples, sample_rate, generator) if is_telephone else samples


def _background(location: str, sample_rate: int) -> Signal:
    """A noise or an impulse response. Many utterances share each, so it is decoded only once."""
    source = AudioSource(location)
    return _decoded_background(source, sample_rate, version_of(source))


@lru_cache(maxsize=_KEPT_BACKGROUNDS)
def _decoded_background(source: AudioSource, sample_rate: int, version: object) -> Signal:
    signal = read_signal(source, sample_rate)
    if signal.nbytes <= _MAX_BYTES_IN_MEMORY:
        return signal
    with tempfile.TemporaryFile() as spool:
        signal.tofile(spool)
        return np.memmap(spool, signal.dtype, "r")
