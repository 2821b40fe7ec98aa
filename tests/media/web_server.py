"""A web server on the loopback address that serves a folder, with ranges, and can misbehave."""

import re
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, name = self.server, unquote(urlsplit(self.path).path)[1:]
        first, last = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "bytes=0-")).groups()
        site.asked.append((name, int(first)))
        if name in site.redirects:
            self.send_response(302)
            self.send_header("Location", site.redirects[name])
            self.end_headers()
        elif not (path := site.folder / name).is_file() or site.refuse(name, int(first)):
            self.send_error(404)
        else:
            content = path.read_bytes()[int(first) : int(last) + 1 if last else None]
            self.send_response(206)
            self.send_header("Content-Length", str(len(content)))
            self.send_header("Content-Type", "text/html" if name.endswith("watch") else "video/mp4")
            self.send_header("ETag", f'"{path.stat().st_mtime_ns}"')
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(content[: site.drop_after])

    def log_message(self, *_):
        pass


@contextmanager
def web_server(folder, host="127.0.0.1", tls=None):
    with ThreadingHTTPServer((host, 0), _Handler) as site:
        site.folder, site.asked, site.redirects, site.drop_after = folder, [], {}, None
        site.refuse = lambda name, start: False
        site.url = f"{'https' if tls else 'http'}://{host}:{site.server_port}"
        if tls:
            site.socket = tls.wrap_socket(site.socket, server_side=True)
        threading.Thread(target=site.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield site
        finally:
            site.shutdown()
