"""Signals that ask a training to save its state and stop."""

import signal
from collections.abc import Mapping

from chainlab.jobs.process import INTERRUPTS_BEFORE_KILL, STOP_SIGNALS


class Interrupted(Exception):
    """All ranks have stopped at the same step, and the checkpoint is written."""

    def __init__(self, signum: int) -> None:
        super().__init__(f"stopped by {signal.Signals(signum).name}")
        self.exit_status = 128 + signum


class StopRequest:
    """Remembers a signal until the next all-reduce, which tells every rank of it."""

    SIGNAL_NAMES = tuple(signum.name for signum in STOP_SIGNALS)

    def __init__(self) -> None:
        self.signum: int | None = None
        self._interrupts = 0

    def note(self, signum: int) -> None:
        self.signum = self.signum or signum
        self._interrupts += signum == signal.SIGINT
        if self._interrupts == INTERRUPTS_BEFORE_KILL - 1:
            signal.signal(signal.SIGINT, signal.SIG_DFL)  # which works even if Python is stuck

    @classmethod
    def signal_in(cls, counts: Mapping[str, float]) -> int | None:
        return next((signal.Signals[name] for name in cls.SIGNAL_NAMES if counts[name]), None)
