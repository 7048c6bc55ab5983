"""The audio of an utterance in a data directory."""

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.cutting import cut
from chainlab.audio.reading import read_samples
from chainlab.audio.source import AudioSource
from chainlab.kaldi.data_dir import Utterance


def source_of(utterance: Utterance) -> AudioSource:
    return AudioSource.parse(utterance.audio).on_channel(utterance.span.channel)


def read_utterance(utterance: Utterance, sample_rate: int) -> NDArray[np.int16]:
    source = source_of(utterance)
    if segment := utterance.segment:
        return cut(source, sample_rate, segment.start, segment.end if segment.end > 0 else None)
    return read_samples(source, sample_rate)
