"""The network addresses that a lab may name."""

import re
import socket
from ipaddress import IPv4Address, IPv4Network

from cohelm_models.errors import CohelmError

LOOPBACK = "127.0.0.1"
EVERY_ADDRESS = "0.0.0.0"
LOCAL_NAMES = (LOOPBACK, "localhost")


def host_of(link: str) -> str:
    found = re.fullmatch(r"tcp://([A-Za-z0-9._-]+):([0-9]{1,5})(#.*)?", link)
    if not found or int(found[2]) > 65535:
        raise CohelmError(f"{link} is not an address like tcp://{LOOPBACK}:5577.")
    return found[1]


def one_machine(host: str) -> str:
    """The IPv4 address of a host, unless packets to it would reach several."""
    try:
        address = IPv4Address(socket.gethostbyname(host))
    except (OSError, UnicodeError):
        raise CohelmError(
            f"No machine is named {host!r}. Give its IPv4 address, such as 192.168.1.20."
        ) from None
    is_special = address.is_multicast or address.is_unspecified or address.is_reserved
    if is_special or any(address == each.broadcast_address for each in _own_networks()):
        raise CohelmError(f"{host} is not one machine. List each by its own address.")
    return str(address)


def _own_networks() -> list[IPv4Network]:
    import psutil

    networks = (
        IPv4Network((each.address, each.netmask), strict=False)
        for addresses in psutil.net_if_addrs().values()
        for each in addresses
        if each.family == socket.AF_INET and each.netmask
    )
    return [network for network in networks if network.num_addresses > 2]
