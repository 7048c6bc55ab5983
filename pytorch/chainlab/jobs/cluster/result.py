"""The file in which a task reports its exit status and what it wrote.

On NFS, one file being visible says nothing of another. So the result lists the task's output,
and the driver waits until it sees that too. The output is found by watching the paths that the
command mentions.
"""

import json
import os
import re
import shlex
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.files.atomic import write_text
from chainlab.jobs.array import Task

# What surrounds a path in bash, in options and in Kaldi's specifiers: "ark:| gzip >a.gz".
_DELIMITERS = re.compile(r"""[\s:,|<>=;&()'"]+""")


class TaskResult(NamedTuple):
    """Its format is versioned with the job's record."""

    status: int
    outputs: dict[str, int]  # path: size in bytes

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None if it is not visible, or not all of it, yet."""
        try:
            return cls(**json.loads(path.read_bytes()))
        except (OSError, ValueError):
            return None

    def write(self, path: Path) -> None:
        write_text(path, json.dumps(self._asdict()))

    def late_outputs(self) -> list[str]:
        """The outputs that this host cannot see in full."""
        return [path for path, size in self.outputs.items() if _fresh_size(Path(path)) < size]


class OutputWatch:
    """Made before a task starts, to tell afterwards what it has written."""

    def __init__(self, task: Task) -> None:
        self._paths = {str(task.log), *_DELIMITERS.split(task.command)}
        with suppress(ValueError):  # a quoted word may be a path with spaces
            self._paths.update(shlex.split(task.command))
        self._before = self._snapshot()

    def outputs(self) -> dict[str, int]:
        after = self._snapshot().items()
        return {path: state[0] for path, state in after if state != self._before.get(path)}

    def _snapshot(self) -> dict[str, tuple[int, int]]:
        shared_device = Path().stat().st_dev  # a node's own disks are never visible elsewhere
        snapshot = {}
        for path in filter(None, self._paths):
            with suppress(OSError):
                state = Path(path).stat()
                is_file = stat.S_ISREG(state.st_mode)
                if state.st_dev == shared_device and (is_file or stat.S_ISDIR(state.st_mode)):
                    snapshot[path] = (state.st_size if is_file else 0, state.st_mtime_ns)
        return snapshot


def _fresh_size(path: Path) -> int:
    """The size, or -1 if there is no such file. Unlike `stat`, opening makes NFS ask the server."""
    try:
        os.close(os.open(path.parent, os.O_RDONLY))
        os.close(os.open(path, os.O_RDONLY))
        return path.stat().st_size
    except OSError:
        return -1
