"""The audio that a program hands to the Python API: a path, a file's content, or an array."""

import io
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO

from numpy.typing import ArrayLike

from chainlab.audio.distortion import Signal
from chainlab.audio.pcm_stream import starts_as_file
from chainlab.audio.source import AudioSource
from chainlab.audio.streaming import array_blocks, read_blocks
from chainlab.errors import AudioError, ChainlabError

GivenAudio = str | PathLike[str] | bytes | bytearray | memoryview | BinaryIO | ArrayLike


def given_blocks(
    audio: GivenAudio, given_rate: float | None, track: int | None, sample_rate: int
) -> Iterator[Signal]:
    """Read `audio` at `sample_rate`. `given_rate` is for an array, and `track` for a file."""
    if isinstance(audio, str | PathLike):
        return read_blocks(replace(AudioSource.of_file(Path(audio)), track=track), sample_rate)
    if isinstance(audio, io.TextIOBase):
        raise AudioError("the file is open as text; open it with the mode 'rb'")
    if isinstance(audio, io.BytesIO):
        audio = audio.getvalue()  # one that was just written stands at its end
    elif hasattr(audio, "read"):
        audio = audio.read()
    if isinstance(audio, bytes | bytearray) or (
        isinstance(audio, memoryview) and audio.format == "B"
    ):
        content = bytes(audio)
        # FFmpeg may take bare samples for a format that has no signature, and decode noise.
        if given_rate and not starts_as_file(content):
            raise AudioError(
                "bytes are read as a file, which says its own rate, so leave out sample_rate; "
                "give bare samples as an array, as in numpy.frombuffer(content, 'int16')"
            )
        source = AudioSource("the given content", track=track, content=content)
        return read_blocks(source, sample_rate)
    if given_rate is None:
        raise ChainlabError("an array needs its rate; give it as in sample_rate=16000")
    if track:
        raise ChainlabError("an array has no sound tracks; leave out track")
    return array_blocks(audio, given_rate, sample_rate)
