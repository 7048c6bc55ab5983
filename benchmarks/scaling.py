"""Run the default recipe on one hour of training audio and on ten, and compare each stage.

The corpus is the prompts, repeated under new names. Dev and test grow with it. There is no speed
perturbation, and training lasts one epoch.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import count, cycle
from pathlib import Path

import soundfile

from chainlab.cli.parsing import positive_int
from chainlab.corpora import prompts
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.recipe.driver import LAST_STAGE
from chainlab.training.info import read_info

SHARES = {"train": 1.0, "dev": 0.02, "test": 0.02}
TRAINING_STAGE = 6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs=2, default=(1, 10), metavar=("FEW", "MANY"))
    parser.add_argument("--rounds", type=positive_int, default=1)
    options = parser.parse_args()
    rounds = [[measure(hours) for hours in options.hours] for _ in range(options.rounds)]
    print(f"{'':32}" + "".join(f"{hours:>8g} h" for hours in options.hours) + "   ratio")
    for name in rounds[0][0]:
        few, many = (statistics.median(each[size][name] for each in rounds) for size in (0, 1))
        ratios = [larger[name] / smaller[name] for smaller, larger in rounds]
        spread = f" ({min(ratios):.2f} to {max(ratios):.2f})" if len(rounds) > 1 else ""
        print(f"{name:32}{few:10,.1f}{many:10,.1f}{statistics.median(ratios):8.2f}{spread}")


def measure(hours: float) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        corpus, work_dir = Path(name, "corpus"), Path(name, "work")
        write_corpus(corpus, Path(name, "original"), hours)
        figures, peaks = {}, []
        for stage in range(LAST_STAGE + 1):
            figures[f"stage {stage}, seconds"], peak = run_stage(corpus, work_dir, stage)
            peaks.append(peak)
        epoch = read_info(work_dir / "exp/chain/epoch-0-info")
    return figures | {
        "the epoch alone, seconds": float(epoch["seconds"] or 0),
        "its output frames, thousands": float(epoch["frames"] or 0) / 1000,
        "peak memory of training, MiB": peaks[TRAINING_STAGE],
    }


def write_corpus(corpus: Path, scratch: Path, hours: float) -> None:
    corpus.mkdir()
    prompts.prepare(scratch)
    lines: list[str] = []
    for name, share in SHARES.items():
        utterances, seconds = cycle(read_data_dir(scratch / name)), 0.0
        while seconds < 3600 * hours * share:
            utterance = next(utterances)
            keys = (f"{utterance.id}-{len(lines)}-{attempt}" for attempt in count())
            key = next(key for key in keys if prompts.choose_set(key, utterance.words) == name)
            (corpus / f"{key}.wav").symlink_to(utterance.audio)
            lines.append(f"{key}: {' '.join(utterance.words)}")
            seconds += soundfile.info(utterance.audio).duration
    write_lines(corpus / "core-sounds-en.txt", lines)


def run_stage(corpus: Path, work_dir: Path, stage: int) -> tuple[float, float]:
    """Its seconds, and the most memory that any one of its processes held, in MiB."""
    command = [sys.executable, "-m", "chainlab", "run", f"--stage={stage}", f"--stop-stage={stage}"]
    command += [f"--corpus-dir={corpus}", f"--work-dir={work_dir}"]
    command += ["--set=features.speeds=1", "--set=train.epochs=1"]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=sys.stderr).pid, 0)
    if status:
        raise SystemExit(f"stage {stage} failed")
    return time.perf_counter() - start, usage.ru_maxrss / 1024


if __name__ == "__main__":
    main()
