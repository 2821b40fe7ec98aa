"""Reads a file in object storage, and relays it to ffmpeg on the loopback address.

ffmpeg's own client differs by version in which certificates it checks, takes `http_proxy` for every
scheme, cannot renew a URL, and may take a broken connection for the end of the file and exit with 0.
"""

import os
import re
import secrets
import socket
import ssl
import threading
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse, IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError, URLError
from urllib.request import HTTPSHandler, Request, build_opener

from matchreel.errors import MatchreelError, StageFailed

_BLOCK_BYTES = 1 << 18
TIMEOUT_S = 60
_RETRY_WAITS_S = (0, 0.5, 1, 2, 4)
_PASSING_STATUSES = (408, 429, 500, 502, 503, 504)


class RemoteFile:
    def __init__(self, url: Callable[[], str], name: str) -> None:
        self._url, self._name = url, name
        self.size: int | None = None
        """Known once the store has answered."""

    def read(self, limit: int) -> bytes:
        content = bytearray()
        with closing(self.blocks(0)) as blocks:
            while len(content) < limit and (block := next(blocks, b"")):
                content += block
        return bytes(content[:limit])

    def blocks(self, start: int) -> Generator[bytes]:
        """From byte `start` to the end. After a broken connection it goes on from where it was."""
        waits_s = iter(_RETRY_WAITS_S)
        while self.size is None or start < self.size:
            try:
                for block in self._request(start):
                    start += len(block)
                    waits_s = iter(_RETRY_WAITS_S)
                    yield block
                return
            except (OSError, HTTPException) as error:
                if is_refusal(error) or (wait_s := next(waits_s, None)) is None:
                    # The URL is a secret, so neither it nor the error that holds it is passed on.
                    raise self._failure(error) from None
                time.sleep(wait_s)

    def _request(self, start: int) -> Iterator[bytes]:
        try:
            response = self._open(start)
        except HTTPError as error:
            error.close()
            if error.code == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE:
                return
            raise
        with response:
            position = start if response.status == HTTPStatus.PARTIAL_CONTENT else 0
            if response.length is not None:
                self.size = position + response.length
            while block := response.read1(_BLOCK_BYTES):
                if wanted := block[max(start - position, 0) :]:
                    yield wanted
                position += len(block)
        if position < (self.size or 0):
            raise IncompleteRead(b"")

    def _open(self, start: int) -> HTTPResponse:
        url, bundle = self._url(), os.environ.get("AWS_CA_BUNDLE") or os.environ.get("REQUESTS_CA_BUNDLE")
        secure = [HTTPSHandler(context=trusting(bundle))] if url.startswith("https") else []
        request = Request(url, headers={"Range": f"bytes={start}-"})
        return build_opener(*secure).open(request, timeout=TIMEOUT_S)

    def _failure(self, error: Exception) -> MatchreelError:
        if why := why_untrusted(error):
            return StageFailed(
                f"the certificate of the storage that holds {self._name} is not trusted ({why}): "
                "name its authority in AWS_CA_BUNDLE"
            )
        if isinstance(error, HTTPError) and is_refusal(error):
            return StageFailed(f"storage refused to give {self._name}: HTTP {error.code} {error.reason}")
        return StageFailed(f"storage stopped answering while {self._name} was read")


def is_refusal(error: Exception) -> bool:
    """Whether asking again would not help."""
    return error.code not in _PASSING_STATUSES if isinstance(error, HTTPError) else bool(why_untrusted(error))


def why_untrusted(error: Exception) -> str | None:
    reason = error.reason if isinstance(error, URLError) else None
    return reason.verify_message if isinstance(reason, ssl.SSLCertVerificationError) else None


@cache
def trusting(bundle: str | None) -> ssl.SSLContext:
    """The authorities in that file, or else those that boto3 trusts."""
    import httpx

    return ssl.create_default_context(cafile=bundle) if bundle else httpx.create_ssl_context()


class _Relay(ThreadingHTTPServer):
    def __init__(self, file: RemoteFile) -> None:
        super().__init__(("127.0.0.1", 0), _RangeHandler)
        self.file = file
        # Other users of this machine can reach the port.
        self.path = f"/{secrets.token_urlsafe()}"
        self.failure: Exception | None = None

    def server_bind(self) -> None:
        """Without the look-up of the host's name, which can take seconds."""
        self.socket.bind(self.server_address)
        self.server_address = self.socket.getsockname()


class _RangeHandler(BaseHTTPRequestHandler):
    server: _Relay

    def do_GET(self) -> None:
        if not secrets.compare_digest(self.path.encode(), self.server.path.encode()) or self.server.failure:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        asked = re.match(r"bytes=(\d+)-", self.headers.get("Range", ""))
        try:
            self._send_from(int(asked[1]) if asked else 0)
        except ConnectionError:
            pass  # ffmpeg has read enough, or seeks elsewhere.
        except Exception as error:
            self.server.failure = error

    def _send_from(self, start: int) -> None:
        with closing(self.server.file.blocks(start)) as blocks:
            first, size = next(blocks, b""), self.server.file.size
            if first and size:
                self.send_response(HTTPStatus.PARTIAL_CONTENT)
                self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
                self.send_header("Content-Length", str(size - start))
            else:
                past_the_end = start and not first
                self.send_response(
                    HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE if past_the_end else HTTPStatus.OK
                )
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(first)
            for block in blocks:
                self.wfile.write(block)

    def log_message(self, format: str, *args: object) -> None:
        pass


@contextmanager
def relay(file: RemoteFile) -> Iterator[str]:
    """An address at which the file can be read during the block, which fails at its end if the store did."""
    over = threading.Event()
    with _Relay(file) as server:

        def serve() -> None:
            while not over.is_set():
                server.handle_request()

        thread = threading.Thread(target=serve, daemon=True)
        thread.start()
        host, port = server.socket.getsockname()
        try:
            yield f"http://{host}:{port}{server.path}"
        finally:
            over.set()
            # Wakes the thread at once: `shutdown` would wait for its next poll.
            with suppress(OSError), socket.create_connection((host, port)):
                thread.join()
    if server.failure:
        raise server.failure
