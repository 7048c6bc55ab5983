"""One manifest: a row of audio, transcript and perhaps speaker and times for each utterance."""

import os
import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from chainlab.audio.source import AudioSource, is_audio
from chainlab.corpora.custom.columns import are_times, parse_time
from chainlab.corpora.custom.found import Ambiguous, Found, as_id
from chainlab.corpora.custom.inventory import Inventory, as_path
from chainlab.corpora.custom.set_names import set_named_by
from chainlab.errors import InputError
from chainlab.files.sheets import Row
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import CHANNELS, Segment, Utterance

_MIN_SECONDS = 0.001
_REPEATED_SHARE = 0.25


class Manifest:
    def __init__(self, path: Path, rows: Sequence[Row], columns: Mapping[str, str]) -> None:
        """`columns` has the heading for each role."""
        self.path, self._rows, self._columns = path, rows, columns
        headings = dict.fromkeys(heading for row in rows for heading in row.cells)
        self._ignored = [heading for heading in headings if heading not in columns.values()]

    def read(self, inventory: Inventory, set_of: Callable[[Path], str], found: Found) -> None:
        """`set_of` gives the set of an audio file whose row names none."""
        for role, heading in self._columns.items():
            found.note("columns", role if heading == role else f"{heading} as {role}")
        found.note("ignored columns", *self._ignored)
        files = [as_path(self._cell(row, "audio")) for row in self._rows]
        # Ids come from the paths, less the folder that all absolute ones begin with.
        top = os.path.commonpath(
            [each.parent for each in files if each.is_absolute()] or [Path("/")]
        )
        starts = self._starts_by_track()
        for row, named in zip(self._rows, files, strict=True):
            origin = f"{self.path}:{row.line}"
            stem = named.parent / named.stem if is_audio(named) else named
            name = as_id(str(stem).removeprefix(top).replace("/", " "))
            if not name.strip(".") or re.search("[\0\n\r]", self._cell(row, "audio")):
                found.skip("no path", f"{origin}: expected the path of an audio file, on one line")
                continue
            audio = inventory.locate(named, self.path.parent)
            found.accounted.add(audio)
            segment = self._segment(row, name, starts[self._track(row)])
            if segment and 0 <= segment.end < segment.start + _MIN_SECONDS:
                found.skip("too short", f"{origin}: the end must come after the start")
                continue
            given = as_id(self._cell(row, "id"))
            key = given or _made_id(name, segment)
            utterance = Utterance(
                id=key,
                speaker=as_id(self._cell(row, "speaker")) or key,
                audio=AudioSource.of_file(audio).entry(),
                words=split_words(self._cell(row, "text")),
                segment=segment,
                text_origin=origin,
                audio_origin=origin,
            )
            found.add(self._split(row) or set_of(audio), utterance, self.path if given else None)

    def check_times_are_known(self) -> None:
        """Rows that share a recording need times, which may be under an unknown heading."""
        has_end = "end" in self._columns or "duration" in self._columns
        repeats = len(self._rows) - len(set(map(self._track, self._rows)))
        if ("start" in self._columns and has_end) or repeats <= _REPEATED_SHARE * len(self._rows):
            return
        cells = {each: {row.cells.get(each, "") for row in self._rows} for each in self._ignored}
        if likely := [each for each, values in cells.items() if are_times(values)]:
            raise Ambiguous(
                f"{self.path} has several rows for one audio file, and their times may be under "
                f"{' or '.join(likely)}. Name the columns with --set corpus.columns.start=HEADING "
                "and corpus.columns.end=HEADING; an empty heading says that there is none"
            )

    def _cell(self, row: Row, role: str) -> str:
        return row.cells.get(self._columns[role], "") if role in self._columns else ""

    def _track(self, row: Row) -> tuple[str, str]:
        return self._cell(row, "audio"), self._cell(row, "channel")

    def _starts_by_track(self) -> dict[tuple[str, str], list[float]]:
        starts = defaultdict(list)
        for row in self._rows:
            starts[self._track(row)].append(self._seconds(row, "start") or 0)
        return {track: sorted(own) for track, own in starts.items()}

    def _segment(self, row: Row, recording: str, starts: Sequence[float]) -> Segment | None:
        """A duration alone, which NeMo's manifests always have, is just the file's."""
        start, end = self._seconds(row, "start"), self._seconds(row, "end")
        channel = self._channel(row)
        if start is None and end is None:
            return None if channel is None else Segment(recording, 0, -1, channel)
        start = start or 0.0
        if end is None and (duration := self._seconds(row, "duration")) is not None:
            end = start + duration
        elif end is None:
            later = bisect_right(starts, start)
            end = starts[later] if later < len(starts) else -1
        return Segment(recording, start, end, channel)

    def _seconds(self, row: Row, role: str) -> float | None:
        if not (cell := self._cell(row, role)):
            return None
        if (seconds := parse_time(cell, self._columns[role])) is None:
            problem = f"expected the {role} in seconds, such as 75.5 or 1:15.5, not {cell!r}"
            raise InputError(self.path, problem, line=row.line)
        return seconds

    def _channel(self, row: Row) -> int | None:
        if (cell := self._cell(row, "channel").lower()) and cell not in CHANNELS:
            problem = f"expected a channel such as 0, 1, A or B, not {cell!r}"
            raise InputError(self.path, problem, line=row.line)
        return CHANNELS.get(cell)

    def _split(self, row: Row) -> str | None:
        if (cell := self._cell(row, "split")) and not set_named_by(cell):
            cure = "if the column is something else, give --set corpus.columns.split=\"''\""
            problem = f"expected train, dev or test, not {cell!r}; {cure}"
            raise InputError(self.path, problem, line=row.line)
        return set_named_by(cell)


def _made_id(name: str, segment: Segment | None) -> str:
    if not segment:
        return name
    channel = "" if segment.channel is None else f"-channel{segment.channel}"
    return f"{name}{channel}-{round(1000 * segment.start):08}"
