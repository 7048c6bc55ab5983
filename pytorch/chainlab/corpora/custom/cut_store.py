"""Keeps the cuts of each long recording, so that stage 0 aligns only what is new or has changed."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.long_recordings import Cut, LongRecording
from chainlab.files.atomic import write_text
from chainlab.files.hashes import content_hash

_VERSION = 2
"""It is part of each file's name, so a file of another version is never read."""
_NAME_LENGTH = 24


class CutStore:
    def __init__(self, folder: Path, aligner: object) -> None:
        """`aligner` is any JSON that differs between models."""
        self._folder, self._aligner = folder, aligner

    def read(self, recording: LongRecording) -> list[Cut] | None:
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads(self._path(recording).read_bytes())
            return [Cut(*each) for each in stored]
        return None

    def write(self, recording: LongRecording, cuts: Sequence[Cut]) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)
        write_text(self._path(recording), json.dumps(cuts) + "\n")

    def keep_only(self, recordings: Iterable[LongRecording]) -> None:
        stored = set(self._folder.glob("[0-9a-f]" * _NAME_LENGTH + ".json"))
        for path in stored.difference(map(self._path, recordings)):
            path.unlink()

    def _path(self, recording: LongRecording) -> Path:
        source, (_, *span) = source_of(recording.whole), recording.whole.span
        audio = None if source.is_command else content_hash(Path(source.location))
        facts = json.dumps([_VERSION, self._aligner, source.entry(), audio, span, recording.lines])
        return self._folder / f"{hashlib.sha256(facts.encode()).hexdigest()[:_NAME_LENGTH]}.json"
