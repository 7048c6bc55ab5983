"""Run stages 0 to 6 of the default recipe on ten hours of training audio and on a hundred.

The corpus is the prompts, repeated under new names. There is no speed perturbation, the lattices
are as narrow as a large vocabulary's, and training stops after some steps. CHAINLAB_CMD may name
Grid Engine, if its jobs run on this machine.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from functools import cache
from itertools import count, cycle
from pathlib import Path

import psutil
import soundfile

from chainlab.cli.parsing import positive_int
from chainlab.corpora import prompts
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import read_data_dir

SHARES = {"train": 1.0, "dev": 0.002, "test": 0.002}
TRAINING_STAGE = 6
SETTINGS = ("features.speeds=1", "gmm.lattices.beam=5", "gmm.lattices.min_active=20")
_POLL_SECONDS = 0.5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hours", type=float, nargs="+", default=(10, 100))
    parser.add_argument("--steps", type=positive_int, default=100)
    options = parser.parse_args()
    for hours in options.hours:
        with tempfile.TemporaryDirectory() as name:
            corpus, work_dir = Path(name, "corpus"), Path(name, "work")
            write_corpus(corpus, Path(name, "original"), hours)
            for stage in range(TRAINING_STAGE + 1):
                before = megabytes_in(work_dir)
                figures = run_stage(corpus, work_dir, stage, options.steps)
                grown = megabytes_in(work_dir) - before
                print(
                    f"{hours:5g} h, stage {stage}: {figures}, {grown:,.0f} MB of disk", flush=True
                )
            print(f"{hours:5g} h, a rank starts in {seconds_to_start(work_dir):.1f} s", flush=True)


def write_corpus(corpus: Path, scratch: Path, hours: float) -> None:
    corpus.mkdir()
    prompts.prepare(scratch)
    lines: list[str] = []
    duration = cache(lambda path: soundfile.info(path).duration)
    for name, share in SHARES.items():
        utterances, seconds = cycle(read_data_dir(scratch / name)), 0.0
        while seconds < 3600 * hours * share:
            utterance = next(utterances)
            keys = (f"{utterance.id}-{len(lines)}-{attempt}" for attempt in count())
            key = next(key for key in keys if prompts.choose_set(key, utterance.words) == name)
            (corpus / f"{key}.wav").symlink_to(utterance.audio)
            lines.append(f"{key}: {' '.join(utterance.words)}")
            seconds += duration(utterance.audio)
    write_lines(corpus / "core-sounds-en.txt", lines)


def run_stage(corpus: Path, work_dir: Path, stage: int, steps: int) -> str:
    """Its processor time, its time by the clock, and the most memory that one process held."""
    command = [sys.executable, "-m", "chainlab", "run", f"--stage={stage}", f"--stop-stage={stage}"]
    command += [f"--corpus-dir={corpus}", f"--work-dir={work_dir}"]
    command += [f"--set={each}" for each in (*SETTINGS, f"train.max_steps={steps}")]
    start, used, peak = time.perf_counter(), processor_seconds(), (0, "")
    with subprocess.Popen(command, stdout=sys.stderr, cwd=corpus.parent) as run:
        while run.poll() is None:
            peak = max(peak, largest_process(corpus.parent))
            with suppress(subprocess.TimeoutExpired):
                run.wait(_POLL_SECONDS)
    if run.returncode:
        raise SystemExit(f"stage {stage} failed")
    used, seconds = processor_seconds() - used, time.perf_counter() - start
    times = f"{used:.1f} s of processor time in {seconds:.1f} s"
    return f"{times}, {peak[0] / 1e6:,.0f} MB in {peak[1]}"


def processor_seconds() -> float:
    """Of all ended processes that we started, or that Grid Engine did."""
    while any(each.info["name"] == "sge_shepherd" for each in psutil.process_iter(["name"])):
        time.sleep(_POLL_SECONDS)  # a job's time is counted only once the daemon has reaped it
    daemons = (each for each in psutil.process_iter(["name"]) if each.info["name"] == "sge_execd")
    times = [parent.cpu_times() for parent in (psutil.Process(), *daemons)]
    return sum(each.children_user + each.children_system for each in times)


def largest_process(folder: Path) -> tuple[int, str]:
    """Of those that work in `folder`, since a scheduler's jobs are not our children."""
    found = [(0, "")]
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if Path(process.cwd()).is_relative_to(folder):
                found.append((process.memory_info().rss, process.name()))
    return max(found)


def seconds_to_start(work_dir: Path) -> float:
    """From the command until the network is built, and the egs are open."""
    chain, start = work_dir / "exp/chain", time.perf_counter()
    command = [sys.executable, "-m", "chainlab", "train", f"--config={chain}/config.yaml"]
    command += [f"--egs={chain}/egs", f"--den-fst={chain}/den.fst", f"{work_dir}/again"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as training:
        next(line for line in training.stdout or () if "parameters" in line)
        seconds = time.perf_counter() - start
        training.kill()
    return seconds


def megabytes_in(folder: Path) -> float:
    files = (Path(top, name).lstat() for top, _, names in os.walk(folder) for name in names)
    return sum({each.st_ino: each.st_size for each in files}.values()) / 1e6


if __name__ == "__main__":
    main()
