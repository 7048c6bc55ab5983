"""Streams a data directory's audio to what computes its features."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.cutting import cut
from chainlab.audio.reading import encode_wav, read_samples
from chainlab.audio.source import AudioSource
from chainlab.kaldi.data_dir import Utterance, read_data_dir


def source_of(utterance: Utterance) -> AudioSource:
    return AudioSource.parse(utterance.audio).on_channel(utterance.span.channel)


def write_wav_archive(data: Path, sample_rate: int) -> None:
    """Write each utterance to standard output, as an archive of 16-bit WAV files."""
    for key, samples in read_utterances(data, sample_rate):
        sys.stdout.buffer.write(f"{key} ".encode() + encode_wav(samples, sample_rate))


def read_utterances(data: Path, sample_rate: int) -> Iterator[tuple[str, NDArray[np.int16]]]:
    for utterance in sorted(read_data_dir(data), key=lambda each: each.recording):
        yield utterance.id, read_utterance(utterance, sample_rate)


def read_utterance(utterance: Utterance, sample_rate: int) -> NDArray[np.int16]:
    source = source_of(utterance)
    if segment := utterance.segment:
        return cut(source, sample_rate, segment.start, segment.end if segment.end > 0 else None)
    return read_samples(source, sample_rate)
