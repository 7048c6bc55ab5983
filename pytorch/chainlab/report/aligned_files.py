"""The files that `chainlab align` writes for one recording."""

import json
import os
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from chainlab.alignment.result import AlignedWord, Alignment
from chainlab.transcripts.recordings import Recording, WrittenText
from chainlab.transcripts.subtitles.cues import Cue, make_cues
from chainlab.transcripts.subtitles.formats import as_srt, as_vtt
from chainlab.transcripts.words import as_ctm, as_textgrid

PAGE = ".aligned.html"
SUFFIXES = {
    "ctm": (".words.ctm", ".phones.ctm"),
    "textgrid": (".TextGrid",),
    "srt": (".aligned.srt",),
    "vtt": (".aligned.vtt",),
    "json": (".aligned.json",),
    "html": (PAGE,),
}


def suffixes_for(formats: Collection[str], transcript: Path) -> list[str]:
    """The format `same` is that of the transcript. For plain text, it is subtitles."""
    own = transcript.suffix.lower()
    is_document = own in (".vtt", ".ass", ".ssa", ".eaf")
    same = ".TextGrid" if own == ".textgrid" else f".aligned{own if is_document else '.srt'}"
    return list(dict.fromkeys(x for name in formats for x in SUFFIXES.get(name, (same,))))


@dataclass(frozen=True)
class AlignedFiles:
    recording: Recording
    transcript: WrittenText
    found: Alignment
    folder: Path
    as_written: bool

    def text_of(self, suffix: str) -> str:
        key, found, path = self.recording.key, self.found, self.transcript.path
        if self.transcript.cues and suffix.lower().endswith(path.suffix.lower()):
            return self._own_document()
        match suffix:
            case ".words.ctm" | ".phones.ctm":
                rows = self._words if suffix == ".words.ctm" else found.phones
                return as_ctm(key, rows, with_confidence=False)
            case ".TextGrid":
                return as_textgrid(self._tiers(), found.duration)
            case ".aligned.srt" | ".aligned.vtt":
                return (as_srt if suffix == ".aligned.srt" else as_vtt)(self._cues())
            case ".aligned.json":
                return (
                    json.dumps({"id": key, **vars(found)}, ensure_ascii=False, default=vars) + "\n"
                )
        return self._page()

    @property
    def _words(self) -> Sequence[AlignedWord]:
        return self.found.written if self.as_written else self.found.words

    def _own_document(self) -> str:
        path, cues = self.transcript.path, self.transcript.cues or {}
        if self.transcript.has_tiers:
            from chainlab.transcripts.timed.added_tiers import elan_with, textgrid_with

            if path.suffix.lower() == ".eaf":
                return elan_with(path, self._tiers(), self.transcript.origin)
            return textgrid_with(path, self._tiers())
        from chainlab.transcripts.timed.retiming import retimed

        lines = {
            int(cues[x.line].place.rpartition(":")[2]): (x.start, x.end) for x in self.found.lines
        }
        return retimed(path, lines)

    def _tiers(self) -> dict[str, list[AlignedWord]]:
        """Named as the Montreal Forced Aligner names them."""
        cues = self.transcript.cues or {}
        speakers = dict.fromkeys(
            [x.speaker for x in self._words] + [x.speaker for x in cues.values()]
        )
        has_several = self.transcript.has_tiers and len(speakers) > 1
        tiers: dict[str, list[AlignedWord]] = defaultdict(list)
        for speaker in speakers if has_several else [None]:
            for kind, rows in (("words", self._words), ("phones", self.found.phones)):
                name = f"{speaker} - {kind}" if speaker else kind
                tiers[name] += (row for row in rows if speaker in (None, row.speaker))
        return tiers

    def _cues(self) -> list[Cue]:
        found = self.found
        if self.transcript.cues:
            return [Cue([line.text], line.start, line.end) for line in found.lines]
        words = found.written
        breaks = {n for n in range(1, len(words)) if words[n].paragraph != words[n - 1].paragraph}
        return make_cues(words, found.duration, breaks)

    def _page(self) -> str:
        from chainlab.report.alignment import render_alignment

        source, page = self.recording.source, self.recording.place_in(self.folder, PAGE).resolve()
        address = quote(os.fsencode(os.path.relpath(Path(source.location).resolve(), page.parent)))
        audio = None if source.is_command else address
        return render_alignment(self.recording.key, self.found, audio, self.recording.start)
