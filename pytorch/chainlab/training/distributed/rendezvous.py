"""How the ranks of one training find each other.

Rank 0 listens on a free port, and writes its endpoint into the lock that it takes on the
training's directory. The others wait until that lock has a live holder, so nothing that a dead
run left can mislead them; if the holder is of another run, they are refused as their rank 0 is.
"""

import os
import select
import socket
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from chainlab.errors import ChainlabError
from chainlab.jobs.failures import PeerError
from chainlab.jobs.lock import Holder, LockHeldError, LockObserver
from chainlab.training.distributed import network
from chainlab.training.distributed.placement import Placement

LOCK_NAME = "train"
PROTOCOL_VERSION = 1
_POLL_SECONDS = 0.05
_REPLY_SECONDS = 10.0


@dataclass(frozen=True)
class Rendezvous:
    """What a rank knows once all have come."""

    links: dict[int, socket.socket]  # by rank: rank 0 has one to each other rank, they one to it
    address: str  # where all ranks can reach rank 0
    store_port: int
    store_socket: socket.socket | None = None  # listening on that port, in rank 0


class RendezvousServer:
    """Rank 0's side."""

    def __init__(self, placement: Placement) -> None:
        self._placement = placement
        self._listener = socket.create_server(
            (network.LOOPBACK if placement.one_host else "", 0), backlog=socket.SOMAXCONN
        )
        self._links: dict[int, socket.socket] = {}
        self.endpoint = {
            "run": _run_of(placement),
            "addresses": [] if placement.one_host else network.outward_addresses(),
            "port": self._listener.getsockname()[1],
            "password": os.urandom(16).hex(),
        }

    def close(self) -> None:
        for open_socket in (self._listener, *self._links.values()):
            open_socket.close()

    def wait_for_ranks(self, timeout: float, check_cancelled: Callable[[], None]) -> Rendezvous:
        """Wait for all other ranks, then tell them where to meet."""
        deadline = time.monotonic() + timeout
        while missing := set(range(1, self._placement.world_size)) - set(self._links):
            ready, _, _ = select.select(
                [self._listener, *self._links.values()], [], [], _POLL_SECONDS
            )
            check_cancelled()
            if left := [rank for rank, link in self._links.items() if link in ready]:
                raise PeerError(self._abort(f"{_ranks(left)} ended before training began"))
            if self._listener in ready:
                self._admit(self._listener.accept()[0], missing)
            elif time.monotonic() > deadline:
                raise ChainlabError(self._abort(_join_timeout_message(missing, timeout)))
        self._listener.close()

        address = self._common_address()
        store_socket = socket.create_server((address, 0), backlog=socket.SOMAXCONN)
        port = store_socket.getsockname()[1]
        for link in self._links.values():
            network.send(link, address=address, port=port)
        return Rendezvous(self._links, address, port, store_socket)

    def _admit(self, link: socket.socket, missing: set[int]) -> None:
        link.settimeout(_REPLY_SECONDS / 5)
        hello = network.receive(link)
        if hello.get("password") == self.endpoint["password"]:
            network.send(link, admitted=hello["rank"] in missing)
            if hello["rank"] in missing:
                self._links[hello["rank"]] = link
                return
        link.close()

    def _abort(self, reason: str) -> str:
        for link in self._links.values():
            network.send(link, aborted=reason)
        return reason

    def _common_address(self) -> str:
        """The address at which a rank on another host reached us; loopback if there is none."""
        own = network.interfaces()
        for link in self._links.values():
            peer = link.getpeername()[0]
            if peer not in own and not network.is_loopback(peer):
                return str(link.getsockname()[0])
        return network.LOOPBACK


def join_rendezvous(
    placement: Placement, directory: Path, timeout: float, check_cancelled: Callable[[], None]
) -> Rendezvous:
    """The side of every rank but 0."""
    observer = LockObserver(directory, LOCK_NAME)
    deadline = time.monotonic() + timeout
    while (holder := observer.live_holder()) is None:
        check_cancelled()
        if time.monotonic() > deadline:
            raise ChainlabError(
                f"{_join_timeout_message([0], timeout)} All ranks must share {directory}."
            )
        time.sleep(_POLL_SECONDS)
    if not holder.note or holder.note.get("run") != _run_of(placement):
        raise LockHeldError(directory, LOCK_NAME, holder)

    link = _connect(holder, placement, directory)
    try:
        # Rank 0 keeps the time from here on, as only it knows who is missing.
        deadline = time.monotonic() + timeout + _REPLY_SECONDS
        while not select.select([link], [], [], _POLL_SECONDS)[0]:
            check_cancelled()
            if time.monotonic() > deadline:
                raise PeerError("rank 0 froze before training began")
        reply = network.receive(link)
        if "address" not in reply:
            check_cancelled()
            raise PeerError(reply.get("aborted", "rank 0 ended before training began"))
    except BaseException:
        link.close()
        raise
    return Rendezvous({0: link}, reply["address"], reply["port"])


def _connect(holder: Holder, placement: Placement, directory: Path) -> socket.socket:
    """Connect to rank 0 at the first of its addresses that works, and be admitted."""
    addresses, port = holder.note["addresses"], holder.note["port"]
    if holder.host == os.uname().nodename:
        addresses = [network.LOOPBACK, *addresses]
    for address in addresses:
        with suppress(OSError), socket.create_connection((address, port), _REPLY_SECONDS) as link:
            network.send(link, password=holder.note["password"], rank=placement.rank)
            admitted = network.receive(link).get("admitted")
            if admitted:
                return link.dup()
            if admitted is not None:  # our rank is taken
                raise LockHeldError(directory, LOCK_NAME, holder)
    raise ChainlabError(
        f"process {holder.pid} on {holder.host} holds {directory}, but does not answer on port "
        f"{port} of {', '.join(addresses) or 'any address'}. Either the directory is in use by "
        "another training, or the hosts cannot reach each other: check their firewalls."
    )


def _run_of(placement: Placement) -> list[Any]:
    return [PROTOCOL_VERSION, placement.run_id, placement.world_size]


def _ranks(ranks: Iterable[int]) -> str:
    numbers = [str(rank) for rank in sorted(ranks)]
    return f"rank{'s' * (len(numbers) > 1)} {', '.join(numbers)}"


def _join_timeout_message(missing: Iterable[int], timeout: float) -> str:
    return (
        f"{_ranks(missing)} did not join within {timeout:g} s: never scheduled, or failed on "
        "starting. All ranks must run at once: see whether the queue has room for them, and "
        "lower train.world_size or raise train.join_timeout."
    )
