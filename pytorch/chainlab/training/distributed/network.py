"""This host's addresses, and JSON messages over a socket."""

import ipaddress
import json
import socket
from contextlib import suppress
from typing import Any

import psutil

LOOPBACK = "127.0.0.1"
_LONGEST_MESSAGE = 65536


def interfaces() -> dict[str, str]:
    """Each IPv4 address of this host that is up, with the name of its interface."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return {
        address.address: name
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if address.family == socket.AF_INET and name.partition(":")[0] in up
    }


def outward_addresses() -> list[str]:
    """Where other hosts might reach us, the address of our host name first.

    That name cannot be relied on alone: Debian makes it resolve to a loopback address.
    """
    named = None
    with suppress(OSError):
        named = socket.gethostbyname(socket.gethostname())
    outward = (address for address in interfaces() if not is_loopback(address))
    return sorted(outward, key=lambda address: address != named)


def is_loopback(address: str) -> bool:
    return ipaddress.ip_address(address).is_loopback


def interface_towards(address: str) -> str | None:
    """The interface whose address our packets to `address` come from."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((address, 9))  # this only consults the routing table; nothing is sent
        return interfaces().get(probe.getsockname()[0])


def send(link: socket.socket, **message: Any) -> None:
    """Send a message. If the peer has gone, the next `receive` will tell."""
    with suppress(OSError):
        link.sendall(json.dumps(message).encode() + b"\n")


def receive(link: socket.socket) -> dict[str, Any]:
    """The next message; empty if the peer has gone, is too slow, or is not one of us."""
    try:
        with link.makefile("rb", buffering=0) as stream:  # unbuffered, so `select` stays truthful
            message = json.loads(stream.readline(_LONGEST_MESSAGE))
    except (OSError, ValueError):
        return {}
    return message if isinstance(message, dict) else {}
