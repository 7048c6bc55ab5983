"""Divides a data directory among parallel jobs."""

from array import array
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.disk_table import DiskTable, seeded_sample
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import iterate_speakers, write_speaker_maps
from chainlab.kaldi.tables import iterate_rows, iterate_table, load_table, read_symbols, write_rows

_BY_UTTERANCE = ("feats.scp", "ivector_online.scp", "text", "segments", "utt2num_frames")
_SPEAKERS_PER_JOB = 4

Share = Iterable[tuple[str, str]]
"""Utterances, each with its speaker."""
_Keys = Callable[[Path], Iterable[str]]


def split(
    data: Path, target: Path, jobs: int, lang: Path | None = None, limit: int | None = None
) -> int:
    """Write the data directories `target/1` ... `target/N`, and return N, at most `jobs`.

    With `limit`, they hold a random subset of that many utterances in all.
    """
    listed = _load(data / "feats.scp") or _load(data / "text")
    if not (total := len(listed)):
        raise InputError(data, "holds no utterances; name a Kaldi data directory")
    utterances = seeded_sample(listed, total, limit) if limit and limit < total else listed
    shares = divide(iterate_speakers(data, utterances), _load(data / "utt2dur"), jobs)
    return write_shares(data, target, shares, lang)


def write_shares(
    data: Path, target: Path, shares: Iterable[Share], lang: Path | None = None
) -> int:
    """Return their number. With `lang`, each also gets its words as numbers, in `text.int`."""
    folders = []
    for number, share in enumerate(shares, 1):
        folders.append(target / str(number))
        write_speaker_maps(folders[-1], share)

    def share_out(name: str, table: DiskTable[str], keys_of: _Keys = _utterances_of) -> None:
        for folder in folders:
            rows = ((key, table.get(key, None)) for key in keys_of(folder))
            write_rows(folder / name, (row for row in rows if row[1] is not None))

    def recordings_of(folder: Path) -> Iterable[str]:
        recordings = (segments.get(key, key).split()[0] for key in _utterances_of(folder))
        return DiskTable((key, None) for key in recordings)

    segments = _load(data / "segments")
    keys: dict[str, _Keys] = {"cmvn.scp": _speakers_of}
    keys["wav.scp"] = recordings_of if segments else _utterances_of
    for name in (*_BY_UTTERANCE, "wav.scp", "cmvn.scp"):
        if (data / name).exists():
            share_out(name, load_table(data / name), keys.get(name, _utterances_of))
    if lang:
        share_out("text.int", _word_numbers(data / "text", lang))
    return len(folders)


def divide(speakers: Share, durations: DiskTable[str], jobs: int) -> Iterator[Share]:
    """Shares of about equal duration, none empty. Each must be used up before the next.

    Speakers stay whole, which adaptation prefers, where there are enough to balance the jobs.
    """
    ordered = DiskTable((f"{speaker}\0{key}", (key, speaker)) for key, speaker in speakers)
    elapsed, between_speakers, last = array("d", [0]), array("q"), None
    for place, (key, speaker) in enumerate(ordered.values()):
        elapsed.append(elapsed[-1] + float(durations.get(key, 1)))
        if place and speaker != last:
            between_speakers.append(place)
        last = speaker
    total = len(elapsed) - 1
    has_enough = len(between_speakers) + 1 >= _SPEAKERS_PER_JOB * jobs
    cuts: Sequence[int] = between_speakers if has_enough else range(1, total)
    chosen = {0, total}
    for job in range(1, min(jobs, len(cuts) + 1)):
        ideal = elapsed[-1] * job / min(jobs, len(cuts) + 1)
        chosen.add(cuts[min(bisect_left(cuts, ideal, key=elapsed.__getitem__), len(cuts) - 1)])
    pairs = ordered.values()
    return (islice(pairs, end - start) for start, end in pairwise(sorted(chosen)))


def divide_speakers(utterances: int, splits: Sequence[Path]) -> None:
    """Make a speaker of every so many utterances of each speaker."""
    for data in splits:
        groups = (keys.split() for _, keys in iterate_table(data / "spk2utt"))
        firsts = ((key, keys[n - n % utterances]) for keys in groups for n, key in enumerate(keys))
        write_speaker_maps(data, firsts)


def _load(table: Path) -> DiskTable[str]:
    return load_table(table, missing_ok=True)


def _utterances_of(folder: Path) -> Iterator[str]:
    return (key for key, _ in iterate_rows(folder / "utt2spk"))


def _speakers_of(folder: Path) -> Iterable[str]:
    return DiskTable((row.value, None) for _, row in iterate_rows(folder / "utt2spk"))


def _word_numbers(text: Path, lang: Path) -> DiskTable[str]:
    numbers = read_symbols(lang / "words.txt")
    unknown = int((lang / "oov.int").read_text())
    return DiskTable(
        (key, " ".join(str(numbers.get(word, unknown)) for word in split_words(transcript)))
        for key, transcript in iterate_table(text)
    )
