"""A tenant's side of the API."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import httpx
from standardwebhooks import Webhook

from matchreel_local.process import LOOPBACK

CHEAP = {"signals": ["loudness"]}

# For presigned URLs, which take no key.
storage = httpx.Client(trust_env=False, timeout=120)


def eventually[T](check: Callable[[], T | None], timeout_s: float = 180, pause_s: float = 0.1) -> T:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + timeout_s
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still not so after {timeout_s:g} s")
        time.sleep(pause_s)
    return value


class Caller(httpx.Client):
    """Paths are relative to /v1."""

    def __init__(self, url: str, key: str, name: str = "", tenant_id: str = "") -> None:
        headers = {"Authorization": f"Bearer {key}"}
        super().__init__(base_url=f"{url}/v1", headers=headers, timeout=120, trust_env=False)
        self.key, self.name, self.tenant_id = key, name, tenant_id

    def ok(self, method: str, path: str, **body: Any) -> Any:
        response = self.request(method, path, json=body or None)
        if not response.is_success:
            raise RuntimeError(f"{method} {path}: {response.status_code} {response.text}")
        return response.json() if response.content else None

    def upload(self, content: Path | bytes, filename: str = "match.mp4") -> str:
        if isinstance(content, Path):
            filename, content = content.name, content.read_bytes()
        upload = self.ok("POST", "/uploads", filename=filename)
        storage.put(upload["url"], content=content).raise_for_status()
        return upload["id"]

    def submit(self, recording: Path, **fields: Any) -> str:
        """A new job's id. Its options are cheap unless others are given."""
        return self.ok("POST", "/jobs", upload_id=self.upload(recording), **({"options": CHEAP} | fields))[
            "id"
        ]

    def job(self, job_id: str) -> dict[str, Any]:
        return self.ok("GET", f"/jobs/{job_id}")

    def steps(self, job_id: str) -> list[dict[str, Any]]:
        return self.ok("GET", f"/jobs/{job_id}/steps")["data"]

    def wait(self, job_id: str, timeout_s: float = 300) -> dict[str, Any]:
        """The job, once it has ended in any way."""
        eventually(lambda: self.job(job_id)["finished_at"], timeout_s)
        return self.job(job_id)

    def result(self, job_id: str) -> dict[str, Any]:
        if (job := self.wait(job_id))["state"] != "succeeded":
            raise RuntimeError(f"the job ended as {job['state']}: {job['error']}")
        return self.ok("GET", f"/jobs/{job_id}/highlights")


@dataclass
class Receiver:
    """A webhook's far end."""

    url: str = ""
    statuses: list[int] = field(default_factory=list)
    """The next answers. After them it answers 204."""
    requests: list[tuple[str, dict[str, str], bytes]] = field(default_factory=list)
    """Path, headers and body."""
    secret: str = ""
    verified: dict[str, Any] = field(default_factory=dict)
    """With a secret, the events by their ids. They are verified on arrival, since signatures expire."""


@contextmanager
def listening_receiver() -> Iterator[Receiver]:
    receiver = Receiver()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers["content-length"]))
            receiver.requests.append((self.path, dict(self.headers), body))
            if receiver.secret:
                event = Webhook(receiver.secret).verify(body, dict(self.headers))
                receiver.verified[self.headers["webhook-id"]] = event
            self.send_response(receiver.statuses.pop(0) if receiver.statuses else 204)
            self.send_header("Location", "/redirected")
            self.end_headers()

        def log_message(self, *_: Any, **__: Any) -> None:
            """Kept quiet."""

    with ThreadingHTTPServer((LOOPBACK, 0), Handler) as server:
        receiver.url = f"http://{LOOPBACK}:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield receiver
        finally:
            server.shutdown()
