"""Audio files, written a block at a time."""

from collections.abc import Iterable
from pathlib import Path

import soundfile

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import to_integers
from chainlab.errors import InputError
from chainlab.files.atomic import atomic_writer

WRITABLE_SUFFIXES = (".wav", ".flac", ".ogg", ".mp3")


def write_audio(path: Path, blocks: Iterable[Signal], sample_rate: int) -> None:
    """In the format that the suffix names. The file appears whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    options = {"format": path.suffix[1:].upper(), "closefd": False}
    try:
        with (
            atomic_writer(path) as stream,
            soundfile.SoundFile(stream.fileno(), "w", sample_rate, 1, **options) as audio,
        ):
            for block in blocks:
                audio.write(to_integers(block))
    except soundfile.LibsndfileError as error:
        problem = f"could not be written ({error.error_string}); if the disk is full, make room"
        raise InputError(path, problem) from None
