"""Manifests: a row of audio, transcript and perhaps speaker for each utterance."""

import math
import os
import re
from collections.abc import Mapping
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.corpora.custom.found import Found, as_id, set_named_by
from chainlab.errors import InputError
from chainlab.files.sheets import Row, read_sheet
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import Segment, Utterance

MANIFEST_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".ndjson"}
COLUMNS = {
    "audio": (
        *("audio_filepath", "audio_path", "audio_file", "audio", "wav_filename", "wav_path", "wav"),
        *("path", "file_path", "filepath", "file_name", "filename", "file"),
    ),
    "text": ("text", "sentence", "transcript", "transcription"),
    "speaker": ("speaker", "speaker_id", "client_id", "spk_id", "spk"),
    "id": ("utterance_id", "utt_id", "id"),
    "start": ("start", "offset"),
    "end": ("end",),
    "duration": ("duration",),
    "set": ("split", "set"),
}
_MIN_SECONDS = 0.001
_AUDIO_FOLDERS = ("", "clips", "wavs", "audio", "..")


def read_manifest(path: Path, default_set: str, found: Found) -> None:
    rows = list(read_sheet(path, COLUMNS, required=("audio", "text")))
    files = [Path(row.cells["audio"].replace("\\", "/")) for row in rows]
    # Ids come from the paths, less the folder that all absolute ones begin with.
    top = os.path.commonpath([each.parent for each in files if each.is_absolute()] or [Path("/")])
    for (line, cells), named in zip(rows, files, strict=True):
        origin = f"{path}:{line}"
        name = as_id(str(named.parent / named.stem).removeprefix(top).replace("/", " "))
        if not name.strip(".") or re.search("[\0\n\r]", cells["audio"]):
            found.faults.append(f"{origin}: expected the path of an audio file, on one line")
            continue
        segment = _segment(path, Row(line, cells), name)
        if segment and 0 <= segment.end < segment.start + _MIN_SECONDS:
            found.faults.append(f"{origin}: the end must come after the start")
            continue
        key = as_id(cells["id"]) or (
            f"{name}-{round(1000 * segment.start):08}" if segment else name
        )
        chosen = set_named_by(cells["set"]) if cells["set"] else default_set
        if chosen is None:
            raise InputError(path, f"expected train, dev or test, not {cells['set']!r}", line=line)
        utterance = Utterance(
            id=key,
            speaker=as_id(cells["speaker"]) or key,
            audio=AudioSource.of_file(_locate(named, path.parent)).entry(),
            words=split_words(cells["text"]),
            segment=segment,
            text_origin=origin,
            audio_origin=origin,
        )
        found.add(chosen, utterance)


def _locate(named: Path, home: Path) -> Path:
    places = [home / folder / named for folder in _AUDIO_FOLDERS]
    return next((place for place in places if _exists(place)), places[0])


def _exists(path: Path) -> bool:
    try:
        return path.is_file()
    except OSError:  # a name too long to be a file's
        return False


def _segment(path: Path, row: Row, recording: str) -> Segment | None:
    """A duration alone, which NeMo's manifests always have, is just the file's."""
    cells: Mapping[str, str] = row.cells

    def seconds(column: str) -> float:
        # Spreadsheets write a decimal comma in much of the world; no time has thousands marked.
        try:
            if 0 <= (value := float(cells[column].replace(",", "."))) < math.inf:
                return value
        except ValueError:
            pass
        problem = f"expected the {column} in seconds, such as 1.25, not {cells[column]!r}"
        raise InputError(path, problem, line=row.line)

    if not (cells["start"] or cells["end"]):
        return None
    start = seconds("start") if cells["start"] else 0.0
    end = (
        seconds("end") if cells["end"] else start + seconds("duration") if cells["duration"] else -1
    )
    return Segment(recording, start, end)
