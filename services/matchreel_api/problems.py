"""Errors, as RFC 9457 has them."""

from http import HTTPStatus

from flask import Response
from pydantic import BaseModel, Field, ValidationError
from sqlalchemy.exc import DataError
from werkzeug.exceptions import HTTPException

from matchreel.errors import DiskFull, InvalidInput, LimitExceeded, MatchreelError, describe_invalid
from matchreel_store import errors
from matchreel_store.logs import log

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type[MatchreelError], int] = {
    LimitExceeded: 413,
    InvalidInput: 422,
    errors.NotGranted: 403,
    errors.SourceDenied: 403,
    errors.NotFound: 404,
    errors.Conflict: 409,
    errors.QueueFull: 429,
    errors.DatabaseUnavailable: 503,
    errors.StorageUnavailable: 503,
    DiskFull: 507,
}
_RETRY_AFTER_S = {429: "30", 503: "5", 507: "60"}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="For a person.")
    code: str = Field(description="Stable: programs may match on it.")


def problem(status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail[:2000], code=code)
    retry = {"Retry-After": _RETRY_AFTER_S[status]} if status in _RETRY_AFTER_S else {}
    return Response(body.model_dump_json(), status, retry | (headers or {}), mimetype=MEDIA_TYPE)


def invalid_request(error: ValidationError) -> Response:
    return problem(422, InvalidInput.code, describe_invalid(error))


def explain(error: Exception) -> Response:
    if isinstance(error, HTTPException) and error.code:
        headers = {name: value for name, value in error.get_headers() if name != "Content-Type"}
        return problem(error.code, error.name.lower().replace(" ", "_"), error.description or "", headers)
    if isinstance(error, ValidationError):
        return invalid_request(error)
    if isinstance(error, DataError):
        return problem(422, InvalidInput.code, "a value is out of range")
    for kind, status in _STATUSES.items():
        if isinstance(error, kind):
            return problem(status, error.code, str(error))
    log.error("request failed", exc_info=error)
    return problem(500, "internal_error", "the service failed: its log has the cause")
