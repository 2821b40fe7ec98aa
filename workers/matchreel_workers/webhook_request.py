"""One signed POST, by Standard Webhooks."""

import http.client
import socket
import ssl
import threading
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from typing import Any

import httpx
from standardwebhooks import Webhook

from matchreel_store.webhook_guard import check_address

TIMEOUT_S = 15


def post_signed(
    url: str, secret: str, message_id: str, payload: str, resolve: Callable[..., Any] = socket.getaddrinfo
) -> int:
    """The status of the answer. No redirect is followed, no proxy used and no body read."""
    target = httpx.URL(url)
    host, is_secure = target.raw_host.decode(), target.scheme == "https"
    port = target.port or (443 if is_secure else 80)
    now = datetime.now(UTC)
    headers = {
        "host": target.netloc.decode(),
        "content-type": "application/json",
        "user-agent": "matchreel",
        "webhook-id": message_id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": Webhook(secret).sign(message_id, now, payload),
    }
    with _dial(host, port, resolve) as plain, plain.dup() as handle:
        # A socket's timeout restarts with every byte, so a receiver that drips could hold it for ever.
        deadline = threading.Timer(TIMEOUT_S, _hang_up, [handle])
        deadline.start()
        connection = http.client.HTTPConnection(host, port)
        try:
            connection.sock = _tls().wrap_socket(plain, server_hostname=host) if is_secure else plain
            connection.request("POST", target.raw_path.decode(), payload.encode(), headers)
            with connection.getresponse() as response:
                return response.status
        finally:
            deadline.cancel()
            connection.close()


def _dial(host: str, port: int, resolve: Callable[..., Any]) -> socket.socket:
    """The name is resolved once, and the very addresses that passed the guard are dialled."""
    addresses = [found[4][0] for found in resolve(host, port, type=socket.SOCK_STREAM)][:3]
    for address in addresses:
        check_address(address)
    for address in addresses[:-1]:
        with suppress(OSError):
            return socket.create_connection((address, port), TIMEOUT_S)
    return socket.create_connection((addresses[-1], port), TIMEOUT_S)


def _hang_up(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
