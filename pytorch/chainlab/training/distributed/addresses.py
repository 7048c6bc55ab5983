"""This host's addresses."""

import ipaddress
import socket
from contextlib import suppress

import psutil

LOOPBACK = "127.0.0.1"


def outward_addresses() -> list[str]:
    """Where other hosts might reach us, the address of our host name first.

    That name cannot be relied on alone: Debian makes it resolve to a loopback address.
    """
    named = None
    with suppress(OSError):
        named = socket.gethostbyname(socket.gethostname())
    outward = (each for each in _interfaces() if not ipaddress.ip_address(each).is_loopback)
    return sorted(outward, key=lambda address: address != named)


def interface_towards(address: str) -> str | None:
    """The interface whose address our packets to `address` come from."""
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as probe:
        probe.connect((address, 9))  # this only consults the routing table; nothing is sent
        return _interfaces().get(probe.getsockname()[0])


def _interfaces() -> dict[str, str]:
    """Each IPv4 address of this host that is up, with the name of its interface."""
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    return {
        address.address: name
        for name, addresses in psutil.net_if_addrs().items()
        for address in addresses
        if address.family == socket.AF_INET and name.partition(":")[0] in up
    }
