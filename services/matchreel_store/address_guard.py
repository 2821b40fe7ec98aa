"""Keeps webhooks, downloads and streams from reaching the operator's own network."""

import socket
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, IPv6Network, ip_address
from typing import Any
from urllib.parse import SplitResult, urlsplit

import httpx

from matchreel.errors import InvalidInput, StageFailed
from matchreel_store.settings import service_settings

_NAT64 = IPv6Network("64:ff9b::/96")
_GLOBAL_UNICAST = IPv6Network("2000::/3")
# Others would have a worker listen, or send from an address of the caller's choice.
_SRT_SETTINGS = ("streamid", "passphrase", "pbkeylen", "latency")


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


def check_stream_address(text: str) -> None:
    if text.startswith("http"):
        check_url(text, "source")
    else:
        with suppress(ValueError):
            check_address(_sender(text).hostname or "")


def pinned(text: str, resolve: Callable[..., Any] = socket.getaddrinfo) -> str:
    """An SRT or RTMP address, with an IP address that has passed the guard for its host: ffmpeg dials it."""
    parts = _sender(text)
    try:
        addresses = [found[4][0] for found in resolve(parts.hostname, None, type=socket.SOCK_DGRAM)]
    except OSError as error:
        raise StageFailed(f"the name {parts.hostname} cannot be resolved") from error
    for address in addresses:
        check_address(address)
    address = min(addresses, key=lambda it: ":" in it)
    host = f"[{address}]" if ":" in address else address
    return parts._replace(netloc=f"{host}:{parts.port or 1935}").geturl()


def _sender(text: str) -> SplitResult:
    try:
        parts = urlsplit(text, allow_fragments=False)
        has_port = parts.port or (parts.port is None and parts.scheme == "rtmp")
        is_whole = has_port and parts.hostname and parts.hostname.encode("idna") and parts.username is None
    except ValueError:
        is_whole = False
    if not is_whole:
        raise InvalidInput(
            "source: give an address like srt://example.com:9000 or rtmp://example.com/live/key"
        )
    names = {setting.partition("=")[0] for setting in parts.query.split("&") if setting != "mode=caller"}
    if parts.scheme == "srt" and names - {"", *_SRT_SETTINGS}:
        raise InvalidInput(
            f"source: the service calls an SRT sender, and takes only {', '.join(_SRT_SETTINGS)}"
        )
    return parts
