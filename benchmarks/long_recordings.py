"""Makes the inputs for training on long recordings, and on untranscribed ones.

usage: python benchmarks/long_recordings.py PART WHOLE OUTPUT

PART is a corpus of clips with some of WHOLE's training set. OUTPUT/long has that speech as one
recording and one plain transcript for each speaker. Its dev and test sets stay clips, so that the
same words are scored. OUTPUT/raw has the rest of WHOLE's training set, joined, with no transcripts.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile

from chainlab.audio.reading import read_samples
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.kaldi.data_dir import Utterance

RATE = 16000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", type=Path)
    parser.add_argument("whole", type=Path)
    parser.add_argument("output", type=Path, help="a new directory")
    given = parser.parse_args()
    part, whole = read_corpus(given.part)[1].sets, read_corpus(given.whole)[1].sets
    given.output.mkdir(parents=True)
    long, raw = given.output / "long", given.output / "raw"
    for speaker, clips in by_speaker(part["train"].values()).items():
        write_transcribed(clips, long / "train" / speaker / speaker)
    for name in ("dev", "test"):
        for clip in part[name].values():
            write_transcribed([clip], long / name / clip.speaker / clip.id)
    rest = (clip for clip in whole["train"].values() if clip.id not in part["train"])
    for speaker, clips in by_speaker(rest).items():
        write_joined(clips, raw / speaker)


def by_speaker(clips: Iterable[Utterance]) -> dict[str, list[Utterance]]:
    groups = defaultdict(list)
    for clip in sorted(clips, key=lambda clip: clip.id):
        groups[clip.speaker].append(clip)
    return groups


def write_transcribed(clips: list[Utterance], stem: Path) -> None:
    """On one line, so that the text says nothing of where the clips meet."""
    write_joined(clips, stem)
    Path(f"{stem}.txt").write_text(" ".join(word for clip in clips for word in clip.words))


def write_joined(clips: list[Utterance], stem: Path) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    samples = np.concatenate([read_samples(source_of(clip), RATE) for clip in clips])
    soundfile.write(f"{stem}.flac", samples, RATE)


if __name__ == "__main__":
    main()
