"""Divides a data directory among parallel jobs."""

import random
from bisect import bisect_left
from collections.abc import Collection, Sequence
from itertools import accumulate, pairwise
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.text import split_words
from chainlab.kaldi.data_dir import read_speakers, write_speaker_maps
from chainlab.kaldi.tables import read_symbols, read_table, write_table

_BY_UTTERANCE = ("feats.scp", "ivector_online.scp", "text", "segments", "utt2num_frames")
_SPEAKERS_PER_JOB = 4


def split(
    data: Path, target: Path, jobs: int, lang: Path | None = None, limit: int | None = None
) -> int:
    """Write the data directories `target/1` ... `target/N`, and return N, at most `jobs`.

    With `limit`, they hold a random subset of that many utterances in all.
    """
    utterances = sorted(_read(data / "feats.scp") or _read(data / "text"))
    if not utterances:
        raise InputError(data, "holds no utterances; name a Kaldi data directory")
    if limit and limit < len(utterances):
        utterances = random.Random(0).sample(utterances, limit)
    shares = divide(read_speakers(data, utterances), _read(data / "utt2dur"), jobs)
    write_shares(data, target, shares, lang)
    return len(shares)


def write_shares(
    data: Path, target: Path, shares: Sequence[Collection[str]], lang: Path | None = None
) -> None:
    """With `lang`, each also gets its transcripts as word numbers, in `text.int`."""
    folders = [target / str(number + 1) for number in range(len(shares))]

    def share_out(name: str, table: dict[str, str], keys: dict[str, str]) -> None:
        """`keys` has an utterance's key in the table, if that is not its own id."""
        for folder, share in zip(folders, shares, strict=True):
            own = (keys.get(utterance, utterance) for utterance in share)
            write_table(folder / name, {key: table[key] for key in own if key in table})

    speakers = read_speakers(data, [utterance for share in shares for utterance in share])
    for folder, share in zip(folders, shares, strict=True):
        write_speaker_maps(folder, {key: speakers[key] for key in share})
    recordings = {key: row.split()[0] for key, row in _read(data / "segments").items()}
    keys = {"wav.scp": recordings, "cmvn.scp": speakers}
    for name in (*_BY_UTTERANCE, *keys):  # one table at a time, as a corpus may be large
        if (data / name).exists():
            share_out(name, read_table(data / name), keys.get(name, {}))
    if lang:
        share_out("text.int", _word_numbers(read_table(data / "text"), lang), {})


def divide(speakers: dict[str, str], durations: dict[str, str], jobs: int) -> list[list[str]]:
    """Shares of about equal duration, none empty.

    Speakers stay whole, which adaptation prefers, where there are enough to balance the jobs.
    """
    ordered = sorted(speakers, key=lambda utterance: (speakers[utterance], utterance))
    elapsed = list(accumulate(float(durations.get(utterance, 1)) for utterance in ordered))
    cuts = list(range(1, len(ordered)))
    between_speakers = [cut for cut in cuts if speakers[ordered[cut - 1]] != speakers[ordered[cut]]]
    if len(between_speakers) + 1 >= _SPEAKERS_PER_JOB * jobs:
        cuts = between_speakers
    chosen = {0, len(ordered)}
    for job in range(1, min(jobs, len(cuts) + 1)):
        ideal = elapsed[-1] * job / min(jobs, len(cuts) + 1)
        chosen.add(cuts[min(bisect_left(cuts, ideal, key=lambda c: elapsed[c - 1]), len(cuts) - 1)])
    return [ordered[start:end] for start, end in pairwise(sorted(chosen))]


def divide_speakers(utterances: int, splits: Sequence[Path]) -> None:
    """Make a speaker of every so many utterances of each speaker."""
    for data in splits:
        groups = map(str.split, read_table(data / "spk2utt").values())
        firsts = {key: keys[n - n % utterances] for keys in groups for n, key in enumerate(keys)}
        write_speaker_maps(data, firsts)


def _read(table: Path) -> dict[str, str]:
    return read_table(table) if table.exists() else {}


def _word_numbers(text: dict[str, str], lang: Path) -> dict[str, str]:
    numbers = read_symbols(lang / "words.txt")
    unknown = int((lang / "oov.int").read_text())
    return {
        key: " ".join(str(numbers.get(word, unknown)) for word in split_words(transcript))
        for key, transcript in text.items()
    }
