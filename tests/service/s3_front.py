"""A loopback server in front of the tests' S3, which answers some requests as other stores would."""

import threading
from collections import namedtuple
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

Request = namedtuple("Request", ["command", "path", "headers", "body"])


@dataclass
class Front:
    url: str = ""
    refusal: object = lambda request: None
    """Gives a status and S3's error code, or None to pass the request on."""
    requests: list = field(default_factory=list)


@contextmanager
def s3_front(endpoint):
    front = Front()

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def handle(self):
            with suppress(ConnectionError):  # ffmpeg hangs up once it has read enough.
                super().handle()

        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            front.requests.append(request := Request(self.command, self.path, self.headers, body))
            if refusal := front.refusal(request):
                status, content = refusal[0], f"<Error><Code>{refusal[1]}</Code></Error>".encode()
                headers = {"Content-Length": len(content)}
            else:
                store = HTTPConnection(urlsplit(endpoint).netloc)
                store.request(self.command, self.path, body, dict(self.headers))
                response = store.getresponse()
                status, content, headers = response.status, response.read(), dict(response.headers)
                store.close()
                if headers.pop("Transfer-Encoding", None):
                    headers["Content-Length"] = len(content)
            self.send_response_only(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(b"" if self.command == "HEAD" else content)

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = answer

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        front.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield front
        finally:
            server.shutdown()
