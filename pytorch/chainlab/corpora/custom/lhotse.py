"""lhotse's manifests: cuts, or recordings with their supervisions."""

import math
from collections import ChainMap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from chainlab.audio.source import AudioSource
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.found import Found, as_id
from chainlab.corpora.custom.inventory import MAX_MANIFEST_BYTES, Inventory, as_path
from chainlab.corpora.custom.set_names import SetNames
from chainlab.errors import InputError
from chainlab.files.json_objects import first_keys, read_objects
from chainlab.files.text import check_size, split_words
from chainlab.kaldi.data_dir import Segment, Utterance

_KINDS = {
    "cuts": {"id", "start", "supervisions"},
    "recordings": {"id", "sources", "sampling_rate"},
    "supervisions": {"id", "recording_id", "start", "duration"},
}

_Object = Mapping[str, Any]


class _Unusable(Exception):
    pass


def read_lhotse(inventory: Inventory, config: CorpusConfig, found: Found) -> None:
    kinds = {path: _kind_of(path) for path in inventory.with_suffix({".json", ".jsonl"})}
    recordings = {
        path: {str(each.get("id")): each for _, each in _objects(path)}
        for path, kind in kinds.items()
        if kind == "recordings"
    }
    every = {key: each for table in recordings.values() for key, each in table.items()}
    paths = [p for p in kinds if kinds[p] in ("cuts", "supervisions") and inventory.is_chosen(p)]
    names = SetNames(inventory.top, paths, config.named_sets)
    found.accounted.update(paths, recordings)
    for path in paths:
        found.note("manifests", inventory.name_of(path))
        name = found.set_of(names.find(path))
        partner = path.with_name(path.name.replace("supervisions", "recordings"))
        known = ChainMap(recordings.get(partner, {}), every)
        for line, entry in _objects(path):
            origin = f"{path}:{line}"
            try:
                for utterance in _utterances(entry, known, inventory, path, origin):
                    found.add(name, utterance, path)
            except _Unusable as error:
                found.skip("faulty entry", f"{origin}: {error}")
            except (LookupError, TypeError, ValueError, AttributeError):
                problem = "expected a supervision, or a cut of one recording, as lhotse writes it"
                found.skip("faulty entry", f"{origin}: {problem}")


def _kind_of(path: Path) -> str | None:
    try:
        keys = set(first_keys(path) or ())
    except InputError:
        return None
    return next((kind for kind, own in _KINDS.items() if own <= keys), None)


def _objects(path: Path) -> Iterator[tuple[int, _Object]]:
    check_size(path, MAX_MANIFEST_BYTES)
    return read_objects(path)


def _utterances(
    entry: _Object, recordings: Mapping[str, _Object], inventory: Inventory, path: Path, origin: str
) -> Iterator[Utterance]:
    """A cut's supervisions are timed from the cut's start."""
    is_cut = "supervisions" in entry
    for each in entry["supervisions"] if is_cut else [entry]:
        if not (recording := entry.get("recording") or recordings.get(each["recording_id"])):
            raise _Unusable("no manifest of recordings has its recording; put that beside this")
        start = float(each["start"]) + (float(entry["start"]) if is_cut else 0)
        end = start + float(each["duration"])
        if not 0 <= round(start, 3) < end < math.inf:
            raise _Unusable("it must start at 0 or later, and last some time")
        location, channel = _source(recording, each.get("channel", "0"))
        audio = AudioSource.of_file(inventory.locate(as_path(location), path.parent)).entry()
        key, words = as_id(each["id"]), split_words(each.get("text") or "")
        segment = Segment(as_id(recording["id"]), max(0, start), end, channel)
        speaker = as_id(each.get("speaker") or key)
        yield Utterance(key, speaker, audio, words, segment, None, origin, origin)


def _source(recording: _Object, channels: str | list[str]) -> tuple[str, int | None]:
    """The file that has the channel, and which of that file's it is. Several are mixed."""
    if recording.get("transforms"):
        raise _Unusable("its recording is perturbed or resampled; give the manifests from before")
    wanted = channels if isinstance(channels, list) else [channels]
    for source in recording["sources"]:
        if wanted[0] in source["channels"]:
            if source["type"] != "file" or set(source["source"]) & set("\0\n\r"):
                raise _Unusable(f"its audio is a {source['type']}, not a file; save it as one")
            is_one_of_several = len(wanted) == 1 < len(source["channels"])
            channel = source["channels"].index(wanted[0]) if is_one_of_several else None
            return source["source"], channel
    raise _Unusable(f"its recording has no channel {wanted[0]}")
