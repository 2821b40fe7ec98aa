"""Talks to a running service. It needs only the base install."""

import json
import time
import uuid
from collections.abc import Callable, Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode, urlsplit

import httpx

from matchreel.errors import InvalidInput, MatchreelError
from matchreel.settings import get_settings

if TYPE_CHECKING:
    from matchreel.results import Analysis

_PATIENCE_S = 300
_LONGEST_PAGE = 200
_TIMEOUT = httpx.Timeout(120, connect=10)


class Refused(MatchreelError):
    """The service's own error, with its code."""

    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        if "problem+json" in response.headers.get("content-type", ""):
            self.code, message = response.json()["code"], response.json()["detail"]
        else:
            message = f"{response.url.host} answered {self.status} {response.reason_phrase}"
        is_outage = self.status >= 500 and self.code not in ("internal_error", "disk_full")
        self.retryable = is_outage or self.code in ("rate_limited", "idempotency_key_in_use")
        super().__init__(message)


class Client:
    def __init__(self, url: str, key: str) -> None:
        self.url, self.key = url.rstrip("/").removesuffix("/v1"), key
        # A proxy that the environment names cannot reach this machine's loopback.
        is_local = urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")
        self._http = httpx.Client(timeout=_TIMEOUT, trust_env=not is_local)
        self._has_answered = False

    def call(self, method: str, path: str, body: Any = None) -> Any:
        return self._request(method, path, body).json()

    def put(self, url: str, size_bytes: int, content: Callable[[], Iterator[bytes]]) -> None:
        """To a presigned URL, which is never shown the key."""
        headers = {"Content-Length": str(size_bytes)}
        self._persist(lambda: self._http.put(url, content=content(), headers=headers), url)

    def download(self, render: dict[str, Any], place: int, path: Path) -> None:
        """One of a render's files. Links expire, so a refusal brings fresh ones, once."""

        def fetch() -> httpx.Response:
            with self._http.stream("GET", render["files"][place]["url"]) as response:
                if not response.is_success:
                    response.read()
                    return response
                with path.open("wb") as file:
                    file.writelines(response.iter_bytes())
            return response

        try:
            self._persist(fetch, render["files"][place]["url"])
        except Refused:
            render |= self.call("GET", f"/renders/{render['id']}")
            self._persist(fetch, render["files"][place]["url"])

    def poll(self, path: str) -> Iterator[dict[str, Any]]:
        """A job or a render, again and again until it has ended."""
        while True:
            response = self._request("GET", path)
            yield (work := response.json())
            if work["finished_at"]:
                return
            time.sleep(_retry_after_s(response))

    def analysis(self, job_id: str) -> Analysis:
        from matchreel.results import Analysis

        result, timeline, transcript = (
            self.call("GET", f"/jobs/{job_id}/{part}") for part in ("highlights", "timeline", "transcript")
        )
        return Analysis(result=result, timeline=timeline, transcript=transcript["cues"])

    def search(self, text: str = "", *, limit: int = 20, **filters: Any) -> list[dict[str, Any]]:
        """The first `limit` results. `filters` are the route's, with a list for one that is repeated."""
        found, cursor = list[dict[str, Any]](), None
        while len(found) < limit:
            count = min(limit - len(found), _LONGEST_PAGE)
            page = self._get("/search", q=text, limit=count, cursor=cursor, **filters)
            found += page["data"]
            if not (cursor := page["next_cursor"]):
                break
        return found

    def usage(
        self, first_day: date | str | None = None, last_day: date | str | None = None
    ) -> list[dict[str, Any]]:
        return self._get("/usage", first_day=first_day, last_day=last_day)["data"]

    def _get(self, path: str, **query: Any) -> Any:
        return self.call(
            "GET", f"{path}?{urlencode({name: it for name, it in query.items() if it}, doseq=True)}"
        )

    def _request(self, method: str, path: str, body: Any = None) -> httpx.Response:
        headers = {"Authorization": f"Bearer {self.key}"}
        if method == "POST":
            headers["Idempotency-Key"] = str(uuid.uuid4())
        url = f"{self.url}/v1{path}"
        return self._persist(lambda: self._http.request(method, url, json=body, headers=headers), url)

    def _persist(self, send: Callable[[], httpx.Response], url: str) -> httpx.Response:
        """Rides out a restart of the service. A wrong address fails at once."""
        deadline = time.monotonic() + _PATIENCE_S
        while True:
            try:
                response = send()
            except httpx.TransportError as error:
                if not self._has_answered or time.monotonic() > deadline:
                    raise MatchreelError(f"cannot reach {urlsplit(url).netloc}: {error}") from error
                time.sleep(1)
                continue
            self._has_answered = True
            if response.is_success:
                return response
            refusal = Refused(response)
            if not refusal.retryable or time.monotonic() > deadline:
                raise refusal
            time.sleep(_retry_after_s(response))


def _retry_after_s(response: httpx.Response) -> int:
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 1


def connect(url: str | None = None, key: str | None = None) -> Client:
    """What is not given is taken from this user's own `matchreel serve`, whose key goes nowhere else."""
    local_file = get_settings().data_dir / "client.json"
    local = json.loads(local_file.read_bytes()) if local_file.exists() else {}
    if not (url := url or local.get("url")):
        raise InvalidInput("no service is known: start `matchreel serve`, or set MATCHREEL_URL")
    if not url.startswith(("http://", "https://")):
        raise InvalidInput(f"the service's address must begin with http:// or https://, unlike {url!r}")
    if not (key := key or (local["key"] if url.rstrip("/") == local.get("url") else None)):
        raise InvalidInput(f"no API key for {url}: set MATCHREEL_API_KEY")
    if not (key.strip().isascii() and key.strip().isprintable()):
        raise InvalidInput("the API key holds characters that no key has")
    return Client(url, key.strip())
