"""Who may call what, and how often."""

import threading
import time
from collections.abc import Callable
from functools import cache

from flask import Response, current_app, g, request
from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage, RedisStorage
from limits.strategies import FixedWindowRateLimiter
from redis import RedisError

from matchreel_api.problems import problem
from matchreel_store.keys import find_key, rights_of
from matchreel_store.objects.folder import LINK_PATH
from matchreel_store.settings import service_settings
from matchreel_store.tables.tenants import Scope

OPENAPI_PATH = "/v1/openapi.json"
_REDIS_REST_S = 10


def needs[Route: Callable[..., Response]](*scopes: Scope) -> Callable[[Route], Route]:
    """Goes under a route's own decorator. Any one of these scopes lets a key call it."""

    def declare(route: Route) -> Route:
        vars(route)["scopes"] = scopes
        return route

    return declare


def declared_scopes(view: Callable[..., object]) -> tuple[Scope, ...]:
    return getattr(view, "scopes", ())


def needs_key() -> bool:
    """A folder's links carry their own signature."""
    path = request.path
    return path.startswith("/v1/") and path != OPENAPI_PATH and not path.startswith(LINK_PATH)


def bearer_token() -> str:
    scheme, _, token = request.environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


def unauthorized(detail: str) -> Response:
    return problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})


def refusal() -> Response | None:
    if not (secret := bearer_token()):
        return unauthorized("send an API key as `Authorization: Bearer KEY`")
    if (key := find_key(secret)) is None:
        return unauthorized("the API key is unknown or revoked")
    g.tenant_id, g.rights = key.tenant_id, rights_of(key.scopes)
    if wait_s := _rate_limit().wait_s(key.tenant_id):
        detail = f"this tenant may make {service_settings().requests_per_minute:,} requests a minute"
        return problem(429, "rate_limited", detail, {"Retry-After": str(wait_s)})
    wanted = declared_scopes(current_app.view_functions[request.endpoint or ""]) or ("admin",)
    if set(wanted).isdisjoint(g.rights):
        detail = f"this needs a key with the scope {' or '.join(wanted)}, and yours has {', '.join(g.rights)}"
        return problem(403, "missing_scope", detail)
    return None


class _RateLimit:
    """Counted in Redis for all API processes and, while Redis is down, by each for itself."""

    def __init__(self) -> None:
        settings = service_settings()
        self._limit = RateLimitItemPerMinute(settings.requests_per_minute)
        storage = RedisStorage(settings.required("redis_url"), socket_connect_timeout=1, socket_timeout=1)
        self._shared = FixedWindowRateLimiter(storage)
        self._local = FixedWindowRateLimiter(MemoryStorage())
        self._redis_rests_until = 0.0
        # A process draws a thousandth of the allowance at a time, which spares most requests the trip.
        self._batch = max(1, settings.requests_per_minute // 1000)
        self._drawn: dict[str, int] = {}
        self._lock = threading.Lock()

    def wait_s(self, tenant_id: str) -> int:
        with self._lock:
            if self._drawn.get(tenant_id):
                self._drawn[tenant_id] -= 1
                return 0
        if time.monotonic() >= self._redis_rests_until:
            try:
                return self._draw(self._shared, tenant_id)
            except RedisError:
                self._redis_rests_until = time.monotonic() + _REDIS_REST_S
        return self._draw(self._local, tenant_id)

    def _draw(self, limiter: FixedWindowRateLimiter, tenant_id: str) -> int:
        if not limiter.hit(self._limit, tenant_id, cost=self._batch):
            return max(1, round(limiter.get_window_stats(self._limit, tenant_id).reset_time - time.time()))
        with self._lock:
            self._drawn[tenant_id] = self._drawn.get(tenant_id, 0) + self._batch - 1
        return 0


_rate_limit = cache(_RateLimit)
