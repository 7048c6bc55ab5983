"""What the readers of all layouts fill in."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from chainlab.data.faults import Fault
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance
from chainlab.text.omissions import Omission

_UNDECODED_BYTE = re.compile("[\udc80-\udcff]")
_WORD = re.compile(r"\w+")
_AGREEING_SHARE = 0.6
_SHOWN_NAMES = 12


class Ambiguous(ChainlabError):
    """Two readings of the corpus are possible. The message names the setting that decides."""


@dataclass
class Found:
    sets: dict[str, dict[str, Utterance]] = field(default_factory=lambda: defaultdict(dict))
    """By set, then by id."""
    faults: list[str] = field(default_factory=list)
    """One for each utterance that was meant to be used and cannot be. Many stop the run."""
    left_out: list[str] = field(default_factory=list)
    """What was not used, and perhaps was never meant to be."""
    notes: dict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))
    """What was taken for what, in order and once each, under headings such as `columns`."""
    omissions: list[Omission] = field(default_factory=list)
    """What the transcripts hold that was not turned into words."""
    accounted: set[Path] = field(default_factory=set)
    """The files that were read or listed."""
    _sources: dict[tuple[str, str], Path | None] = field(default_factory=dict)
    _stretches: dict[tuple[object, ...], Utterance] = field(default_factory=dict)
    _recordings: dict[tuple[str, str, str], str] = field(default_factory=dict)
    _uses: Counter[tuple[str, ...]] = field(default_factory=Counter)

    def __iter__(self) -> Iterator[Utterance]:
        return (each for table in self.sets.values() for each in table.values())

    def add(self, name: str, utterance: Utterance, source: Path | None = None) -> None:
        """Ids need only differ within the `source` that gives them. Without one, we made the id."""
        if _UNDECODED_BYTE.search(utterance.audio):
            path = os.fsencode(utterance.audio).decode(errors="replace")
            self.skip("name not UTF-8", f"{path}: the name is not UTF-8; rename the file")
            return
        twin = self._stretches.setdefault((name, utterance.audio, *utterance.span[1:]), utterance)
        if twin is not utterance and self._is_repeat(utterance, twin):
            return
        if earlier := self.sets[name].get(utterance.id):
            if earlier is twin or (source and source == self._sources[name, utterance.id]):
                problem = f"the id {utterance.id!r} is also at {earlier.text_origin}; rename one"
                self.skip("repeated id", f"{utterance.text_origin}: {problem}")
                return
            utterance = self._with_own_id(name, utterance)
        self._sources[name, utterance.id] = source
        self.sets[name][utterance.id] = self._with_own_recording(name, utterance)

    def skip(self, reason: str, message: object) -> None:
        self.faults.append(Fault(reason, message))

    def leave_out(self, reason: str, place: Path | str, why: str) -> None:
        self.left_out.append(Fault(reason, f"{place}: {why}"))
        if isinstance(place, Path):
            self.accounted.add(place)

    def note(self, heading: str, *remarks: str) -> None:
        self.notes[heading].update(dict.fromkeys(remarks))

    def set_of(self, named: tuple[str, Path] | None) -> str:
        """The set that `SetNames` found, which the user is told of, or else the training set."""
        if named:
            self.note("sets", f"{named[0]} from {named[1].name}")
        return named[0] if named else "train"

    def _is_repeat(self, utterance: Utterance, twin: Utterance) -> bool:
        """`twin` has the same audio. One file may list that twice, as when two speak at once."""
        here, there = utterance.text_origin, twin.text_origin
        is_same_file = _file_of(here) == _file_of(there)
        if is_same_file and (utterance.id, utterance.words) != (twin.id, twin.words):
            return False
        if not agree(utterance.words, twin.words):
            raise Ambiguous(
                f"{there} and {here} give different words for the same audio. Name the files to "
                f"read, as in --set 'corpus.transcripts={Path(_file_of(there)).name}'"
            )
        self.leave_out("listed twice", here, f"repeats {there}")
        return True

    def _with_own_id(self, name: str, utterance: Utterance) -> Utterance:
        key = utterance.id
        while key in self.sets[name]:
            self._uses["id", name, utterance.id] += 1
            key = f"{utterance.id}+{self._uses['id', name, utterance.id]}"
        speaker = key if utterance.speaker == utterance.id else utterance.speaker
        return replace(utterance, id=key, speaker=speaker)

    def _with_own_recording(self, name: str, utterance: Utterance) -> Utterance:
        """Two manifests may each have a `talk.wav`, while a set has one table of recordings."""
        given = utterance.recording
        if (name, given, utterance.audio) not in self._recordings:
            count = self._uses["recording", name, given]
            self._uses["recording", name, given] += 1
            self._recordings[name, given, utterance.audio] = f"{given}~{count}" if count else given
        own = self._recordings[name, given, utterance.audio]
        segment = utterance.span._replace(recording=own)
        return utterance if own == given else replace(utterance, segment=segment)


def agree(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether two transcripts are of the same speech, though punctuated or corrected apart."""
    bags = [Counter(_WORD.findall(" ".join(words).casefold())) for words in (first, second)]
    return (bags[0] & bags[1]).total() >= _AGREEING_SHARE * max(bag.total() for bag in bags)


def as_id(name: str) -> str:
    """Kaldi's ids hold no white space."""
    return "_".join(name.split())


def listed(names: Collection[str], separator: str = ", ") -> str:
    more = len(names) - _SHOWN_NAMES
    return separator.join([*names][:_SHOWN_NAMES]) + (f" and {more} more" if more > 0 else "")


def _file_of(origin: str) -> str:
    return re.sub(r"(:\d+|, tier .*)$", "", origin)
