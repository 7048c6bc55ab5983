"""Streams a data directory's audio to what computes its features."""

import sys
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.reading import encode_wav, read_samples
from chainlab.audio.source import AudioSource
from chainlab.kaldi.data_dir import read_data_dir


def write_wav_archive(data: Path, sample_rate: int) -> None:
    """Write each utterance to standard output, as an archive of 16-bit WAV files."""
    for key, samples in read_utterances(data, sample_rate):
        sys.stdout.buffer.write(f"{key} ".encode() + encode_wav(samples, sample_rate))


def read_utterances(data: Path, sample_rate: int) -> Iterator[tuple[str, NDArray[np.int16]]]:
    read_recording = lru_cache(maxsize=1)(read_samples)
    for utterance in sorted(read_data_dir(data), key=lambda each: each.recording):
        samples = read_recording(AudioSource.parse(utterance.audio), sample_rate)
        if segment := utterance.segment:
            end = round(segment.end * sample_rate) if segment.end > 0 else None
            samples = samples[round(segment.start * sample_rate) : end]
        yield utterance.id, samples
