"""Adds to the generated document what holds for every route, and so is written on none."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from typing import Any

from matchreel_api import idempotency
from matchreel_api.problems import MEDIA_TYPE

_ALWAYS = (400, 401, 403, 404, 409, 413, 415, 422, 429, 503, 507)
_IDEMPOTENCY_KEY = {
    "name": idempotency.HEADER,
    "in": "header",
    "description": "For a day, the same request with the same key gets the first answer again.",
    "schema": {"type": "string", "maxLength": idempotency.MAX_KEY_LENGTH},
}
_IF_NONE_MATCH = {"name": "If-None-Match", "in": "header", "schema": {"type": "string"}}


def _problem_response(status: int) -> dict[str, Any]:
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {"description": HTTPStatus(status).phrase, "content": content}


def add_common_parts(document: dict[str, Any], scopes: Mapping[str, Sequence[str]]) -> None:
    """`scopes` are by operation."""
    for operations in document["paths"].values():
        for method, operation in operations.items():
            responses = operation["responses"]
            if "security" not in operation:
                del responses["422"]
                continue
            operation["security"] = [
                {"key": [scope]} for scope in scopes[operation["operationId"]] or ["admin"]
            ]
            responses |= {str(status): _problem_response(status) for status in _ALWAYS}
            if method.upper() in idempotency.METHODS:
                operation.setdefault("parameters", []).append(_IDEMPOTENCY_KEY)
            elif method == "get":
                operation.setdefault("parameters", []).append(_IF_NONE_MATCH)
                responses["414"] = {"description": "The URL is over 8 kB.", "content": {"text/html": {}}}
                responses["304"] = {"description": "The ETag still holds."}
            # An optional parameter is left out, never null.
            for parameter in operation.get("parameters", ()):
                schema = parameter["schema"]
                if choices := schema.pop("anyOf", None):
                    schema.pop("default", None)
                    schema |= choices[0]
