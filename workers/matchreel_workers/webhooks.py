"""Sends the outbox's webhooks, in threads of the worker's main process: a slow receiver holds up no job."""

import http.client
import socket
import ssl
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import Any

import httpx
import standardwebhooks
from sqlalchemy import func, select

from matchreel_store.address_guard import InternalAddress, dial
from matchreel_store.database import transaction
from matchreel_store.errors import DatabaseUnavailable
from matchreel_store.logs import log
from matchreel_store.tables.webhooks import Delivery, Webhook

_MINUTE, _HOUR = 60, 3600
_BACK_OFF_S = (
    5,
    15,
    _MINUTE,
    5 * _MINUTE,
    30 * _MINUTE,
    2 * _HOUR,
    5 * _HOUR,
    10 * _HOUR,
    24 * _HOUR,
    24 * _HOUR,
)
_AT_ONCE, _AT_ONCE_PER_TENANT = 32, 4
_LOGGED_ATTEMPTS = 50
_TIMEOUT_S = 15


class WebhookSender:
    def __init__(self) -> None:
        self._under_way: list[tuple[str, threading.Thread]] = []

    def send_due(self) -> None:
        while True:
            self._under_way = [(tenant, thread) for tenant, thread in self._under_way if thread.is_alive()]
            counts = Counter(tenant for tenant, _ in self._under_way)
            busy = [tenant for tenant, count in counts.items() if count >= _AT_ONCE_PER_TENANT]
            if len(self._under_way) >= _AT_ONCE or (claimed := _claim(busy)) is None:
                return
            thread = threading.Thread(target=_deliver, args=claimed, daemon=True)
            thread.start()
            self._under_way.append((claimed[0].tenant_id, thread))


def _claim(busy_tenants: list[str]) -> tuple[Delivery, Webhook] | None:
    due = select(Delivery, Webhook).join(Webhook).where(Delivery.due_at <= func.now())
    first = due.where(Delivery.tenant_id.not_in(busy_tenants)).order_by(Delivery.due_at).limit(1)
    with transaction() as session:
        if (found := session.execute(first.with_for_update(of=Delivery, skip_locked=True)).first()) is None:
            return None
        delivery, webhook = found
        # This is the lease: if the process dies, the delivery falls due again.
        delivery.due_at = func.now() + timedelta(seconds=2 * _TIMEOUT_S)
        return delivery, webhook


def _deliver(delivery: Delivery, webhook: Webhook) -> None:
    at, started = datetime.now(UTC), time.monotonic()
    status = problem = None
    try:
        status = post_signed(webhook.url, webhook.secret, delivery.id, delivery.payload)
    except (InternalAddress, OSError, http.client.HTTPException, ValueError) as error:
        problem = f"{type(error).__name__}: {error}"[:300]
    took_s = round(time.monotonic() - started, 3)
    log.info("webhook sent", job_id=delivery.job_id, delivery_id=delivery.id, status=status, error=problem)
    with suppress(DatabaseUnavailable), transaction() as session:
        if (row := session.get(Delivery, delivery.id, with_for_update=True)) is None:
            return
        attempt = {"at": at.isoformat(), "status": status, "error": problem, "took_s": took_s}
        row.attempts = [*row.attempts, attempt][-_LOGGED_ATTEMPTS:]
        if status and 200 <= status < 300:
            row.state, row.due_at = "delivered", None
        elif row.state == "pending" and row.failures < len(_BACK_OFF_S):
            row.due_at = func.now() + timedelta(seconds=_BACK_OFF_S[row.failures])
            row.failures += 1
        elif row.state == "pending":
            row.state, row.due_at = "failed", None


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
        "webhook-signature": standardwebhooks.Webhook(secret).sign(message_id, now, payload),
    }
    with dial(host, port, _TIMEOUT_S, resolve) as plain, plain.dup() as handle:
        # A socket's timeout restarts with every byte, so a receiver that drips could hold it for ever.
        deadline = threading.Timer(_TIMEOUT_S, _hang_up, [handle])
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


def _hang_up(handle: socket.socket) -> None:
    with suppress(OSError):
        handle.shutdown(socket.SHUT_RDWR)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()
