"""Checks a data directory's audio, and writes a copy that Kaldi's programs can read."""

import multiprocessing
from collections import Counter
from collections.abc import Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path

from chainlab.audio.reading import AudioInfo, inspect
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.data.faults import Fault, by_reason, read_faults, write_faults
from chainlab.errors import AudioError, ChainlabError, InputError
from chainlab.files.disk_table import DiskTable
from chainlab.kaldi.data_dir import ORIGINS, Segment, Utterance, iterate_data_dir, write_data_dir
from chainlab.kaldi.tables import iterate_rows, write_table
from chainlab.kernels.cores import usable_cores

MIN_SECONDS, MAX_SECONDS = 0.1, 600
SKIPPED = "skipped.txt"
FIRST_MODEL = (
    "The custom recipe cuts English itself. For another language, train a first model on ten "
    "minutes of sentences, and name its bundle with --set corpus.aligner=MODEL."
)
_MAX_OVERSHOOT_SECONDS = 0.5
_MAX_SKIPPED_SHARE = 0.05
_ALWAYS_SKIPPED = 2
_SHOWN_FAULTS = 5
_FILES_IN_A_BATCH, _FILES_IN_FLIGHT = 16, 8192


def write_unvalidated(target: Path, utterances: Sequence[Utterance], faults: Sequence[str]) -> None:
    """A data directory that tells `validate` where its lines came from, and what it lacks."""
    write_data_dir(target, utterances)
    for name, attribute in ORIGINS.items():
        write_table(target / name, {each.id: getattr(each, attribute) for each in utterances})
    write_faults(target / SKIPPED, faults)


def validate(source: Path, target: Path, sample_rate: int, jobs: int = 1) -> None:
    """A few faulty utterances are skipped, and listed in `skipped.txt`; many stop the run."""
    faults = read_faults(source / SKIPPED)
    utterances = DiskTable((each.id, each) for each in iterate_data_dir(source, faults))
    found = _inspect_all((source_of(each) for each in utterances.values() if each.words), jobs)
    kept, rates, tracks = DiskTable[Utterance](), Counter[int](), dict[str, int]()
    for utterance in utterances.values():
        if not utterance.words:
            problem = f"{utterance.id} has an empty transcript"
            faults.append(Fault("no words", f"{utterance.text_origin}: {problem}"))
        elif isinstance(info := found[repr(source_of(utterance))], AudioError):
            faults.append(Fault("unreadable audio", f"{utterance.audio_origin}: {info}"))
        elif fault := _misfit(utterance, info.duration):
            faults.append(fault)
        else:
            kept[utterance.id] = _readable_by_kaldi(utterance, info, sample_rate)
            rates[info.sample_rate] += 1
            if info.track is not None:
                tracks[source_of(utterance).location] = info.track
    total = len(kept) + len(faults)
    if not total:
        raise InputError(source / "text", "holds no utterances; this set needs at least one")
    if not kept or len(faults) > max(_ALWAYS_SKIPPED, _MAX_SKIPPED_SHARE * total):
        raise ChainlabError(
            f"{len(faults)} of the {total} utterances for {target} are unusable, and "
            f"at most {_MAX_SKIPPED_SHARE:.0%} are skipped. Mend or remove them; the first:\n"
            + "\n".join(faults[:_SHOWN_FAULTS])
        )
    write_data_dir(target, kept.values())
    print(f"{target}: {_describe(kept, target, rates)}")
    for track, count in sorted(Counter(tracks.values()).items()):
        first = next(location for location in tracks if tracks[location] == track)
        print(
            f"{target}: read sound track {track} of {count} file(s) with several, such as {first}; "
            "--track N chooses"
        )
    if faults:
        write_faults(target / SKIPPED, faults)
        print(f"warning: skipped {len(faults)}, listed in {target / SKIPPED}:")
        print(*by_reason(faults), sep="\n")


def _inspect_all(sources: Iterable[AudioSource], jobs: int) -> DiskTable[AudioInfo | AudioError]:
    """By each source's `repr`. In processes, since decoding spends much of its time in Python."""
    distinct = DiskTable((repr(each), each) for each in sources)
    workers = min(jobs, usable_cores(), len(distinct) // _FILES_IN_A_BATCH)
    if workers < 2:
        return DiskTable((key, _inspected(each)) for key, each in distinct.items())
    found, waiting = DiskTable[AudioInfo | AudioError](), distinct.items()
    with ProcessPoolExecutor(workers, multiprocessing.get_context("fork")) as pool:
        while some := dict(islice(waiting, _FILES_IN_FLIGHT)):  # `map` queues all that it is given
            results = pool.map(_inspected, some.values(), chunksize=_FILES_IN_A_BATCH)
            found.update(zip(some, results, strict=True))
    return found


def _inspected(source: AudioSource) -> AudioInfo | AudioError:
    try:
        return inspect(source)
    except AudioError as error:
        return error.with_traceback(None)


def _misfit(utterance: Utterance, length: float) -> Fault | None:
    _, start, end, _ = utterance.span
    subject = f"{utterance.audio_origin}: {utterance.id}"
    if end > length + _MAX_OVERSHOOT_SECONDS:
        problem = f"ends at {end:g} s, but its audio at {length:.2f} s; give its times in seconds"
        return Fault("past the end of the audio", f"{subject} {problem}")
    duration = _end_of(utterance, length) - start
    if duration < MIN_SECONDS:
        return Fault("too short", f"{subject} has less than {MIN_SECONDS} s of audio")
    if duration > MAX_SECONDS:
        raise ChainlabError(
            f"{subject} lasts {duration:.0f} s, and the limit is {MAX_SECONDS} s; cut it into "
            "sentences with subtitles, a manifest's start and end columns, or a `segments` file. "
            + FIRST_MODEL
        )
    return None


def _end_of(utterance: Utterance, length: float) -> float:
    return length if utterance.span.end < 0 else min(utterance.span.end, length)


def _readable_by_kaldi(utterance: Utterance, info: AudioInfo, sample_rate: int) -> Utterance:
    """A channel becomes a recording of its own."""
    source, (recording, start, _, channel) = source_of(utterance), utterance.span
    if not info.is_kaldi_wav or info.sample_rate != sample_rate:
        source = replace(source, sample_rate=sample_rate, track=info.track)
    end = _end_of(utterance, info.duration)
    recording += "" if channel is None else f"-channel{channel}"
    segment = Segment(recording, start, end) if utterance.segment else None
    return replace(utterance, audio=source.entry(), segment=segment, duration=end - start)


def _describe(utterances: DiskTable[Utterance], written: Path, rates: Counter[int]) -> str:
    minutes = sum(utterance.duration or 0 for utterance in utterances.values()) / 60
    length = f"{minutes:.1f} min" if minutes < 60 else f"{minutes / 60:.1f} h"
    speakers = sum(1 for _ in iterate_rows(written / "spk2utt"))
    kilohertz = ", ".join(f"{rate / 1000:g}" for rate in sorted(rates))
    return f"{len(utterances)} utterances, {length}, {speakers} speaker(s), {kilohertz} kHz"
