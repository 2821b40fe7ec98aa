"""The review page: static files, which talk to /v1 with the editor's key."""

import json
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from flask import Blueprint, Response, redirect, send_from_directory
from werkzeug.wrappers import Response as BaseResponse

from matchreel.signals.registry import SIGNALS, STAGES
from matchreel.transcripts.reading import TRANSCRIPT_SUFFIXES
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


@page.get("/review/vocabulary.js")
def send_vocabulary() -> Response:
    """The library's names for things, so that the page keeps no copy of them."""
    vocabulary = {
        "signals": {name: {"label": each.label, "reason": each.reason} for name, each in SIGNALS.items()},
        "stages": {name: stage.label for name, stage in STAGES.items() if name not in SIGNALS},
        "transcript_suffixes": TRANSCRIPT_SUFFIXES,
    }
    return Response(f"export default {json.dumps(vocabulary)};", mimetype="text/javascript")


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
