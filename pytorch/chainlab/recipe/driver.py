"""Runs run.sh in a locked work directory, and shows what it does."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Thread
from typing import Any

from chainlab.config.loading import Setting, flatten, read_settings
from chainlab.config.saving import save_settings, write_with_origins
from chainlab.config.schema import Config
from chainlab.files.atomic import write_text
from chainlab.files.experiments import Experiment
from chainlab.files.folders import STATE_DIR
from chainlab.files.hashes import KNOWN_HASHES
from chainlab.files.trust import TRUST_VARIABLE
from chainlab.files.yaml_files import read_yaml_text
from chainlab.jobs.lock import DirectoryLock
from chainlab.jobs.orphans import cancel_orphans
from chainlab.jobs.process import STOP_SIGNALS, run_supervised
from chainlab.recipe.environment import exports, write_commands
from chainlab.recipe.extras import provide_extras
from chainlab.recipe.remembering import recall
from chainlab.recipe.resolving import EXPERIMENT_CONFIG
from chainlab.recipe.screen import Screen
from chainlab.recipe.sharing import taking_turns
from chainlab.recipe.work_dir import StoredDefaults, own_config, update_files
from chainlab.steps.lib.events import MARK

LAST_STAGE = 8
Show = Callable[[str], None]
"""Takes each line of the script's output."""


@dataclass(frozen=True)
class Run:
    work_dir: Path
    experiment: Experiment
    config: Config
    settings: list[Setting]
    stages: range
    jobs: int
    force: bool
    trusts_code: bool


def execute(run: Run, stored: StoredDefaults, to_save: Mapping[str, Any], screen: Screen) -> int:
    provide_extras(run.config)
    work_dir, name = run.work_dir, run.experiment.name
    with DirectoryLock(work_dir / STATE_DIR, f"run-{name}" if name else "run"):
        cancel_orphans(work_dir)
        with taking_turns(work_dir):
            earlier = recall(work_dir)
            update_files(work_dir, stored)
            write_commands(work_dir / STATE_DIR / "bin")
            if to_save:
                save_settings(own_config(work_dir, stored.recipe), to_save, work_dir)
        former = _remember_experiment(run, stored)
        status = _run_script(run, work_dir, work_dir, screen.take, {})
        if status and status - 128 not in STOP_SIGNALS and screen.stage == 0:
            _forget_corpus(run, earlier, former)
        return status


def execute_dry_run(run: Run, show: Show) -> int:
    """Say what would run and why, writing nothing in the work directory."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        (ledger := scratch / "planned").touch()
        write_commands(scratch / STATE_DIR / "bin")
        extra = {"CHAINLAB_DRY_RUN": str(ledger), "CHAINLAB_REAL_WORK_DIR": str(run.work_dir)}
        if earlier := StoredDefaults.read(run.work_dir):
            extra["CHAINLAB_LAST_LOCATION"] = earlier.location
        if run.experiment.name:
            _mirror(run, scratch)
        cwd = scratch if run.experiment.name or not run.work_dir.exists() else run.work_dir
        return _run_script(run, cwd, scratch, show, extra)


def first_stage_with_work(run: Run) -> int | None:
    """Of the stages before the run's first, as a dry run of them shows."""
    lines, stage = list[str](), None
    if run.stages.start:
        execute_dry_run(replace(run, stages=range(run.stages.start), force=False), lines.append)
    for line in lines:
        if line.startswith(f"{MARK}stage "):
            stage = int(line.split()[1])
        elif line.startswith(f"{MARK}planned "):
            return stage
    return None


def _remember_experiment(run: Run, stored: StoredDefaults) -> str | None:
    """Store an experiment's settings, and return those that it had."""
    if not run.experiment.name:
        return None
    run.experiment.write(run.work_dir)
    path = run.work_dir / run.experiment.home / EXPERIMENT_CONFIG
    former = read_yaml_text(path) if path.exists() else None
    settings, corpus = flatten(run.config), run.config.corpus.dir
    has_own = former and any(each.key == "corpus.dir" for each in read_settings([path], []))
    # Without a corpus of its own it follows the work directory's, if that moves.
    if not (corpus and corpus.exists() and (has_own or str(corpus) != stored.corpus_dir)):
        del settings["corpus.dir"]
    save_settings(path, settings, run.work_dir)
    return former


def _forget_corpus(run: Run, earlier: StoredDefaults | None, former: str | None) -> None:
    """A corpus or a setting with which stage 0 fails does not replace the one before it."""
    if earlier and (earlier.corpus_dir or any(run.work_dir.glob("data/*/wav.scp"))):
        replace(earlier, trusts_code=run.trusts_code).write(run.work_dir)
    if former:
        write_text(run.work_dir / run.experiment.home / EXPERIMENT_CONFIG, former)


def _mirror(run: Run, scratch: Path) -> None:
    """Links to the work directory's files, among which an experiment can take its share."""
    home = run.work_dir / run.experiment.home
    hashes = run.work_dir.glob(str(KNOWN_HASHES))
    (scratch / "exp").mkdir()
    for path in (*run.work_dir.glob("data"), *run.work_dir.glob("exp/*"), *hashes):
        if path != home:
            (scratch / path.relative_to(run.work_dir)).symlink_to(path)
    if home.exists():
        shutil.copytree(home, scratch / run.experiment.home, copy_function=os.symlink)
    run.experiment.write(scratch)


def _run_script(run: Run, cwd: Path, home: Path, show: Show, extra: dict[str, str]) -> int:
    """`home` takes the files that the script needs from us."""
    resolved = home / run.experiment.resolved_config
    resolved.parent.mkdir(exist_ok=True)
    write_with_origins(resolved, run.config, run.settings)
    environment = {
        **os.environ,
        "CHAINLAB_RESOLVED_CONFIG": str(resolved),
        "CHAINLAB_EXPERIMENT": run.experiment.name or "",
        "CHAINLAB_STAGES": " ".join(map(str, run.stages)),
        "CHAINLAB_NJ": str(run.jobs),
        "CHAINLAB_FORCE": "1" if run.force else "",
        TRUST_VARIABLE: "1" if run.trusts_code else "",
        **extra,
    }
    serving = 'exec python -m chainlab.steps.lib.call_server bash "$CHAINLAB_ROOT/run.sh"'
    script = exports(home / STATE_DIR / "bin") + serving
    with _pipe_to(show) as output:
        return run_supervised(["bash", "-c", script], cwd=cwd, env=environment, output=output)


@contextmanager
def _pipe_to(show: Show) -> Iterator[int]:
    reading, writing = os.pipe()

    def relay() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                show(line.rstrip("\n"))

    reader = Thread(target=relay, daemon=True)
    reader.start()
    try:
        yield writing
    finally:
        os.close(writing)
        reader.join()
