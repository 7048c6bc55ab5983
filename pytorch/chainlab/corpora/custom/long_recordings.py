"""Finds the recordings that must be cut before they are learnt from, and puts their pieces in."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from chainlab.audio.reading import inspect
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.found import Found
from chainlab.data.waveforms import source_of
from chainlab.errors import AudioError, ChainlabError
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import Segment, Utterance

_FEWEST_CHARACTERS = 100
"""A shorter transcript is taken to be a clip's, which spares a look at the audio."""
_TYPICAL_SECONDS = 12


class LongRecording(NamedTuple):
    whole: Utterance
    """With the start and the end of all its audio."""
    lines: Sequence[str]


Cut = tuple[float, float, str, str | None]
"""A piece's start and end within the long recording, its text, and why it is unusable."""
Cutter = Callable[[Sequence[LongRecording]], Iterable[Sequence[Cut] | ChainlabError] | None]
"""Gives each recording's pieces; or None if it has no model for their language."""


def cut_long_recordings(
    sets: dict[str, list[Utterance]], config: CorpusConfig, cutter: Cutter, found: Found
) -> None:
    long = [(name, *each) for name in sets for each in _long_ones(sets[name], config)]
    results = cutter([recording for _, recording, _ in long]) if long else None
    if results is None:
        return
    for name in sets:
        replaced = {key for own, _, keys in long if own == name for key in keys}
        sets[name] = [each for each in sets[name] if each.id not in replaced]
    seconds, unspoken = defaultdict[str | None, float](float), 0
    for (name, (whole, lines), _), cuts in zip(long, results, strict=True):
        if isinstance(cuts, ChainlabError):
            found.leave_out("transcript does not fit the audio", whole.text_origin, str(cuts))
            continue
        unspoken += sum(len(x.split()) for x in lines) - sum(len(cut[2].split()) for cut in cuts)
        for start, end, text, fault in cuts:
            seconds[fault] += end - start
            if fault:
                found.leave_out(fault, whole.text_origin, f"{start:.1f} to {end:.1f} s: {text}")
            else:
                sets[name].append(_piece(whole, start, end, text))
    total = sum(whole.span.end - whole.span.start for _, (whole, _), _ in long)
    kept = f"kept {seconds.pop(None, 0) / 60:.1f} of {total / 60:.1f} min"
    dropped = (f"{length / 60:.1f} min had {fault}" for fault, length in seconds.items())
    found.note("cut", f"{len(long)} long recording(s)", kept, *dropped)
    if unspoken > 0:
        found.note("cut", f"{unspoken} written word(s) were not said")


def cut_evenly(recordings: Sequence[LongRecording]) -> Iterator[list[Cut]]:
    """Without listening, for an estimate of the corpus's size."""
    for whole, lines in recordings:
        words, length = " ".join(lines).split(), whole.span.end - whole.span.start
        count = max(1, min(len(words), round(length / _TYPICAL_SECONDS)))
        texts = (
            words[n * len(words) // count : (n + 1) * len(words) // count] for n in range(count)
        )
        step = length / count
        yield [(n * step, (n + 1) * step, " ".join(text), None) for n, text in enumerate(texts)]


def _long_ones(
    utterances: Sequence[Utterance], config: CorpusConfig
) -> Iterator[tuple[LongRecording, list[str]]]:
    """Each with the ids of the utterances that it stands for."""
    cues = defaultdict(list)
    for each in utterances:
        if config.retime and each.segment:
            cues[each.audio, each.speaker, each.segment.channel].append(each)
        elif config.cut_over and len(text := " ".join(each.words)) >= _FEWEST_CHARACTERS:
            whole = _measured(each, each.span)
            if whole and whole.span.end - whole.span.start > config.cut_over:
                yield LongRecording(whole, [text]), [each.id]
    for group in cues.values():
        group.sort(key=lambda each: each.span.start)
        if whole := _measured(group[0], group[0].span._replace(start=0, end=-1)):
            lines = [" ".join(each.words) for each in group]
            yield LongRecording(whole, lines), [each.id for each in group]


def _measured(utterance: Utterance, span: Segment) -> Utterance | None:
    """None if the audio cannot be read, which validation reports."""
    with suppress(AudioError):
        end = inspect(source_of(utterance)).duration if span.end < 0 else span.end
        return replace(utterance, segment=span._replace(end=end))
    return None


def _piece(whole: Utterance, start: float, end: float, text: str) -> Utterance:
    span = whole.span._replace(start=whole.span.start + start, end=whole.span.start + end)
    key = f"{whole.id}-{round(100 * span.start):08}"
    return replace(whole, id=key, words=split_words(text), segment=span, duration=None)
