"""Checks a data directory's audio, and writes a copy that Kaldi's programs can read."""

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from chainlab.audio.reading import AudioError, AudioInfo, inspect
from chainlab.audio.source import AudioSource
from chainlab.errors import ChainlabError, InputError
from chainlab.formats.data_dir import Utterance, read_data_dir, write_data_dir
from chainlab.formats.tables import read_rows
from chainlab.formats.text import write_lines

MAX_SECONDS = 600
_MIN_SECONDS = 0.1
_MAX_SKIPPED_SHARE = 0.05
_SHOWN_FAULTS = 5


def validate(source: Path, target: Path, sample_rate: int) -> None:
    """A few faulty utterances are skipped, and listed in `skipped.txt`; many stop the run."""
    utterances = read_data_dir(source)
    if not utterances:
        raise InputError(source / "text", "holds no utterances; this set needs at least one")
    text_rows, audio_rows = read_rows(source / "text"), read_rows(source / "wav.scp")
    inspect_once = lru_cache(maxsize=None)(inspect)
    kept, faults = [], []
    for utterance in utterances:
        audio_line = audio_rows[utterance.recording].line
        if not utterance.words:
            line = text_rows[utterance.id].line
            faults.append(f"{source / 'text'}:{line}: {utterance.id} has an empty transcript")
            continue
        try:
            info = inspect_once(AudioSource.parse(utterance.audio))
            kept.append(_readable_by_kaldi(utterance, info, sample_rate))
        except AudioError as error:
            faults.append(f"{source / 'wav.scp'}:{audio_line}: {error}")
            continue
        if (seconds := kept[-1].duration or 0) > MAX_SECONDS:
            problem = (
                f"{utterance.id} lasts {seconds:.0f} s, and the limit is {MAX_SECONDS} s; "
                "cut it into sentences with a `segments` file"
            )
            raise InputError(source / "wav.scp", problem, line=audio_line)
    if not kept or len(faults) > max(1, _MAX_SKIPPED_SHARE * len(utterances)):
        raise ChainlabError(
            f"{len(faults)} of the {len(utterances)} utterances in {source} are unusable, and "
            f"at most {_MAX_SKIPPED_SHARE:.0%} are skipped. Mend or remove them; the first:\n"
            + "\n".join(faults[:_SHOWN_FAULTS])
        )
    write_data_dir(target, kept)
    minutes = sum(utterance.duration or 0 for utterance in kept) / 60
    speakers = len({utterance.speaker for utterance in kept})
    print(f"{target}: {len(kept)} utterances, {minutes:.1f} min, {speakers} speaker(s)")
    if faults:
        write_lines(target / "skipped.txt", faults)
        print(f"warning: skipped {len(faults)}, listed in {target / 'skipped.txt'}: {faults[0]}")


def _readable_by_kaldi(utterance: Utterance, info: AudioInfo, sample_rate: int) -> Utterance:
    source, segment, duration = AudioSource.parse(utterance.audio), utterance.segment, info.duration
    if not info.is_kaldi_wav or info.sample_rate != sample_rate:
        source = replace(source, sample_rate=sample_rate)
    if segment:
        segment = segment._replace(end=duration if segment.end < 0 else min(segment.end, duration))
        duration = segment.end - segment.start
    if duration < _MIN_SECONDS:
        raise AudioError(f"{utterance.id} has less than {_MIN_SECONDS} s of audio")
    return replace(utterance, audio=source.entry(), segment=segment, duration=duration)
