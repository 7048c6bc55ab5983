"""Notices a rank's death at once, whatever the main thread is doing."""

import os
import sys
import threading
from contextlib import suppress
from datetime import timedelta
from typing import Any

import torch

from chainlab.jobs.failures import PeerError

GRACE_SECONDS = 5.0
_FOR_EVER = timedelta(days=3650)
_NOBODY = -1


class Watchdog:
    """Rank 0 and each other rank exchange one message, which names the rank that was lost, if any.

    Waiting for it fails as soon as the sender dies. A collective cannot name the rank, and under
    NCCL it may leave the main thread waiting for the GPU. So if that thread has not left the group
    after a grace period, we end the process.
    """

    def __init__(self, links: Any) -> None:
        """`links` is a Gloo group that nothing else uses."""
        self._links, self._lost = links, _NOBODY
        self._untold = [0] if links.rank() else list(range(1, links.size()))
        self._has_lost_rank, self._closed = threading.Event(), threading.Event()
        self._telling = threading.Lock()
        self._watchers = [
            threading.Thread(target=self._watch, args=[peer], daemon=True) for peer in self._untold
        ]
        for watcher in self._watchers:
            watcher.start()

    def describe_failure(self) -> str | None:
        """Says which rank has died, if one has. Waits a moment to find out."""
        if not self._has_lost_rank.wait(timeout=1.0):
            return None
        return f"rank {self._lost} has died or failed; see its log"

    def close(self, *, finished: bool) -> None:
        """Leave. Unless we have `finished`, the others take it for our death."""
        self._closed.set()
        self._tell(_NOBODY if finished else self._links.rank())
        for watcher in self._watchers:  # one that woke while Python ended would abort it
            watcher.join(None if finished else GRACE_SECONDS)

    def _watch(self, peer: int) -> None:
        message = torch.tensor([peer])  # so it stays if the peer dies
        with suppress(RuntimeError):
            self._links.recv([message], peer, 0).wait(_FOR_EVER)
        if (lost := int(message)) == _NOBODY or self._has_lost_rank.is_set():
            return
        self._lost = lost
        self._has_lost_rank.set()
        self._tell(lost)
        if not self._closed.wait(GRACE_SECONDS):
            error = PeerError(str(self.describe_failure()))
            print(f"chainlab: error: {error}", file=sys.stderr, flush=True)
            os._exit(1)

    def _tell(self, lost: int) -> None:
        with self._telling:
            while self._untold:
                with suppress(RuntimeError):
                    sending = self._links.send([torch.tensor([lost])], self._untold.pop(), 0)
                    sending.wait(timedelta(seconds=GRACE_SECONDS))
