"""`chainlab align` beside the Montreal Forced Aligner: speed, and errors in word boundaries.

usage: python benchmarks/mfa.py CORPUS OUTPUT MODEL... [--mfa-model FILE]

It needs `mfa` on PATH, from conda-forge's montreal-forced-aligner, and Festival. Without a model
for ARPAbet, MFA first trains one on CORPUS's training set. Speed is timed on the clips of SET, as
the whole command with its default flags. Boundaries are measured on synthetic speech.
"""

import argparse
import os
import resource
import subprocess
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import soundfile
from praatio import textgrid

from chainlab.audio.reading import read_samples
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.kaldi.data_dir import Utterance
from chainlab.lang.cmudict import read_cmudict
from chainlab.transcripts.words import Word
from timed_speech import synthesise

RATE, TOLERANCES_MS = 16000, (25, 50)

Align = Callable[[Path, Path], list[str | Path]]
"""The command that writes a TextGrid in the second folder for each clip in the first."""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("output", type=Path, help="a new directory")
    parser.add_argument("models", nargs="+")
    parser.add_argument("--mfa-model", type=Path)
    parser.add_argument("--set", default="test")
    parser.add_argument("--nj", default="2")
    given = parser.parse_args()
    output, sets = given.output.resolve(), read_corpus(given.corpus)[1].sets
    output.mkdir(parents=True)
    os.environ.update(MFA_ROOT_DIR=str(output / "mfa"), OMP_NUM_THREADS="1")

    clips, dictionary = sets[given.set].values(), output / "dictionary.txt"
    seconds = write_clips(clips, output / "real")
    write_dictionary((clip for each in sets.values() for clip in each.values()), dictionary)
    known = [clip.words for clip in clips if all(word in read_cmudict() for word in clip.words)]
    truth = synthesise(known, output / "synthetic")
    mfa_model, flags = given.mfa_model or output / "mfa.zip", ["--clean", "--num_jobs", given.nj]
    if not given.mfa_model:
        write_clips(sets["train"].values(), output / "train")
        timed(["mfa", "train", *flags, output / "train", dictionary, mfa_model], output)

    def with_mfa(clips: Path, grids: Path) -> list[str | Path]:
        return ["mfa", "align", *flags, clips, dictionary, mfa_model, grids]

    def with_chainlab(model: str, clips: Path, grids: Path) -> list[str | Path]:
        # Boundaries are compared word for word, so the synthetic clips must lose none.
        options = ["--nj", given.nj, *["--verbatim"] * (clips.name == "synthetic")]
        return ["chainlab", "align", model, clips, "--output-dir", grids, *options]

    systems: dict[str, Align] = {model: partial(with_chainlab, model) for model in given.models}
    for number, (name, align) in enumerate((systems | {"MFA": with_mfa}).items()):
        clock, processor = timed(align(output / "real", output / f"real_{number}"), output)
        print(f"{name}: {seconds / clock:.1f} times real time, {processor:.0f} s of processor")
        timed(align(output / "synthetic", grids := output / f"synthetic_{number}"), output)
        print(f"  {describe_errors(truth, grids)}", flush=True)


def write_clips(clips: Iterable[Utterance], folder: Path) -> float:
    """As WAV files, in a folder for each speaker. Returns their seconds."""
    seconds = 0.0
    for clip in clips:
        (folder / clip.speaker).mkdir(parents=True, exist_ok=True)
        samples = read_samples(source_of(clip), RATE)
        soundfile.write(folder / clip.speaker / f"{clip.id}.wav", samples, RATE)
        (folder / clip.speaker / f"{clip.id}.lab").write_text(" ".join(clip.words))
        seconds += len(samples) / RATE
    return seconds


def write_dictionary(clips: Iterable[Utterance], path: Path) -> None:
    """Only the words in use, which spares MFA the time to load the rest."""
    words, cmudict = sorted({word for clip in clips for word in clip.words}), read_cmudict()
    ways = ((word, way) for word in words for way in sorted(cmudict.get(word, ())))
    path.write_text("".join(f"{word.lower()}\t{' '.join(way)}\n" for word, way in ways))


def timed(command: list[str | Path], output: Path) -> tuple[float, float]:
    """Seconds by the clock, and of the processor."""
    began, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
    with (output / "log").open("a") as log:
        if subprocess.run(command, stdout=log, stderr=log, check=False).returncode:
            raise SystemExit(f"{command[0]} failed; see {log.name}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.monotonic() - began, sum(after[:2]) - sum(before[:2])


def describe_errors(truth: Mapping[str, list[Word]], grids: Path) -> str:
    """Where one word runs into the next. A pause that is found there makes two errors of one."""
    errors = []
    for name, said in truth.items():
        grid = textgrid.openTextgrid(str(grids / f"{name}.TextGrid"), includeEmptyIntervals=False)
        pairs = zip(pairwise(said), pairwise(grid.getTier("words").entries), strict=True)
        for (first, second), (found_first, found_second) in pairs:
            if first.end == second.start:
                errors += [found_first.end - first.end, found_second.start - first.end]
    sizes = 1000 * np.abs(errors)
    shares = ", ".join(f"{(sizes <= most).mean():.1%} within {most} ms" for most in TOLERANCES_MS)
    return (
        f"{len(errors) // 2} boundaries: mean error {sizes.mean():.1f} ms, {shares}, "
        f"median shift {1000 * np.median(errors):+.0f} ms"
    )


if __name__ == "__main__":
    main()
