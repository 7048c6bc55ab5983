"""What the readers of all layouts fill in."""

import os
import re
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from chainlab.kaldi.data_dir import Segment, Utterance

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_SET_WORDS = {
    "train": ("train", "training"),
    "dev": ("dev", "devel", "development", "val", "valid", "validation"),
    "test": ("test", "testing", "eval", "evaluation"),
}


@dataclass
class Found:
    sets: dict[str, dict[str, Utterance]] = field(default_factory=lambda: defaultdict(dict))
    """By set, then by id."""
    faults: list[str] = field(default_factory=list)
    """One for each utterance that was skipped, with its place."""
    _recordings: dict[tuple[str, str], str] = field(default_factory=dict)

    def add(self, name: str, utterance: Utterance) -> None:
        if _UNDECODED_BYTE.search(utterance.audio):
            path = os.fsencode(utterance.audio).decode(errors="replace")
            self.faults.append(f"{path}: the name is not UTF-8; rename the file")
            return
        utterance = self._with_own_recording(name, utterance)
        earlier = self.sets[name].setdefault(utterance.id, utterance)
        if earlier is not utterance:
            problem = f"the id {utterance.id!r} is also at {earlier.text_origin}; rename one"
            self.faults.append(f"{utterance.text_origin}: {problem}")

    def _with_own_recording(self, name: str, utterance: Utterance) -> Utterance:
        """Two manifests may each have a `talk.wav`, while a set has one table of recordings."""
        audio = utterance.audio
        while self._recordings.setdefault((name, utterance.recording), audio) != audio:
            recording, start, end = utterance.segment or (utterance.id, 0, -1)
            utterance = replace(utterance, segment=Segment(f"{recording}+", start, end))
        return utterance


def set_named_by(name: str) -> str | None:
    """As in `Train`, `dev-clean-2` or `test_manifest.json`."""
    words = re.findall("[a-z]+", name.lower())
    return next((each for each, names in _SET_WORDS.items() if set(names) & set(words)), None)


def set_of_path(relative: Path) -> str:
    """By the outermost folder that names one."""
    return next(filter(None, map(set_named_by, relative.parts)), "train")


def as_id(name: str) -> str:
    """Kaldi's ids hold no white space."""
    return "_".join(name.split())
