"""Segments of a recording, in any order, for one pass of its decoder.

Seeking in a compressed file is inexact, and in an MP3 it reads all that comes before. So the
recording is decoded once into a temporary file, and segments are cut from that.
"""

import tempfile
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.audio.opening import version_of
from chainlab.audio.reading import sample_blocks
from chainlab.audio.source import AudioSource
from chainlab.errors import AudioError, ChainlabError
from chainlab.files.disk import explaining_full_disk

_KEPT_RECORDINGS = 8


def cut(source: AudioSource, rate: int, start: float, end: float | None) -> NDArray[np.int16]:
    """From `start` to `end`, in seconds."""
    samples = _decoded(source, rate, version_of(source))
    if isinstance(samples, str):
        raise AudioError(samples)
    return samples[round(start * rate) : None if end is None else round(end * rate)]


@lru_cache(maxsize=_KEPT_RECORDINGS)
def _decoded(source: AudioSource, rate: int, version: object) -> NDArray[np.int16] | str:
    """Decode the file once, and return its samples or the message of its error."""
    try:
        with explaining_full_disk(Path(tempfile.gettempdir())), tempfile.TemporaryFile() as spool:
            spool.writelines(block.tobytes() for block in sample_blocks(source, rate))
            spool.flush()
            return np.memmap(spool, np.int16, "r") if spool.tell() else np.zeros(0, np.int16)
    except ChainlabError as error:
        return str(error)
