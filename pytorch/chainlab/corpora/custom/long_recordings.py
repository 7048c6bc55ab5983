"""Finds the recordings that must be cut before they are learnt from, and puts their pieces in."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from chainlab.audio.reading import inspect
from chainlab.audio.tracks import expected_duration
from chainlab.audio.waveforms import source_of
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.found import Found
from chainlab.data.faults import Fault
from chainlab.data.validation import MAX_SECONDS
from chainlab.errors import AudioError, ChainlabError
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import Segment, Utterance

_MIN_CHARACTERS = 100
"""A shorter transcript is taken to be a clip's, which spares a look at the audio."""
_TYPICAL_SECONDS, _MAX_CHARACTERS_A_SECOND = 12, 30
_MAX_ADDED_SECONDS = 0.4 * MAX_SECONDS
"""At each end of a scored piece, which must still be a valid utterance."""
_SETS = ("test", "dev", "train")
"""A speaker or a piece that is in several belongs to the last."""


class LongRecording(NamedTuple):
    whole: Utterance
    """With the start and the end of all its audio."""
    lines: Sequence[str]


class Cut(NamedTuple):
    start: float
    end: float
    """Within the long recording."""
    text: str
    """The written words that the aligner heard."""
    fault: str | None
    """Why it should not be learnt from."""
    full_text: str
    """All that is written from here to the next cut."""


Cutter = Callable[[Sequence[LongRecording]], Iterable[Sequence[Cut] | ChainlabError] | None]
"""Gives each recording's pieces; or None if it has no model for their language."""
_Aligned = tuple[LongRecording, Sequence[Cut] | ChainlabError]
_Track = tuple[str, int | None]


class ScoredPiece(NamedTuple):
    scored: Utterance
    """With all audio and text up to the next piece, so that dev and test lose nothing."""
    fault: Fault | None
    """Why the training set lacks it."""


def cut_long_recordings(
    sets: dict[str, list[Utterance]], config: CorpusConfig, cutter: Cutter, found: Found
) -> list[list[ScoredPiece]]:
    """Training gets the pieces whose words agree with the audio, and dev and test get all.

    Returns the pieces of each training recording, some of which may yet be held out.
    """
    long = [(name, *each) for name in sets for each in _long_ones(sets[name], config)]
    results = cutter([recording for _, recording, _ in long]) if long else None
    if results is None:
        return []
    for name in sets:
        replaced = {key for own, _, keys in long if own == name for key in keys}
        sets[name] = [each for each in sets[name] if each.id not in replaced]
    aligned = [(name, each, cuts) for (name, each, _), cuts in zip(long, results, strict=True)]
    _note_cuts([(recording, cuts) for _, recording, cuts in aligned], found)
    starts = _starts_by_track((recording, cuts) for _, recording, cuts in aligned)
    training = []
    for name, (whole, lines), cuts in aligned:
        if isinstance(cuts, ChainlabError):
            fault = Fault("transcript does not fit the audio", f"{whole.text_origin}: {cuts}")
            if whole.span.end - whole.span.start > MAX_SECONDS:
                found.left_out.append(fault)
                continue
            uncut = replace(whole, words=split_words(" ".join(lines)))
            pieces, trusted = [ScoredPiece(uncut, fault)], []
        else:
            pieces = [_scored_piece(whole, cut, starts[_track(whole)]) for cut in cuts]
            trusted = [_trimmed(whole, cut) for cut in cuts if not cut.fault]
        if name == "train":
            sets[name] += trusted
            training.append(pieces)
        else:
            sets[name] += (piece.scored for piece in pieces)
    return training


def place_doubtful_pieces(
    sets: dict[str, list[Utterance]], recordings: Iterable[Sequence[ScoredPiece]], found: Found
) -> None:
    """Make whole what was split off from training, and list the faulty pieces of the rest.

    A faulty piece goes where the sound one before it went, or else where its speaker did.
    """
    places = {(each.id, each.audio): name for name in _SETS for each in sets.get(name, ())}
    speakers = {each.speaker: name for name in _SETS for each in sets.get(name, ())}
    whole = defaultdict[str, dict[str, Utterance]](dict)
    for pieces in recordings:
        homes = [places[each.id, each.audio] for each, fault in pieces if not fault]
        home = homes[0] if homes else speakers.get(pieces[0].scored.speaker, "train")
        for scored, fault in pieces:
            home = home if fault else homes.pop(0)
            if home != "train":
                whole[home][scored.id] = scored
            elif fault:
                found.left_out.append(fault)
    for name, own in whole.items():
        sets[name] = list(({each.id: each for each in sets[name]} | own).values())


