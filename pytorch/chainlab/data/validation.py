"""Checks a data directory's audio, and writes a copy that Kaldi's programs can read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from chainlab.audio.reading import AudioError, AudioInfo, inspect
from chainlab.audio.source import AudioSource
from chainlab.errors import ChainlabError, InputError
from chainlab.files.text import read_entries, write_lines
from chainlab.kaldi.data_dir import ORIGINS, Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import write_table

MAX_SECONDS = 600
_MIN_SECONDS = 0.1
_MAX_SKIPPED_SHARE = 0.05
_ALWAYS_SKIPPED = 2
_SHOWN_FAULTS = 5
_SKIPPED = "skipped.txt"


def write_unvalidated(target: Path, utterances: Sequence[Utterance], faults: Sequence[str]) -> None:
    """A data directory that tells `validate` where its lines came from, and what it lacks."""
    write_data_dir(target, utterances)
    for name, attribute in ORIGINS.items():
        write_table(target / name, {each.id: getattr(each, attribute) for each in utterances})
    write_lines(target / _SKIPPED, (" ".join(fault.split("\n")) for fault in faults))


def read_faults(data: Path) -> list[str]:
    return [line for _, line in read_entries(data / _SKIPPED)] if (data / _SKIPPED).exists() else []


def validate(source: Path, target: Path, sample_rate: int) -> None:
    """A few faulty utterances are skipped, and listed in `skipped.txt`; many stop the run."""
    faults = read_faults(source)
    inspect_once = cache(inspect)
    kept, rates = [], Counter[int]()
    for utterance in read_data_dir(source, faults):
        if not utterance.words:
            faults.append(f"{utterance.text_origin}: {utterance.id} has an empty transcript")
            continue
        try:
            info = inspect_once(AudioSource.parse(utterance.audio))
            kept.append(_readable_by_kaldi(utterance, info, sample_rate))
            rates[info.sample_rate] += 1
        except AudioError as error:
            faults.append(f"{utterance.audio_origin}: {error}")
    total = len(kept) + len(faults)
    if not total:
        raise InputError(source / "text", "holds no utterances; this set needs at least one")
    if not kept or len(faults) > max(_ALWAYS_SKIPPED, _MAX_SKIPPED_SHARE * total):
        raise ChainlabError(
            f"{len(faults)} of the {total} utterances for {target} are unusable, and "
            f"at most {_MAX_SKIPPED_SHARE:.0%} are skipped. Mend or remove them; the first:\n"
            + "\n".join(faults[:_SHOWN_FAULTS])
        )
    write_data_dir(target, kept)
    print(f"{target}: {_describe(kept, rates)}")
    if faults:
        write_lines(target / _SKIPPED, faults)
        print(f"warning: skipped {len(faults)}, listed in {target / _SKIPPED}: {faults[0]}")


def _readable_by_kaldi(utterance: Utterance, info: AudioInfo, sample_rate: int) -> Utterance:
    source, segment, duration = AudioSource.parse(utterance.audio), utterance.segment, info.duration
    if not info.is_kaldi_wav or info.sample_rate != sample_rate:
        source = replace(source, sample_rate=sample_rate)
    if segment:
        segment = segment._replace(end=duration if segment.end < 0 else min(segment.end, duration))
        duration = segment.end - segment.start
    if duration < _MIN_SECONDS:
        raise AudioError(f"{utterance.id} has less than {_MIN_SECONDS} s of audio")
    if duration > MAX_SECONDS:
        raise ChainlabError(
            f"{utterance.audio_origin}: {utterance.id} lasts {duration:.0f} s, and the limit is "
            f"{MAX_SECONDS} s; cut it into sentences with a `segments` file, or with a manifest's "
            "start and end columns"
        )
    return replace(utterance, audio=source.entry(), segment=segment, duration=duration)


def _describe(utterances: Sequence[Utterance], rates: Counter[int]) -> str:
    minutes = sum(utterance.duration or 0 for utterance in utterances) / 60
    length = f"{minutes:.1f} min" if minutes < 60 else f"{minutes / 60:.1f} h"
    speakers = len({utterance.speaker for utterance in utterances})
    kilohertz = ", ".join(f"{rate / 1000:g}" for rate in sorted(rates))
    return f"{len(utterances)} utterances, {length}, {speakers} speaker(s), {kilohertz} kHz"
