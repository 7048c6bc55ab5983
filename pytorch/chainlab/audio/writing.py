"""Audio files, written a block at a time."""

from collections.abc import Iterable
from pathlib import Path

import soundfile

from chainlab.audio.reading import to_integers
from chainlab.audio.surroundings import Signal
from chainlab.formats.atomic import atomic_writer

WRITABLE_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def write_audio(path: Path, blocks: Iterable[Signal], sample_rate: int) -> None:
    """In the format that the suffix names. The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with (
        atomic_writer(path) as stream,
        soundfile.SoundFile(stream, "w", sample_rate, 1, format=path.suffix[1:].upper()) as audio,
    ):
        for block in blocks:
            audio.write(to_integers(block))
