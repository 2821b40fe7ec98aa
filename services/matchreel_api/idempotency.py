"""Idempotency-Key, as Stripe has it. The answer is saved in the transaction that does the work."""

import hashlib
import json
from collections.abc import Callable

from flask import Response, request
from sqlalchemy import func, select

from matchreel.errors import InvalidInput
from matchreel_api.routing import db, tenant_id
from matchreel_store.errors import Conflict
from matchreel_store.tables.upkeep import SavedResponse

HEADER = "Idempotency-Key"
METHODS = ("POST", "PUT", "PATCH", "DELETE")
MAX_KEY_LENGTH = 255


class KeyReused(InvalidInput):
    code = "idempotency_key_reused"


class KeyInUse(Conflict):
    code = "idempotency_key_in_use"


def at_most_once(key: str, respond: Callable[[], Response]) -> Response:
    """A request that fails changes nothing and saves nothing, so its key stays free."""
    if len(key) > MAX_KEY_LENGTH or "\0" in key:
        raise InvalidInput(f"an {HEADER} is text of up to {MAX_KEY_LENGTH} characters")
    lock = func.pg_try_advisory_xact_lock(func.hashtextextended(f"{tenant_id()} {key}", 0))
    if not db().scalar(select(lock)):
        raise KeyInUse(f"a request with this {HEADER} is still under way")

    body = request.get_json() if request.data else None
    target = request.path if request.method == "POST" else f"{request.method} {request.path}"
    digest = hashlib.sha256(json.dumps([target, body], sort_keys=True).encode()).hexdigest()
    if saved := db().get(SavedResponse, (tenant_id(), key)):
        if saved.request_digest != digest:
            raise KeyReused(f"this {HEADER} was used with another request")
        return Response(saved.body, saved.status, saved.headers | {"Idempotent-Replayed": "true"})

    response = respond()
    db().add(
        SavedResponse(
            tenant_id=tenant_id(),
            key=key,
            request_digest=digest,
            status=response.status_code,
            headers=dict(response.headers),
            body=response.get_data(as_text=True),
        )
    )
    return response
