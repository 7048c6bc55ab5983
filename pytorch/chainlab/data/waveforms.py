"""Streams a data directory's audio to what computes its features."""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.reading import encode_wav
from chainlab.audio.waveforms import read_utterance
from chainlab.files.disk_table import sorted_on_disk
from chainlab.kaldi.data_dir import iterate_data_dir


def write_wav_archive(data: Path, sample_rate: int) -> None:
    """Write each utterance to standard output, as an archive of 16-bit WAV files."""
    for key, samples in read_utterances(data, sample_rate):
        sys.stdout.buffer.write(f"{key} ".encode() + encode_wav(samples, sample_rate))


def read_utterances(data: Path, sample_rate: int) -> Iterator[tuple[str, NDArray[np.int16]]]:
    for utterance in sorted_on_disk(iterate_data_dir(data), lambda each: each.recording):
        yield utterance.id, read_utterance(utterance, sample_rate)
