"""Aligns one long recording with a transcript that has known faults, and marks the result.

usage: OMP_NUM_THREADS=1 python benchmarks/long_alignment.py MODEL CORPUS SET MINUTES

The recording is joined from the clips of SET. A minute of it is left out of the transcript, and
sentences of another set are added, one for every three minutes. The transcript has no punctuation.
"""

import argparse
import resource
import tempfile
import time
from itertools import accumulate, takewhile
from pathlib import Path

import soundfile

import chainlab
from chainlab.audio.reading import find_audio, inspect, read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from loose_transcript import RATE, Faults, join, mark

_KINDS = ("plain", "one-line", "wrong-words", "noise")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("set")
    parser.add_argument("minutes", type=float)
    parser.add_argument("--kinds", choices=_KINDS, nargs="+", default=_KINDS[:3])
    parser.add_argument("--noise-dir", type=Path, help="for the kind `noise`")
    given = parser.parse_args()
    sets = read_corpus(given.corpus)[1].sets
    clips = [clip for _, clip in sorted(sets.pop(given.set).items())]
    ends = accumulate(inspect(source_of(clip)).duration for clip in clips)
    clips = clips[: len(list(takewhile(lambda end: end <= 60 * given.minutes, ends)))]
    others = [clip.words for table in sets.values() for _, clip in sorted(table.items())]
    false = others[:: len(others) // max(2, int(given.minutes / 3))]
    files = find_audio(given.noise_dir) if given.noise_dir else []
    noises = [read_signal(AudioSource.of_file(path), RATE) for path in files]
    recognizer = chainlab.Recognizer.load(given.model)
    for kind in given.kinds:
        faults = Faults(60, false, 0.1 * (kind == "wrong-words"), noises * (kind == "noise"))
        with tempfile.TemporaryDirectory() as folder:
            made = join(clips, faults, audio := Path(folder, "joined.wav"))
            began = time.process_time()
            found = recognizer.align(audio, made.text(" " if kind == "one-line" else "\n"))
            speed = soundfile.info(audio).duration / (time.process_time() - began)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        print(f"{kind}: {found.duration / 60:.0f} min, {speed:.0f} times real time, {peak} MB")
        print(f"  {mark(made, found)}", flush=True)


if __name__ == "__main__":
    main()
