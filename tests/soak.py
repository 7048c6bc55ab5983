"""Kills the shortened recipe again and again, and checks that it ends as an unbroken run does.

. ./path.sh && python tests/soak.py /tmp/soak
"""

import argparse
import os
import random
import re
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import contextmanager, suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil
import torch

from chainlab.recipe.driver import LAST_STAGE
from jobs.processes import is_alive
from tiny import recipe_command, set_flags, write_tiny_corpus

STAGES = range(LAST_STAGE + 1)
# Long enough that kills fall among the steps and checkpoints, and not only in the imports.
LONGER_TRAINING = ("train.epochs=16", "train.lr_decay=0.85", "train.checkpoint_every=5")
MODELS = ("final.pt", "best_model.pt", "model/network.pt")
RESULTS = [f"decode_{name}/{file}" for name in ("dev", "test") for file in ("wer", "hyp.txt")]
POLL_SECONDS = 0.03


class Landmark(NamedTuple):
    """A stage's beginning, or a file's first appearance, in the unbroken run."""

    name: str
    stage: int
    time: float


class Recipe:
    """One command, always the same, and its work directory."""

    def __init__(self, corpus, work_dir, jobs):
        self.work_dir = work_dir
        self._screen = work_dir.with_suffix(".txt")
        self._argv = recipe_command(corpus, work_dir, "--nj", jobs, *set_flags(*LONGER_TRAINING))

    @contextmanager
    def started(self):
        """Whatever is left of the recipe when the block ends gets SIGKILL."""
        with self._screen.open("w") as screen:
            self._process = subprocess.Popen(
                self._argv, stdout=screen, stderr=screen, start_new_session=True
            )
        try:
            yield
        finally:
            while members := session_members(self._process.pid):
                for pid in members:
                    with suppress(ProcessLookupError):
                        os.kill(pid, signal.SIGKILL)
            status = self._process.wait()
        if status not in (0, -signal.SIGKILL):
            sys.exit(f"FAILED: the recipe ended with status {status}:\n{self._screen.read_text()}")

    def goes_on(self):
        time.sleep(POLL_SECONDS)
        return self._process.poll() is None

    def has_finished(self):
        return self._process.returncode == 0

    def stage(self):
        """The screen shows a stage's line once the stage is over."""
        over = re.findall(r"^Stage \d", self._screen.read_text(), re.MULTILINE)
        return min(len(over), LAST_STAGE)

    def files(self):
        """Each file's time of writing, and its name."""
        found = set()
        for folder, _, names in os.walk(self.work_dir):
            inner = os.path.relpath(folder, self.work_dir)
            for name in names:
                with suppress(FileNotFoundError):
                    found.add((Path(folder, name).stat().st_mtime_ns, f"{inner}/{name}"))
        return found


def session_members(session):
    members = []
    for pid in psutil.pids():
        with suppress(ProcessLookupError):
            if os.getsid(pid) == session and is_alive(pid):
                members.append(pid)
    return members


def run_unbroken(recipe):
    landmarks = {}
    with recipe.started():
        while recipe.goes_on():
            files, stage, now = sorted(recipe.files()), recipe.stage(), time.monotonic()
            for name in (f"stage {stage} began", *(name for _, name in files)):
                landmarks.setdefault(name, Landmark(name, stage, now))
    return list(landmarks.values())


def draw_moments(landmarks, count, generator):
    """As many for each stage, uniform over its time: a landmark's number, and seconds after it.

    Time since the start would not do, as the recipe skips what an earlier attempt has done.
    """
    moments = []
    for kill in range(count):
        stage = STAGES[kill % len(STAGES)]
        gaps = [(b.time - a.time) * (a.stage == b.stage == stage) for a, b in pairwise(landmarks)]
        (number,) = generator.choices(range(len(gaps)), gaps)
        moments.append((number, generator.uniform(0, gaps[number])))
    return sorted(moments)


def kill_at(recipe, landmarks, number, delay):
    """Kill `delay` seconds after the landmark is passed, or as soon as a later one is."""
    later = {landmark.name for landmark in landmarks[number + 1 :]}
    before, deadline = recipe.files(), float("inf")
    with recipe.started():
        while recipe.goes_on() and time.monotonic() < deadline:
            passed = {name for _, name in recipe.files() - before}
            passed.add(f"stage {recipe.stage()} began")
            if passed & later:
                return
            if landmarks[number].name in passed:
                deadline = min(deadline, time.monotonic() + delay)


def differences(work_dir, reference):
    ours, theirs = work_dir / "exp/chain", reference / "exp/chain"
    for name in MODELS:
        one, other = (torch.load(d / name, weights_only=True)["state_dict"] for d in (ours, theirs))
        if one.keys() != other.keys() or not all(torch.equal(one[k], other[k]) for k in one):
            yield name
    yield from (n for n in RESULTS if (ours / n).read_bytes() != (theirs / n).read_bytes())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("directory", type=Path, help="a new one, for the runs")
    parser.add_argument("--kills", type=int, default=50, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=0, help="of the moments (default: %(default)s)")
    parser.add_argument("--nj", default="2", help="parallel jobs (default: %(default)s)")
    given = parser.parse_args()
    root = given.directory.resolve()
    if root.exists():
        parser.error(f"{root} exists; name a new directory")
    corpus = root / "corpus"
    corpus.mkdir(parents=True)
    write_tiny_corpus(corpus)

    unbroken = Recipe(corpus, root / "unbroken", given.nj)
    landmarks = run_unbroken(unbroken)
    recipe, kills = Recipe(corpus, root / "broken", given.nj), Counter()
    for number, delay in draw_moments(landmarks, given.kills, random.Random(given.seed)):
        kill_at(recipe, landmarks, number, delay)
        if recipe.has_finished():
            sys.exit(f"FAILED: the recipe reached its end after only {kills.total()} kills")
        kills[recipe.stage()] += 1
        aim = f"{delay:.2f} s after {landmarks[number].name}"
        print(f"kill {kills.total()} fell in stage {recipe.stage()}; due {aim}", flush=True)
    with recipe.started():
        while recipe.goes_on():
            pass

    print("kills by stage:", ", ".join(f"{stage}: {kills[stage]}" for stage in STAGES))
    if differing := list(differences(recipe.work_dir, unbroken.work_dir)):
        sys.exit(f"FAILED: the two runs in {root} differ in {', '.join(differing)}")
    if spared := [stage for stage in STAGES if not kills[stage]]:
        sys.exit(f"FAILED: no kill fell in stage {spared[0]}; give more --kills")
    wer = (unbroken.work_dir / "exp/chain/decode_test/wer").read_text().strip()
    print(f"after {kills.total()} kills, weights and hypotheses are the unbroken run's: {wer}")


if __name__ == "__main__":
    main()
