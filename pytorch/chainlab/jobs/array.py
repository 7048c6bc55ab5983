"""An array job in Kaldi's convention: `JOB=1:N LOG COMMAND...`."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.errors import ChainlabError

_RANGE = re.compile(r"([A-Za-z_]\w*)=(\d+)(?::(\d+))?", re.ASCII)


class Resources(NamedTuple):
    """What each task needs, and how many may run at once. None leaves it to the back end."""

    gpus: int = 0
    megabytes: int | None = None
    threads: int | None = None
    max_running: int | None = None


class Task(NamedTuple):
    """One line of bash, and the file that gets its output."""

    number: int
    command: str
    log: Path


class JobArray(NamedTuple):
    """Tasks that differ only in the number that stands for `variable` in the command and log."""

    command: str
    log: str
    variable: str | None = None
    first: int = 1
    last: int = 1

    @classmethod
    def parse(cls, task_range: str | None, log: str, words: Sequence[str]) -> Self:
        """Build from the command line; `task_range` is like "JOB=1:4" or "JOB=3"."""
        command = " ".join(_quote(word) for word in words)
        if task_range is None:
            return cls(command, log)
        match = _RANGE.fullmatch(task_range)
        if not match or not 1 <= int(match[2]) <= int(match[3] or match[2]):
            raise ChainlabError(f"{task_range} is no range of tasks: write JOB=1:N, with N >= 1")
        variable, first, last = match[1], int(match[2]), int(match[3] or match[2])
        if first < last and variable not in log:
            raise ChainlabError(f"all tasks would write to {log}: put {variable} in the log's name")
        return cls(command, log, variable, first, last)

    @property
    def numbers(self) -> range:
        return range(self.first, self.last + 1)

    def task(self, number: int) -> Task:
        def fill(text: str) -> str:
            return text.replace(self.variable, str(number)) if self.variable else text

        return Task(number, fill(self.command), Path(fill(self.log)))

    def title(self, number: int) -> str:
        """What a message calls this task."""
        return f"task {number} of {self.last}" if self.first < self.last else "the command"

    def tasks(self) -> list[Task]:
        return [self.task(number) for number in self.numbers]


def _quote(word: str) -> str:
    """Quote as Kaldi's dispatchers do, so that a script may name either.

    A word without white space reaches bash bare, which is how an escaped `|` or `>` works.
    """
    if word and not re.search(r"\s", word, re.ASCII):
        return word
    return f"'{word}'" if '"' in word else f'"{word}"'
