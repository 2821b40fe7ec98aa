"""The review page: static files, which talk to /v1 with the editor's key."""

from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, Response, redirect, send_from_directory
from werkzeug.wrappers import Response as BaseResponse

from matchreel_store.objects import objects

page = Blueprint("review_page", __name__)

_FILES = Path(__file__).parents[1] / "review"


@page.get("/")
def front_door() -> BaseResponse:
    return redirect("review/")


@page.get("/review/")
@page.get("/review/<name>")
def send(name: str = "index.html") -> Response:
    response = send_from_directory(_FILES, name)
    response.headers["Content-Security-Policy"] = _policy()
    response.headers["Referrer-Policy"] = "no-referrer"
    return response


@cache
def _policy() -> str:
    """Code comes from this site alone. Media comes from the object store, and uploads go to it."""
    link = urlsplit(objects().download_url("any", "any"))
    media = f"'self' {link.scheme}://{link.netloc}" if link.netloc else "'self'"
    return (
        f"default-src 'none'; script-src 'self'; style-src 'self'; img-src {media}; media-src {media}; "
        f"connect-src {media}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    )
