"""Keeps the speech of dev and test out of training."""

import math
import os
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import accumulate, chain
from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.data.copies import OriginalFiles
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance, iterate_data_dir

_PADDING_SECONDS = 0.25

Track = tuple[str, int | None]


def overlapping(training: Iterable[Utterance], held_out: Iterable[Utterance]) -> list[Utterance]:
    """Those of `training` that share more than a margin of audio with one that is held out.

    A file and its byte-for-byte copies are the same audio.
    """
    originals = OriginalFiles()

    @cache
    def track_of(entry: str, channel: int | None) -> Track:
        audio, channel = _track(entry, channel)
        return originals.of(audio), channel

    spans, places = defaultdict(list), set()
    for each in held_out:
        track = track_of(each.audio, each.span.channel)
        spans[track].append(_interval(each))
        places.add((track, _start(each)))
    starts = {track: sorted(start for start, _ in own) for track, own in spans.items()}
    reach = {
        track: list(accumulate((end for _, end in sorted(own)), max))
        for track, own in spans.items()
    }

    def is_heard(utterance: Utterance) -> bool:
        track, (start, end) = (
            track_of(utterance.audio, utterance.span.channel),
            _interval(utterance),
        )
        earlier = bisect_left(starts.get(track, []), end - _PADDING_SECONDS)
        overlaps = earlier > 0 and reach[track][earlier - 1] > start + _PADDING_SECONDS
        return overlaps or (track, _start(utterance)) in places

    return list(filter(is_heard, training))


def check(training: Path, held_out: Sequence[Path]) -> None:
    """For a training set that was adopted, and so may hold what we have split off."""
    if not all((each / "wav.scp").exists() for each in (training, *held_out)):
        return  # a dry run
    others = chain.from_iterable(iterate_data_dir(each, []) for each in held_out)
    places = set(map(_place, others))
    if shared := [x.text_origin for x in iterate_data_dir(training, []) if _place(x) in places]:
        raise ChainlabError(
            f"{shared[0]}: {len(shared)} utterance(s) of {training} are also in "
            f"{' or '.join(map(str, held_out))}. Remove them, or give another --work-dir."
        )


def _track(entry: str, channel: int | None) -> Track:
    source = AudioSource.parse(entry).on_channel(channel)
    audio = source.location if source.is_command else os.path.realpath(source.location)
    return audio, source.channel


def _place(utterance: Utterance) -> tuple[Track, float]:
    return _track(utterance.audio, utterance.span.channel), _start(utterance)


def _start(utterance: Utterance) -> float:
    return round(utterance.span.start, 2)


def _interval(utterance: Utterance) -> tuple[float, float]:
    _, start, end, _ = utterance.span
    return start, math.inf if end < 0 else end
