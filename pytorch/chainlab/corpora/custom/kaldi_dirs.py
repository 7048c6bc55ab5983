"""Kaldi data directories from elsewhere, whose relative paths start where their recipe ran."""

import shlex
from dataclasses import replace
from pathlib import Path

from chainlab.corpora.custom.found import Found
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.tables import split_archive_entry

_LEVELS_UP = 3


def read_kaldi_dir(directory: Path, name: str, found: Found) -> None:
    utterances = read_data_dir(directory, found.faults)
    home = _home_of([each.audio for each in utterances[:20]], directory)
    for utterance in utterances:
        audio = utterance.audio
        if not audio.endswith("|"):
            audio = str((home or directory) / audio)
        elif home:
            audio = f"cd {shlex.quote(str(home))} && {audio}"
        found.add(name, replace(utterance, audio=audio))


def _home_of(entries: list[str], directory: Path) -> Path | None:
    """The nearest folder from which a relative path in `entries` leads to a file."""
    words = [word for entry in entries for word in (entry.split() if "|" in entry else [entry])]
    paths = [(split_archive_entry(word) or [Path(word)])[0] for word in words if len(word) < 255]
    relative = [path for path in paths if not path.is_absolute()]
    homes = (directory, *directory.parents[:_LEVELS_UP])
    return next((home for home in homes if any((home / path).is_file() for path in relative)), None)
