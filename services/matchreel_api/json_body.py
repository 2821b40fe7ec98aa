"""Refuses JSON that is too big, too deep or unfit to store, before any route sees it."""

import math
from typing import Any

from flask import request
from pydantic_core import from_json
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge, UnsupportedMediaType

from matchreel.errors import InvalidInput, LimitExceeded

MAX_JSON_BYTES = 1_000_000
MAX_JSON_DEPTH = 32


def check_json_body() -> None:
    request.max_content_length = MAX_JSON_BYTES + 1
    too_big = LimitExceeded(f"the body is over {MAX_JSON_BYTES // 10**6} MB: send files as uploads")
    try:
        content = request.get_data()
    except RequestEntityTooLarge as error:
        raise too_big from error
    if len(content) > MAX_JSON_BYTES:
        raise too_big
    if not content:
        return
    if not request.is_json:
        raise UnsupportedMediaType("send JSON, with `Content-Type: application/json`")
    try:
        document = from_json(content, allow_inf_nan=False)
    except ValueError as error:
        raise BadRequest(f"the body is not valid JSON: {error}") from error
    if not isinstance(document, dict):
        raise InvalidInput("the body must be a JSON object")
    _check(document, depth=1)


def _check(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_JSON_DEPTH:
            raise LimitExceeded(f"the JSON is nested over {MAX_JSON_DEPTH} deep")
        for inner in (*value, *value.values()) if isinstance(value, dict) else value:
            _check(inner, depth + 1)
    elif isinstance(value, str) and "\0" in value:
        raise InvalidInput("text cannot hold a NUL character")
    elif isinstance(value, float) and not math.isfinite(value):
        raise InvalidInput("a number is out of range")
