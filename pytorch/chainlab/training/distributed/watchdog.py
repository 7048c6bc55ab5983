"""Notices a rank's death at once, whatever the main thread is doing."""

import os
import select
import socket
import sys
import threading

from chainlab.jobs.failures import PeerError
from chainlab.training.distributed import network

GRACE_SECONDS = 5.0
_POLL_SECONDS = 0.1


class Watchdog:
    """Watches the sockets left from the rendezvous, which close when their process dies.

    Gloo cannot name the rank, and notices nothing while it waits for one that is alive but stuck.
    NCCL may leave the main thread waiting for the GPU. So if that thread has not left the group
    after a grace period, we end the process.
    """

    def __init__(self, links: dict[int, socket.socket]) -> None:
        self._links = links
        self._lost_rank: int | None = None
        self._has_lost_rank = threading.Event()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, name="watchdog", daemon=True)
        self._watcher.start()

    def describe_failure(self) -> str | None:
        """Says which rank has died, if one has. Waits a moment to find out."""
        if not self._has_lost_rank.wait(timeout=1.0):
            return None
        return f"rank {self._lost_rank} has died or failed; see its log"

    def close(self, *, finished: bool) -> None:
        """Leave. Unless we say that we have finished, the others take it for our death."""
        self._closed.set()
        self._watcher.join()
        for link in self._links.values():
            if finished:
                network.send(link, finished=True)
            link.close()

    def _watch(self) -> None:
        ranks = {link: rank for rank, link in self._links.items()}
        while self._lost_rank is None:
            if self._closed.is_set():
                return
            for link in select.select(list(ranks), [], [], _POLL_SECONDS)[0]:
                rank, message = ranks.pop(link), network.receive(link)
                if not message.get("finished"):
                    self._lost_rank = message.get("lost", rank)
                    break
        for link in ranks:  # only rank 0 has any left
            network.send(link, lost=self._lost_rank)
        self._has_lost_rank.set()
        if not self._closed.wait(GRACE_SECONDS):
            error = PeerError(str(self.describe_failure()))
            print(f"chainlab: error: {error}", file=sys.stderr, flush=True)
            os._exit(1)
