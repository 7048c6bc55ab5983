"""Scalars for TensorBoard.

torch's SummaryWriter writes from a thread, which a full disk ends with a traceback, and opens its
file anew for each scalar, which is slow on NFS.
"""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog  # type: ignore[import-untyped]
from tensorboard.summary.writer.record_writer import RecordWriter  # type: ignore[import-untyped]

_PREFIX = "events.out.tfevents"


class Board:
    """What earlier runs logged from `first_step` on is hidden, as those steps are run again."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        # TensorBoard reads the files in the order of their names, so these hold no time.
        suffixes = (path.suffix[1:] for path in folder.glob(f"{_PREFIX}.*"))
        number = max((int(suffix) for suffix in suffixes if suffix.isdecimal()), default=0) + 1
        self._file = (folder / f"{_PREFIX}.{number:06}").open("wb")
        self._records = RecordWriter(self._file)
        self._write(file_version="brain.Event:2")
        self._write(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [{"tag": tag, "simple_value": value} for tag, value in scalars.items()]
        self._write(step=step, summary={"value": values})

    def close(self) -> None:
        self._file.close()

    def _write(self, **fields: Any) -> None:
        self._records.write(Event(wall_time=time.time(), **fields).SerializeToString())
        self._file.flush()
