"""One long recording joined from clips, a transcript of it with known faults, and its marking."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile

from chainlab.alignment.result import Alignment
from chainlab.audio.distortion import Signal
from chainlab.audio.reading import read_signal
from chainlab.audio.waveforms import source_of
from chainlab.kaldi.data_dir import Utterance

RATE = 16000


class Line(NamedTuple):
    words: list[str]
    span: tuple[float, float] | None
    """None for a sentence that nobody said."""
    wrong: set[int]
    """The places of words that were put in the place of the true ones."""


@dataclass
class Faults:
    hole_seconds: float = 60
    false_sentences: Sequence[Sequence[str]] = ()
    wrong_share: float = 0
    noises: Sequence[Signal] = ()
    """One is played between any two utterances, as loud as the speech."""


@dataclass
class LooseTranscript:
    lines: list[Line] = field(default_factory=list)
    hole: tuple[float, float] = (0, 0)

    def text(self, separator: str = "\n") -> str:
        return separator.join(" ".join(line.words) for line in self.lines)


def join(clips: Sequence[Utterance], faults: Faults, audio: Path) -> LooseTranscript:
    """The hole starts a third of the way in, and the first false sentence stands in it."""
    draw, made, reached = random.Random(0), LooseTranscript(), 0.0
    vocabulary = sorted({word for clip in clips for word in clip.words})
    with soundfile.SoundFile(audio, "w", RATE, 1) as file:
        for number, clip in enumerate(clips):
            samples = read_signal(source_of(clip), RATE)
            span = (reached, reached + len(samples) / RATE)
            if number == len(clips) // 3:
                made.hole, hole_place = (reached, reached), len(made.lines)
            if made.hole[1] == reached > 0 and reached - made.hole[0] < faults.hole_seconds:
                made.hole, is_in_hole = (made.hole[0], span[1]), True
            else:
                wrong = {n for n in range(len(clip.words)) if draw.random() < faults.wrong_share}
                words = [
                    draw.choice(vocabulary) if n in wrong else x for n, x in enumerate(clip.words)
                ]
                made.lines.append(Line(words, span, wrong))
                is_in_hole = False
            if faults.noises and not is_in_hole:
                noise = draw.choice(faults.noises)[: draw.randrange(RATE, 4 * RATE)]
                samples = np.append(samples, noise * samples.std() / max(noise.std(), 1e-6))
            file.write(samples.clip(-1, 1))
            reached += len(samples) / RATE
    places = draw.sample(range(2, len(made.lines) - 1, 2), len(faults.false_sentences))
    places = [hole_place, *(place for place in places[1:] if abs(place - hole_place) > 1)]
    for place, false in sorted(zip(places, faults.false_sentences, strict=False), reverse=True):
        made.lines.insert(place, Line(list(false), None, set()))
    return made


class Marks(NamedTuple):
    within: float
    """The share of the spoken words that have times within their own utterance."""
    false_words_timed: int
    false_sentences: int
    false_sentences_reported: int
    hole_reported: float
    """The share of its length."""
    wrong_words_flagged: float
    """The share that got no time, or a confidence under a half."""
    other_reports: int


def mark(made: LooseTranscript, found: Alignment) -> Marks:
    places = [(line, place) for line in made.lines for place in range(len(line.words))]
    timed = list(_timed(found))
    within, flagged, false_timed = list[bool](), list[bool](), 0
    for (line, place), word in zip(places, timed, strict=True):
        if not line.span:
            false_timed += word is not None
        elif place in line.wrong:
            flagged.append(word is None or word[2] < 0.5)
        else:
            within.append(
                bool(word and line.span[0] - 0.05 <= word[0] < word[1] <= line.span[1] + 0.05)
            )
    false = [" ".join(line.words) for line in made.lines if not line.span]
    reported = sum(any(text in each.text for each in found.unspoken) for text in false)
    start, end = made.hole
    overlaps = [min(end, each.end) - max(start, each.start) for each in found.untranscribed]
    in_hole = [each for each in overlaps if each > 0]
    others = len(found.unspoken) - reported + len(overlaps) - len(in_hole)
    return Marks(
        float(np.mean(within)),
        false_timed,
        len(false),
        reported,
        sum(in_hole) / (end - start),
        float(np.mean(flagged or [True])),
        others,
    )


def _timed(found: Alignment) -> Iterator[tuple[float, float, float] | None]:
    """For each word of the transcript. The passages that were not spoken say which have none."""
    events: list[tuple[float, int, list[tuple[float, float, float] | None]]]
    events = [(each.start, 1, [(each.start, each.end, each.confidence)]) for each in found.written]
    events += [(each.start, 0, [None] * len(each.text.split())) for each in found.unspoken]
    for _, _, own in sorted(events, key=lambda each: each[:2]):
        yield from own
