"""Kaldi data directories from elsewhere, whose relative paths start where their recipe ran."""

import shlex
from dataclasses import replace
from pathlib import Path

from chainlab.audio.commands import check_audio_script
from chainlab.audio.source import AudioSource
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.inventory import Inventory
from chainlab.corpora.custom.set_names import SetNames
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.tables import split_archive_entry

_LEVELS_UP = 3


def read_kaldi_dirs(inventory: Inventory, config: CorpusConfig, found: Found) -> None:
    """Those nearest the top. Of several for one set, `train` wins over `train_sp_hires`."""
    every = [path.parent for path in inventory.files if path.name == "wav.scp"]
    depth = min((len(path.parts) for path in every), default=0)
    nearest = [path for path in every if len(path.parts) == depth]
    # Kaldi's recipes put the set in every name, and keep other directories beside them.
    names = SetNames(inventory.top, nearest, config.named_sets is not False)
    sets = {path: names.find(path) for path in sorted(nearest, key=lambda p: (-len(p.name), p))}
    chosen = {named[0]: path for path, named in sets.items() if named}
    for path in every:
        if path in chosen.values() or (path in sets and not sets[path] and "train" not in chosen):
            found.note("directories", path.name)
            _read_kaldi_dir(path, found.set_of(sets[path]), found)
        elif path.parent.name[:5] != "split":
            found.note("ignored directories", inventory.name_of(path))
            why = "one directory is read for each set: the one with the shortest name"
            found.leave_out("ignored data directory", path / "wav.scp", why)


def _read_kaldi_dir(directory: Path, name: str, found: Found) -> None:
    check_audio_script(directory / "wav.scp")
    utterances = read_data_dir(directory, found.faults)
    home = _home_of([AudioSource.parse(each.audio).location for each in utterances[:20]], directory)
    for utterance in utterances:
        audio, source = utterance.audio, AudioSource.parse(utterance.audio)
        if source.is_command:
            found.accounted.update(
                (home or directory) / word.strip("'\"") for word in source.location.split()
            )
            location = f"cd {shlex.quote(str(home))} && {source.location}"
            audio = replace(source, location=location).entry() if home else audio
        else:
            path = (home or directory) / source.location
            found.accounted.add(path)
            is_in_archive = split_archive_entry(source.location)
            location = str(path) if is_in_archive else AudioSource.of_file(path).location
            audio = replace(source, location=location).entry()
        found.add(name, replace(utterance, audio=audio), directory)


def _home_of(entries: list[str], directory: Path) -> Path | None:
    """The nearest folder from which a relative path in `entries` leads to a file."""
    words = [word for entry in entries for word in (entry.split() if "|" in entry else [entry])]
    paths = [(split_archive_entry(word) or [Path(word)])[0] for word in words if len(word) < 255]
    relative = [path for path in paths if not path.is_absolute()]
    homes = (directory, *directory.parents[:_LEVELS_UP])
    return next((home for home in homes if any((home / path).is_file() for path in relative)), None)
