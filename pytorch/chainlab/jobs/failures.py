"""When some of a set of processes fail: which one to blame, and when to end the rest."""

import os
import signal
import time
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple, Self

from chainlab.errors import ChainlabError
from chainlab.jobs.process import STOP_SIGNALS, Supervisor, describe_status

_PEER_ERROR_OPENING = "cannot go on without the other ranks"
_NCCL_TIME_OUT = "collective operation timeout"
FROZEN_RANK = "A rank is frozen, suspended or cut off; if it is only slow, raise train.timeout"
_TAIL_BYTES = 65536
_SECONDS_FROM_TERM_TO_KILL = 10.0


class PeerError(ChainlabError):
    """A rank stops through another's fault. Whoever reads its log can tell by the wording."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"{_PEER_ERROR_OPENING}: {reason}")


class Kind(IntEnum):
    """Ways to fail, from the most telling to the least."""

    CRASH = 0
    ORDERLY_STOP = 1
    PEER_ERROR = 2


# How long the others may go on. After an orderly stop they are writing a checkpoint; after a
# peer error, the process that caused it is about to exit with the better message.
_GRACE_SECONDS = {Kind.CRASH: 0.0, Kind.ORDERLY_STOP: 120.0, Kind.PEER_ERROR: 5.0}


class Failure(NamedTuple):
    """`summary` is a sentence such as "task 3 of 8 failed with status 1"."""

    summary: str
    log: Path
    kind: Kind = Kind.CRASH
    status: int = 1

    @classmethod
    def from_status(cls, title: str, status: int, log: Path) -> Self:
        if status - 128 in STOP_SIGNALS:
            summary = f"{title} was stopped, with {describe_status(status)}"
            return cls(summary, log, Kind.ORDERLY_STOP, status)
        if _NCCL_TIME_OUT in log_tail(log, _TAIL_BYTES):  # it aborts, and raises nothing
            return cls(f"{title} timed out. {FROZEN_RANK}", log, Kind.PEER_ERROR, status)
        kind = Kind.PEER_ERROR if _PEER_ERROR_OPENING in log_tail(log, 12) else Kind.CRASH
        return cls(f"{title} failed with {describe_status(status)}", log, kind, status)

    def report(self, lines: int = 12) -> str:
        tail = log_tail(self.log, lines)
        ending = f"The end of {self.log}:\n{tail}" if tail else f"It wrote nothing to {self.log}."
        return f"{self.summary}. {ending}"


class Failures:
    """Collects the failures in a set of processes, except those that we cause by ending it."""

    def __init__(self) -> None:
        self._failures: list[Failure] = []
        self._deadline = float("inf")
        self._ended_at: float | None = None

    def __bool__(self) -> bool:
        return bool(self._failures)

    def add(self, failure: Failure) -> None:
        if self._ended_at is None:
            self._failures.append(failure)
            self._deadline = min(self._deadline, time.monotonic() + _GRACE_SECONDS[failure.kind])

    def root_cause(self, *, asked_to_stop: bool) -> Failure | None:
        """The failure to show. If we were asked to stop, only a crash counts."""
        first = min(self._failures, key=lambda failure: failure.kind, default=None)
        return None if first is None or (asked_to_stop and first.kind != Kind.CRASH) else first

    def grace_has_ended(self) -> bool:
        """Whether it is time to end the rest."""
        return time.monotonic() >= self._deadline

    def end_the_rest_when_due(self, supervisor: Supervisor) -> None:
        """Call this in the polling loop. It asks first, and kills later."""
        if self._ended_at is None:
            if self.grace_has_ended():
                self._ended_at = time.monotonic()
                supervisor.send(signal.SIGTERM)
                supervisor.send(signal.SIGCONT)
        elif time.monotonic() - self._ended_at > _SECONDS_FROM_TERM_TO_KILL:
            supervisor.send(signal.SIGKILL)


def log_tail(path: Path, lines: int) -> str:
    """The last lines of a log, indented; empty if there are none."""
    try:
        with path.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - _TAIL_BYTES))
            text = log.read().decode(errors="replace")
    except OSError:
        return ""
    return "\n".join(f"    {line}" for line in text.splitlines()[-lines:])
