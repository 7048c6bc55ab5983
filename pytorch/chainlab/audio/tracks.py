"""Opens a recording at the right one of its sound tracks.

A screen recording's first track is often the desktop's sound, and the microphone is on another. So
unless a track is named, the first with speech is read, starting from the one that a player plays.
"""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING, BinaryIO

from chainlab.audio.conversion import to_mono
from chainlab.audio.opening import open_bytes, version_of
from chainlab.audio.pauses import is_silent
from chainlab.audio.source import AudioSource
from chainlab.audio.voice_activity import has_speech
from chainlab.errors import AudioError

if TYPE_CHECKING:
    from chainlab.audio.decoding import Decoder

_SILENCE, _SOUND, _SPEECH = range(3)
_REMEMBERED_FILES = 256


@contextmanager
def open_audio(source: AudioSource) -> Iterator["Decoder"]:
    """Open the track that `source` names, or else the one with speech."""
    from chainlab.audio.decoding import decode  # PyAV is slow to import

    with open_bytes(source) as stream:
        with decode(stream, source) as audio:
            if source.track is not None or len(audio.track_names) == 1:
                yield audio
                return
            tracks = (audio.track, *(n for n in range(len(audio.track_names)) if n != audio.track))
        if version := version_of(source):
            track = _best_track_of_file(source.location, tracks, version)
        else:
            track = _best_track(stream, source, tracks)
        with decode(stream, replace(source, track=track)) as audio:
            yield audio


def has_several_tracks(source: AudioSource) -> bool:
    """False if the file cannot be read, which is reported when its samples are needed."""
    with suppress(AudioError), open_audio(replace(source, track=0)) as audio:
        return len(audio.track_names) > 1
    return False


def expected_duration(source: AudioSource) -> float:
    """The seconds that a file's header promises, or else 0. A pipe or a command is left unread."""
    if version_of(source):
        with suppress(AudioError), open_audio(replace(source, track=source.track or 0)) as audio:
            return audio.expected_duration / source.speed
    return 0


def announce_track(audio: "Decoder", source: AudioSource) -> None:
    """Tell the user which track was chosen for them, if there was a choice."""
    if source.track is None and len(audio.track_names) > 1:
        _warn_once(
            f"{source.location} has the sound tracks {', '.join(audio.track_names)}; reading track "
            f"{audio.track}. Choose another with --track N."
        )


@lru_cache(maxsize=_REMEMBERED_FILES)
def _warn_once(message: str) -> None:
    logging.getLogger(__name__).warning(message)


@lru_cache(maxsize=_REMEMBERED_FILES)
def _best_track_of_file(location: str, tracks: tuple[int, ...], version: object) -> int:
    """Cached, since a file is opened again for each of its segments."""
    with open_bytes(source := AudioSource(location)) as stream:
        return _best_track(stream, source, tracks)


def _best_track(stream: BinaryIO, source: AudioSource, tracks: tuple[int, ...]) -> int:
    """The first of `tracks` with speech, or else the first with any sound, or else the first."""
    contents = {}
    for track in tracks:
        contents[track] = _content_of(stream, replace(source, track=track))
        if contents[track] == _SPEECH:
            break
    return max(contents, key=contents.__getitem__)


def _content_of(stream: BinaryIO, source: AudioSource) -> int:
    """Decode the track only until speech is heard, or until it turns out to be unreadable."""
    from chainlab.audio.decoding import decode

    content = _SILENCE
    with suppress(AudioError), decode(stream, source) as audio:
        for channels, rate in audio.blocks():
            if not is_silent(samples := to_mono(channels), rate):
                content = _SOUND
                if has_speech(samples, rate):
                    return _SPEECH
    return content
