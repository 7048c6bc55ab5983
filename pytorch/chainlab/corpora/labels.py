"""What a teacher heard in untranscribed audio, and how much of it joins the training set."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.config.schema import Config
from chainlab.corpora.combining import normaliser_like
from chainlab.data.faults import Fault, by_reason, read_faults, write_faults
from chainlab.data.overlap import overlapping
from chainlab.data.validation import SKIPPED, write_unvalidated
from chainlab.errors import ChainlabError, InputError
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir
from chainlab.text.normalisation import Normaliser

MARK = "model-labelled-"
"""The start of the ids and speakers of all that a teacher labelled."""
_VERSION = 1
_TELLING_WORDS = 8
"""So many words in a row show that a held-out sentence is being said."""


class Label(NamedTuple):
    start: float
    end: float
    text: str
    confidence: float


@dataclass(frozen=True)
class Labelled:
    """One recording. `fault` is a reason and a message, if it could not be used."""

    key: str
    audio: str
    labels: Sequence[Label] = ()
    fault: Sequence[str] = ()
    version: int = _VERSION

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] > _VERSION:
                raise InputError(path, "was written by a newer chainlab; upgrade")
            return cls(**stored | {"labels": [Label(*each) for each in stored["labels"]]})
        except (ValueError, KeyError, TypeError):
            raise InputError(path, "is damaged; run stage 0 with --force") from None


def add_labels(
    source: Path, labels: Path, held_out: Sequence[Path], target: Path, config: Config
) -> None:
    """Write `target`: the training set `source`, and the labels that can be trusted."""
    faults = read_faults(source / SKIPPED)
    transcribed = read_data_dir(source, faults)
    normalise = normaliser_like(transcribed, held_out[0].parent, config.text)
    recordings = [Labelled.read(path) for path in sorted(labels.glob("*.json"))]
    left_out: list[str] = [Fault(*each.fault) for each in recordings if each.fault]
    sureness = dict(pair for each in recordings for pair in _utterances(each, normalise))
    others = [each for folder in held_out for each in read_data_dir(folder, [])]
    phrases = {phrase for each in others for phrase in _phrases(each.words)}
    known = set(overlapping(sureness, transcribed))

    kept, seconds = [], defaultdict[str, float](float)
    for each, confidence in sureness.items():
        reasons = {
            "already transcribed": each in known,
            "no words": not each.words,
            "words of dev or test": not phrases.isdisjoint(_phrases(each.words)),
            "low confidence": confidence < config.teacher.min_confidence,
        }
        reason = next((reason for reason, holds in reasons.items() if holds), "")
        seconds[reason] += each.span.end - each.span.start
        if reason:
            left_out.append(Fault(reason, f"{each.audio_origin}: {' '.join(each.words)}"))
        else:
            kept.append(each)

    write_faults(target / "left_out.txt", left_out)
    share = f"{seconds[''] / 60:.1f} of {sum(seconds.values()) / 60:.1f} min of speech"
    account = [f"model-labelled: kept {share}, in {len(kept)} utterances"]
    if left_out:
        account += [f"left out, and listed in {target / 'left_out.txt'}:", *by_reason(left_out)]
    if not kept:
        cure = "Give other audio, name a better teacher.model, or lower teacher.min_confidence."
        raise ChainlabError("\n".join([*account, cure]))
    print(*account, sep="\n")
    write_unvalidated(target, transcribed + kept, faults)


def _utterances(recording: Labelled, normalise: Normaliser) -> Iterator[tuple[Utterance, float]]:
    """Nothing says who speaks, so each recording counts as a speaker."""
    name = MARK + recording.key
    for start, end, text, confidence in recording.labels:
        key, origin = f"{name}-{round(100 * start):08}", f"{recording.audio} at {start:.1f} s"
        each = Utterance(key, name, recording.audio, normalise(text), Segment(name, start, end))
        yield replace(each, text_origin=origin, audio_origin=origin), confidence


def _phrases(words: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    return (words[n : n + _TELLING_WORDS] for n in range(len(words) - _TELLING_WORDS + 1))
