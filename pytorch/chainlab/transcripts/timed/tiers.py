"""Which tiers of an annotation hold speech, and whose."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import combinations
from pathlib import Path
from statistics import mean, median

from chainlab.errors import ChainlabError
from chainlab.transcripts.timed.cue import Cue, TimedTranscript

_NOT_SPEECH = re.compile(
    r"transl\w*|tradu\w*|übersetz\w*|gloss\w*|notes?|comments?|remarks?|phone(me)?s?|syll(able)?s?"
    r"|morph\w*|tones?|events?|noises?|gestures?|gaze|topics?|segnum|ref|id|pos|ps|ge|gl|gls|ft|fte"
    r"|ftn|lit|mb|nt|mau|kan"
)
_SPEECH = re.compile(
    r"transcri\w*|texts?|tx|txt|orth?o?\w*|utt(erance)?s?|sentences?|phrases?|words?|speech|default"
    r"|ipus?|tier|trs|trn|annotations?|segments?"
)
_NAME_PARTS = re.compile(r"[^\W_]+")
_SAME_TIME_SHARE = 0.8
_LONGEST_WORD_SECONDS = 1.0
_PAUSE_SECONDS, _SHORT_PAUSE_SECONDS = 0.3, 0.01
_LONG_SECONDS, _LONGEST_SECONDS = 10, 30
_SILENCE_MARKS = {"sil", "sp", "<sil>", "<p:>", "<eps>", "#", "_"}


class UnclearTiers(ChainlabError):
    """The user must choose."""


@dataclass(frozen=True)
class Tier:
    name: str
    cues: list[Cue]
    kind: str = ""
    participant: str = ""
    ancestors: tuple[str, ...] = ()


def choose_tiers(path: Path, tiers: Sequence[Tier], patterns: Sequence[str]) -> TimedTranscript:
    """Those that `patterns` name, or else all that do not repeat or annotate another."""
    filled = [tier for tier in tiers if tier.cues]
    if patterns:
        chosen = [tier for tier in filled if any(_matches(tier.name, each) for each in patterns)]
    else:
        chosen = _likely_speech(path, filled)
    names = [tier.name for tier in chosen]
    cues = [cue for tier in chosen for cue in _utterances(tier, is_alone=len(chosen) == 1)]
    return TimedTranscript(sorted(cues), names, [t.name for t in tiers if t.name not in names])


def _matches(name: str, pattern: str) -> bool:
    return name == pattern or fnmatchcase(name.casefold(), pattern.casefold())


def _likely_speech(path: Path, tiers: Sequence[Tier]) -> list[Tier]:
    named = {tier.name: tier for tier in tiers if not _is_annotation(tier)}
    chosen = [tier for tier in named.values() if not named.keys() & set(tier.ancestors)]
    for pair in combinations(chosen[:], 2):
        if _are_simultaneous(*pair) and all(tier in chosen for tier in pair):
            of_words = [tier for tier in pair if _is_of_words(tier)]
            if len(of_words) != 1:
                raise UnclearTiers(
                    f"{path}: the tiers {pair[0].name!r} and {pair[1].name!r} cover the same "
                    "times, so one may be a translation. Name those that hold speech, as in "
                    f'--set "corpus.tiers=[{pair[0].name}]", or for align with --tier'
                )
            chosen.remove(of_words[0])
    return chosen


def _is_annotation(tier: Tier) -> bool:
    """What follows `@` is a speaker, who may well be called GE or NT."""
    parts = _NAME_PARTS.findall(f"{tier.name.partition('@')[0]} {tier.kind}")
    return any(_NOT_SPEECH.fullmatch(p.lower()) and (len(p) > 3 or not p.isupper()) for p in parts)


def _are_simultaneous(first: Tier, second: Tier) -> bool:
    """Speakers take turns, so even a listener's murmurs fill only a little of the other's time."""
    shared, others, place = 0.0, sorted(second.cues), 0
    for cue in sorted(first.cues):
        while place < len(others) and others[place].start < cue.end:
            shared += max(0, min(cue.end, others[place].end) - max(cue.start, others[place].start))
            if others[place].end > cue.end:
                break
            place += 1
    shorter, longer = sorted(sum(c.end - c.start for c in tier.cues) for tier in (first, second))
    bounds = [{(cue.start, cue.end) for cue in tier.cues} for tier in (first, second)]
    is_partial_copy = len(bounds[0] & bounds[1]) >= _SAME_TIME_SHARE * min(map(len, bounds))
    return is_partial_copy or shared >= max(_SAME_TIME_SHARE * shorter, longer / 2)


def _is_of_words(tier: Tier) -> bool:
    return (
        mean(len(cue.text.split()) for cue in tier.cues) < 1.1
        and median(cue.end - cue.start for cue in tier.cues) < _LONGEST_WORD_SECONDS
    )


def _utterances(tier: Tier, is_alone: bool) -> Iterator[Cue]:
    """An aligner's words are joined up to each pause."""
    speaker, joins = tier.participant or _speaker_named(tier.name, is_alone), _is_of_words(tier)
    held: Cue | None = None
    for cue in sorted(tier.cues):
        if cue.text.strip().lower() in _SILENCE_MARKS:
            continue
        if held and joins and _goes_on(held, cue):
            held = held._replace(end=cue.end, text=f"{held.text} {cue.text}")
            continue
        if held:
            yield held
        held = cue._replace(speaker=speaker)
    if held:
        yield held


def _goes_on(held: Cue, cue: Cue) -> bool:
    length = cue.end - held.start
    pause = _PAUSE_SECONDS if length < _LONG_SECONDS else _SHORT_PAUSE_SECONDS
    return cue.start - held.end < pause and length < _LONGEST_SECONDS


def _speaker_named(tier: str, is_alone: bool) -> str:
    """As in `tx@Ann`, `Ann - words` or `Ann`."""
    if "@" in tier:
        return tier.rpartition("@")[2]
    own = [part for part in _NAME_PARTS.findall(tier) if not _SPEECH.fullmatch(part.lower())]
    return " ".join(own) or ("" if is_alone else tier)
