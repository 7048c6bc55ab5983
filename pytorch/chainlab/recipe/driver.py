"""Runs run.sh in a locked work directory, and shows what it does."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from chainlab.config.loading import write_config
from chainlab.config.schema import Config
from chainlab.files.folders import STATE_DIR
from chainlab.jobs.lock import DirectoryLock
from chainlab.jobs.orphans import cancel_orphans
from chainlab.jobs.process import run_supervised
from chainlab.recipe.environment import exports, write_commands
from chainlab.recipe.extras import provide_extras
from chainlab.recipe.screen import Screen
from chainlab.recipe.work_dir import Memory, furnish
from chainlab.steps.lib.settings import RESOLVED_CONFIG


@dataclass(frozen=True)
class Run:
    work_dir: Path
    config: Config
    stages: range
    jobs: int
    force: bool


def execute(run: Run, memory: Memory, screen: Screen) -> int:
    provide_extras(run.config.task_definition)
    state = run.work_dir / STATE_DIR
    state.mkdir(parents=True, exist_ok=True)
    with DirectoryLock(state, "run"):
        cancel_orphans(run.work_dir)
        furnish(run.work_dir, memory)
        return _run_script(run, run.work_dir, run.work_dir, screen, {})


def rehearse(run: Run, screen: Screen) -> int:
    """Say what would run and why, writing nothing in the work directory."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ledger = scratch / "planned"
        ledger.touch()
        cwd = run.work_dir if run.work_dir.exists() else scratch
        extra = {"CHAINLAB_DRY_RUN": str(ledger)}
        if earlier := Memory.read(run.work_dir):
            extra["CHAINLAB_LAST_LOCATION"] = earlier.location
        return _run_script(run, cwd, scratch, screen, extra)


def _run_script(run: Run, cwd: Path, home: Path, screen: Screen, extra: dict[str, str]) -> int:
    """`home` takes the files that the script needs from us."""
    (home / RESOLVED_CONFIG).parent.mkdir(exist_ok=True)
    write_config(home / RESOLVED_CONFIG, run.config)
    write_commands(home / STATE_DIR / "bin")
    environment = {
        **os.environ,
        "CHAINLAB_RESOLVED_CONFIG": str(home / RESOLVED_CONFIG),
        "CHAINLAB_STAGES": " ".join(map(str, run.stages)),
        "CHAINLAB_NJ": str(run.jobs),
        "CHAINLAB_FORCE": "1" if run.force else "",
        **extra,
    }
    script = exports(home / STATE_DIR / "bin") + 'exec bash "$CHAINLAB_ROOT/run.sh"'
    with _pipe_to(screen) as output:
        return run_supervised(["bash", "-c", script], cwd=cwd, env=environment, output=output)


@contextmanager
def _pipe_to(screen: Screen) -> Iterator[int]:
    reading, writing = os.pipe()

    def show() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace") as lines:
            for line in lines:
                screen.take(line.rstrip("\n"))

    reader = Thread(target=show, daemon=True)
    reader.start()
    try:
        yield writing
    finally:
        os.close(writing)
        reader.join()
