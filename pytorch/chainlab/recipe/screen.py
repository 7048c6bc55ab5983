"""What `chainlab run` shows: a line for each stage, a bar while it runs, the result at the end."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from chainlab.files.experiments import Experiment
from chainlab.report.stage_times import add_stage_time
from chainlab.steps.lib.events import MARK
from chainlab.training.progress import read_progress

_TITLE_WIDTH = 42
_BAR_WIDTH = 24
_LOG_EVERY_SECONDS = 300


class Screen:
    """Takes run.sh's output line by line. What a stage prints appears under the stage's line."""

    def __init__(self, work_dir: Path, experiment: Experiment) -> None:
        self.stage: int | None = None
        self.lacks_inputs = False
        self._work_dir, self._home = work_dir, work_dir / experiment.home
        self._times = work_dir / experiment.stage_times
        self._console = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
        self._title = ""
        self._started = self._stage_started = self._recorded_until = time.monotonic()
        self._notes: list[str] = []
        self._current: list[str] = []
        self._shared: list[str] = []
        self._results: list[str] = []
        self._has_worked = False
        self._activity = ("", 0, 0)
        self._training: Path | None = None
        self._live = Live(console=self._console, get_renderable=self._render, transient=True)
        self._closed = threading.Event()

    def __enter__(self) -> Self:
        if self._console.is_terminal:
            self._live.start()
        else:
            threading.Thread(target=self._log_progress, daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self._live.stop()

    def take(self, line: str) -> None:
        if not line.startswith(MARK):
            self._notes.append(line)
            return
        event, _, detail = line.removeprefix(MARK).partition(" ")
        if event == "stage":
            self._end_stage()
            number, title = detail.split(maxsplit=1)
            self.stage, self._title = int(number), f"Stage {number}  {title}"
        elif event == "current":
            self._current.append(detail)
        elif event == "planned":
            self._notes.append(detail)
        elif event == "missing":
            self.lacks_inputs = True
        elif event == "shared":
            self._shared.append(detail)
        elif event == "progress":
            done, total, label = detail.split(maxsplit=2)
            self._activity, self._has_worked = (label, int(done), int(total)), True
            self._record_time()
        elif event == "waiting":
            self._activity = (detail, 0, 0)
        elif event == "watch":
            self._training = self._work_dir / detail
        elif event == "line":
            self._results.append(detail)
        elif event == "result":
            self._results.append(self._result(*detail.split()))

    def succeed(self) -> None:
        self._end_stage()
        if self._results:
            self._console.print(f"\nDone in {self._elapsed(self._started)}; see {self._home}")
            self._console.print("\n".join(self._results), style="bold")

    def fail(self, outcome: str, advice: str) -> None:
        """The failing step's own message is among the notes, so they go to standard error."""
        notes, self._notes = self._notes, []
        self._end_stage(outcome)
        self._live.stop()
        errors = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        errors.print("\n".join([*notes, advice]))

    def _end_stage(self, outcome: str = "") -> None:
        self._record_time()
        if self._shared:
            shared = f"shared with {' and '.join(dict.fromkeys(self._shared))}"
            outcome = outcome or (f"partly {shared}" if self._has_worked else shared)
        if self._current and not (self._has_worked or self._notes or outcome):
            outcome = "current, so skipped"
        elif self._current:
            self._notes.insert(0, f"current, so skipped: {', '.join(self._current)}")
        if self._title:
            elapsed = self._elapsed(self._stage_started)
            self._console.print(f"{self._title:<{_TITLE_WIDTH}}{elapsed:>8}  {outcome}".rstrip())
        for note in self._notes:
            self._console.print(f"  {note}", style="yellow" if "warning:" in note else "dim")
        self._title, self._notes, self._current, self._has_worked = "", [], [], False
        self._shared, self._activity, self._training = [], ("", 0, 0), None
        self._recorded_until = self._stage_started = time.monotonic()

    def _record_time(self) -> None:
        """As the stage goes, since the report is written before the last one ends."""
        if self._has_worked:
            since, self._recorded_until = self._recorded_until, time.monotonic()
            with suppress(OSError):
                add_stage_time(self._times, self._title, self._recorded_until - since)

    def _progress(self) -> tuple[str, int, int]:
        """What is being done, and how much of how much."""
        if (training := self._training) and (progress := read_progress(training)):
            return progress.label, progress.done, progress.total
        return self._activity

    def _log_progress(self) -> None:
        """A file can hold no bar, and a stage may last for days."""
        while not self._closed.wait(_LOG_EVERY_SECONDS):
            if self._title and time.monotonic() - self._stage_started >= _LOG_EVERY_SECONDS:
                label, done, total = self._progress()
                share = f" ({done / total:.0%})" if total else ""
                elapsed = self._elapsed(self._stage_started)
                self._console.print(f"... {elapsed} into stage {self.stage}: {label}{share}")

    def _render(self) -> RenderableType:
        if not self._title:
            return Text()
        label, done, total = self._progress()
        row = Table.grid(padding=(0, 2))
        row.add_row(
            Text(self._title),
            ProgressBar(total or None, done, _BAR_WIDTH),
            self._elapsed(self._stage_started),
            Text(label, no_wrap=True),
        )
        return row

    def _result(self, name: str, decode_dir: str, metric: str) -> str:
        other = "wer" if metric == "cer" else "cer"
        files = (metric, f"scoring_kaldi/{metric}_details/interval", other)
        main, interval, beside = (
            (self._work_dir / decode_dir / f).read_text().strip() for f in files
        )
        main = main.replace("WER", metric.upper())
        return f"{name:<5}{main}  {interval}  {other.upper()} {beside.split()[1]}"

    @staticmethod
    def _elapsed(since: float) -> str:
        minutes, seconds = divmod(round(time.monotonic() - since), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}".removeprefix("0:")