def _note_cuts(aligned: Sequence[_Aligned], found: Found) -> None:
    seconds, unspoken = defaultdict[str | None, float](float), 0
    for (_, lines), cuts in aligned:
        if not isinstance(cuts, ChainlabError):
            unspoken += sum(len(x.split()) for x in lines) - sum(len(x.text.split()) for x in cuts)
            for cut in cuts:
                seconds[cut.fault] += cut.end - cut.start
    total = sum(whole.span.end - whole.span.start for (whole, _), _ in aligned)
    kept = f"kept {seconds.pop(None, 0) / 60:.1f} of {total / 60:.1f} min"
    dropped = (f"{length / 60:.1f} min had {fault}" for fault, length in seconds.items())
    found.note("cut", f"{len(aligned)} long recording(s)", kept, *dropped)
    if unspoken > 0:
        found.note("cut", f"{unspoken} written word(s) were not said")
    if misfits := sum(isinstance(cuts, ChainlabError) for _, cuts in aligned):
        found.note("cut", f"{misfits} transcript(s) did not fit")
    found.note("cut", "dev and test keep their doubtful pieces")


def cut_evenly(recordings: Sequence[LongRecording]) -> Iterator[list[Cut]]:
    """Without listening, for an estimate of the corpus's size."""
    for whole, lines in recordings:
        words, length = " ".join(lines).split(), whole.span.end - whole.span.start
        count = max(1, min(len(words), round(length / _TYPICAL_SECONDS)))
        texts = (
            words[n * len(words) // count : (n + 1) * len(words) // count] for n in range(count)
        )
        step, joined = length / count, map(" ".join, texts)
        yield [Cut(n * step, (n + 1) * step, text, None, text) for n, text in enumerate(joined)]


def _long_ones(
    utterances: Sequence[Utterance], config: CorpusConfig
) -> Iterator[tuple[LongRecording, list[str]]]:
    """Each with the ids of the utterances that it stands for."""
    cues = defaultdict(list)
    for each in utterances:
        if config.retime and each.segment:
            cues[each.audio, each.speaker, each.segment.channel].append(each)
        elif config.cut_over and len(text := " ".join(each.words)) >= _MIN_CHARACTERS:
            whole = None if _is_clip(each, text, config.cut_over) else _measured(each, each.span)
            if whole and whole.span.end - whole.span.start > config.cut_over:
                yield LongRecording(whole, [text]), [each.id]
    for group in cues.values():
        group.sort(key=lambda each: each.span.start)
        if whole := _measured(group[0], group[0].span._replace(start=0, end=-1)):
            lines = [" ".join(each.words) for each in group]
            yield LongRecording(whole, lines), [each.id for each in group]


def _is_clip(utterance: Utterance, text: str, max_seconds: float) -> bool:
    """By its header, which spares decoding it. One that is too short for the text is wrong."""
    stated = expected_duration(source_of(utterance)) if utterance.span.end < 0 else 0
    return len(text) / _MAX_CHARACTERS_A_SECOND < stated < max_seconds / 2


def _measured(utterance: Utterance, span: Segment) -> Utterance | None:
    """None if the audio cannot be read, which validation reports."""
    with suppress(AudioError):
        end = inspect(source_of(utterance)).duration if span.end < 0 else span.end
        return replace(utterance, segment=span._replace(end=end))
    return None


def _track(utterance: Utterance) -> _Track:
    return utterance.audio, utterance.span.channel


def _starts_by_track(aligned: Iterable[_Aligned]) -> dict[_Track, list[float]]:
    """Several speakers' lines may have been aligned with the same audio."""
    starts = defaultdict[_Track, list[float]](list)
    for (whole, _), cuts in aligned:
        if not isinstance(cuts, ChainlabError):
            starts[_track(whole)] += (whole.span.start + cut.start for cut in cuts)
    return {track: sorted(own) for track, own in starts.items()}


def _trimmed(whole: Utterance, cut: Cut) -> Utterance:
    span = whole.span._replace(start=whole.span.start + cut.start, end=whole.span.start + cut.end)
    key = f"{whole.id}-{round(100 * span.start):08}"
    return replace(whole, id=key, words=split_words(cut.text), segment=span, duration=None)


def _scored_piece(whole: Utterance, cut: Cut, starts: Sequence[float]) -> ScoredPiece:
    """It lasts until the next of `starts`. The first also has the audio before it."""
    trimmed = _trimmed(whole, cut)
    _, start, end, _ = trimmed.span
    if bisect_left(starts, start) == bisect_left(starts, whole.span.start):
        start = max(whole.span.start, start - _MAX_ADDED_SECONDS)
    following = bisect_right(starts, trimmed.span.start)
    end = max(
        end, min(*starts[following : following + 1], whole.span.end, end + _MAX_ADDED_SECONDS)
    )
    span = trimmed.span._replace(start=start, end=end)
    message = f"{whole.text_origin}: {cut.start:.1f} to {cut.end:.1f} s: {cut.text}"
    fault = Fault(cut.fault, message) if cut.fault else None
    return ScoredPiece(replace(trimmed, words=split_words(cut.full_text), segment=span), fault)
