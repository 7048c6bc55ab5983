"""How the ranks of one training find each other, in a `TCPStore` of rank 0's.

Rank 0 writes where the store is into the lock that it takes on the training's directory. The
others wait until that lock has a live holder, so nothing that a dead run left can mislead them.
If the holder is of another run, they are refused as their rank 0 is.
"""

import os
import socket
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import timedelta
from pathlib import Path
from typing import Any

from torch.distributed import DistError, TCPStore  # type: ignore[attr-defined]

from chainlab.errors import ChainlabError
from chainlab.jobs.failures import PeerError
from chainlab.jobs.lock import Holder, LockHeldError, LockObserver
from chainlab.training.distributed.addresses import LOOPBACK, outward_addresses
from chainlab.training.distributed.placement import Placement

LOCK_NAME = "train"
_POLL_SECONDS = 0.05
_CONNECT_SECONDS, _PARTING_SECONDS = 10.0, 1.0
_GIVEN_UP = "given up"


class Rendezvous:
    """Rank 0 calls `host`, and the others `join`. Then all call `wait_for_all`."""

    store: TCPStore

    def __init__(
        self, placement: Placement, timeout: float, check_cancelled: Callable[[], None]
    ) -> None:
        self._placement, self._timeout, self._check_cancelled = placement, timeout, check_cancelled
        self._run = [placement.run_id, placement.world_size]

    def host(self) -> dict[str, Any]:
        """Start the store on a free port, and return the note for the lock."""
        one_host = self._placement.one_host
        # Left to itself, the store would listen on every interface.
        listener = socket.create_server((LOOPBACK * one_host, 0), backlog=socket.SOMAXCONN)
        port = listener.getsockname()[1]
        self._sit_down(LOOPBACK, port, is_master=True, master_listen_fd=listener.detach())
        addresses = [] if one_host else outward_addresses()
        return {"run": self._run, "addresses": addresses, "port": port}

    def join(self, directory: Path) -> None:
        """Connect to the store of whoever holds `directory`, at the first address that works."""
        holder = self._await_holder(directory)
        if not holder.note or holder.note.get("run") != self._run:
            raise LockHeldError(directory, LOCK_NAME, holder)
        addresses, port = holder.note["addresses"], holder.note["port"]
        if holder.host == os.uname().nodename:
            addresses = [LOOPBACK, *addresses]
        for address in addresses:
            with suppress(OSError, DistError):
                # The store's own client would go on trying an address that refuses it.
                socket.create_connection((address, port), _CONNECT_SECONDS).close()
                if not self._sit_down(address, port):
                    raise LockHeldError(directory, LOCK_NAME, holder)
                return
        raise ChainlabError(
            f"process {holder.pid} on {holder.host} holds {directory}, but does not answer on port "
            f"{port} of {', '.join(addresses) or 'any address'}. Either the directory is in use by "
            "another training, or the hosts cannot reach each other: check their firewalls."
        )

    def wait_for_all(self) -> str:
        """Return an address at which all ranks reach rank 0: loopback if all are on its host."""
        seats = [f"rank {rank}" for rank in range(self._placement.world_size)]
        deadline, missing = time.monotonic() + self._timeout, list(range(len(seats)))
        try:
            while missing := [rank for rank in missing if not self.store.check([seats[rank]])]:
                self._check_cancelled()
                if self.store.check([_GIVEN_UP]):
                    raise PeerError(self.store.get(_GIVEN_UP).decode())
                if time.monotonic() > deadline:
                    self.store.set(_GIVEN_UP, reason := self._late(missing))
                    time.sleep(_PARTING_SECONDS)  # for the others to read it
                    raise ChainlabError(reason)
                time.sleep(_POLL_SECONDS)
            used = (self.store.get(seat).decode() for seat in seats)
            return next((address for address in used if address != LOOPBACK), LOOPBACK)
        except DistError:
            self._check_cancelled()
            raise PeerError("rank 0 ended before training began") from None

    def _sit_down(self, address: str, port: int, **options: Any) -> bool:
        """Open the store, and enter this rank with `address`. False if another has its seat."""
        timeout, seat = timedelta(seconds=_CONNECT_SECONDS), f"rank {self._placement.rank}"
        self.store = TCPStore(address, port, timeout=timeout, wait_for_workers=False, **options)
        if is_free := self.store.add(f"claims to {seat}", 1) == 1:
            self.store.set(seat, address)
        return is_free

    def _await_holder(self, directory: Path) -> Holder:
        observer, deadline = LockObserver(directory, LOCK_NAME), time.monotonic() + self._timeout
        while (holder := observer.live_holder()) is None:
            self._check_cancelled()
            if time.monotonic() > deadline:
                raise ChainlabError(f"{self._late([0])} All ranks must share {directory}.")
            time.sleep(_POLL_SECONDS)
        return holder

    def _late(self, ranks: Sequence[int]) -> str:
        return (
            f"rank{'s' * (len(ranks) > 1)} {', '.join(map(str, ranks))} did not join within "
            f"{self._timeout:g} s: never scheduled, or failed on starting. All ranks must run at "
            "once: see whether the queue has room for them, and lower train.world_size or raise "
            "train.join_timeout."
        )
