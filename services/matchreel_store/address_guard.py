"""Keeps webhooks and downloads from reaching the operator's own network."""

import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any

import httpx

from matchreel.errors import InvalidInput
from matchreel_store.settings import service_settings

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")


class InternalAddress(InvalidInput):
    code = "internal_address"


def is_allowed(address: IPv4Address | IPv6Address) -> bool:
    if isinstance(address, IPv6Address):
        # These forms end up at the IPv4 address inside them.
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        address = address.ipv4_mapped or address.sixtofour or translated or address
    if any(address in network for network in service_settings().webhook_networks):
        return True
    return (
        address.is_global
        and not address.is_multicast
        and (address.version == 4 or address in _GLOBAL_UNICAST)
    )


def check_address(host: str) -> None:
    if not is_allowed(ip_address(host)):
        raise InternalAddress("the address is internal, and MATCHREEL_WEBHOOK_NETWORKS does not allow it")


def dial(
    host: str, port: int, timeout_s: float = 60, resolve: Callable[..., Any] = socket.getaddrinfo
) -> socket.socket:
    """The name is resolved once, and the very addresses that passed the guard are dialled."""
    addresses = [found[4][0] for found in resolve(host, port, type=socket.SOCK_STREAM)][:3]
    for address in addresses:
        check_address(address)
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), timeout_s)
    return socket.create_connection((addresses[-1], port), timeout_s)


def check_url(text: str, field: str = "url") -> None:
    """Refuses early what can never be reached. A name is judged later, by the address that is dialled."""
    try:
        url = httpx.URL(text)
        host = url.raw_host.decode().encode("idna").decode()
    except (httpx.InvalidURL, UnicodeError) as error:
        raise InvalidInput(f"{field}: {error}") from error
    if url.scheme not in ("http", "https") or not host or url.userinfo or not 0 <= (url.port or 0) < 65536:
        raise InvalidInput(f"{field}: give an http or https address, with no user name or password")
    try:
        check_address(host)
    except ValueError:
        return
