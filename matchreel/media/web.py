"""A file at an address that a user gave. It may redirect anywhere, but only ever to HTTP or HTTPS."""

import os
import re
import socket
import string
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection, HTTPResponse, HTTPSConnection
from pathlib import PurePosixPath
from typing import Any
from urllib import request
from urllib.error import HTTPError
from urllib.parse import quote, unquote, urlsplit

from pathvalidate import sanitize_filename

from matchreel.errors import InvalidInput, MatchreelError, StageFailed
from matchreel.media.remote import TIMEOUT_S, RemoteFile, is_refusal, trusting, why_untrusted

Dial = Callable[[str, int], socket.socket]
"""Connects to a host and port, or raises where they are forbidden. With one, no proxy is used."""


def is_url(given: object) -> bool:
    return isinstance(given, str) and bool(re.match(r"https?://", given, re.IGNORECASE))


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_whole = is_url(url) and parts.hostname and parts.hostname.encode("idna") and parts.port != 0
    except ValueError:
        is_whole = False
    if not is_whole or re.search(r"[\x00-\x1f\x7f]", url):
        raise InvalidInput("an address must be like https://example.com/match.mp4")
    if parts.username is not None:
        raise InvalidInput("an address may hold no user name or password: use a signed link")


def file_name(url: str) -> str:
    """Safe on any disk, and with nothing of the query, which may be a secret."""
    name = PurePosixPath(unquote(urlsplit(url).path)).name
    return sanitize_filename(name, max_len=200).strip(". ") or "recording"


class WebFile(RemoteFile):
    def __init__(
        self,
        url: str,
        dial: Dial | None = None,
        *,
        last_byte: int | None = None,
        timeout_s: float = TIMEOUT_S,
    ) -> None:
        check_url(url)
        super().__init__(lambda: url, file_name(url))
        self._host, self._dial, self._last_byte = urlsplit(url).hostname, dial, last_byte
        self._timeout_s = timeout_s
        self.address = url
        """Where the redirects ended, once it has answered."""
        self.version: str | None = None
        """What tells this content from another at the same address, if the server says."""
        self.content_type = ""

    def _open(self, start: int) -> HTTPResponse:
        headers = {"User-Agent": "matchreel", "Range": f"bytes={start}-{self._last_byte or ''}"}
        # As a browser does with an address that was typed with spaces or accents.
        parts = urlsplit(self._url())
        path, query = (quote(part, safe=string.punctuation) for part in (parts.path, parts.query))
        url = parts._replace(netloc=parts.netloc.encode("idna").decode(), path=path, query=query).geturl()
        response = _opener(self._dial).open(request.Request(url, headers=headers), timeout=self._timeout_s)
        version = response.headers["ETag"] or response.headers["Last-Modified"]
        if self.version and version != self.version:
            response.close()
            raise StageFailed(f"{self._name} changed on {self._host} while it was being downloaded")
        self.address, self.version = response.url, version
        self.content_type = response.headers.get_content_type()
        return response

    def _failure(self, error: Exception) -> MatchreelError:
        if why := why_untrusted(error):
            return InvalidInput(
                f"the certificate of {self._host} is not trusted ({why}): a private authority can be named "
                "in SSL_CERT_FILE"
            )
        cause = f"HTTP {error.code}" if isinstance(error, HTTPError) else getattr(error, "reason", error)
        if is_refusal(error):
            return SourceRefused(f"{self._host} did not give {self._name}: {cause}")
        return StageFailed(f"{self._name} could not be downloaded from {self._host}: {cause}")


class SourceRefused(InvalidInput):
    code = "source_refused"


class _Redirects(request.HTTPRedirectHandler):
    def redirect_request(self, *arguments: Any) -> request.Request | None:
        check_url(arguments[-1])  # urllib would also follow one to FTP.
        return super().redirect_request(*arguments)


class _Handler(request.AbstractHTTPHandler):
    def __init__(self, dial: Dial | None) -> None:
        super().__init__()
        self._dial = dial

    def _connection(self, kind: Callable[..., HTTPConnection], host: str, **settings: Any) -> HTTPConnection:
        connection = kind(host, **settings)
        if dial := self._dial:
            # Both kinds connect through this, so the guard judges the very address that is dialled.
            connection._create_connection = lambda address, *_: dial(*address)  # type: ignore[attr-defined]
        return connection

    def http_open(self, asked: request.Request) -> HTTPResponse:
        return self.do_open(partial(self._connection, HTTPConnection), asked)

    def https_open(self, asked: request.Request) -> HTTPResponse:
        secure = partial(HTTPSConnection, context=trusting(os.environ.get("SSL_CERT_FILE")))
        return self.do_open(partial(self._connection, secure), asked)

    http_request = https_request = request.AbstractHTTPHandler.do_request_


def _opener(dial: Dial | None) -> request.OpenerDirector:
    """Unlike urllib's own, it has no handler for files or FTP."""
    opener = request.OpenerDirector()
    errors = (request.HTTPDefaultErrorHandler(), request.HTTPErrorProcessor())
    for handler in (request.ProxyHandler({} if dial else None), _Handler(dial), _Redirects(), *errors):
        opener.add_handler(handler)
    return opener
