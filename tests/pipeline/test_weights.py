import hashlib
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from matchreel.errors import WeightsUnavailable
from matchreel.models import catalog

WEIGHTS = b"weights" * 100_000


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A loopback server in place of YAMNet's hub. It counts the downloads."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.downloads += 1
            self.send_response(200)
            self.end_headers()
            self.wfile.write(server.content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.downloads, server.content = 0, WEIGHTS
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MATCHREEL_MODEL_DIR", str(tmp_path))
        monkeypatch.setattr(catalog, "YAMNET_URL", f"http://127.0.0.1:{server.server_port}/yamnet")
        monkeypatch.setattr(catalog, "YAMNET_SHA256", hashlib.sha256(WEIGHTS).hexdigest())
        yield server
        server.shutdown()


def test_processes_at_once_download_once(hub):
    script = (
        "from matchreel.models import catalog;"
        f"catalog.YAMNET_URL, catalog.YAMNET_SHA256 = {catalog.YAMNET_URL!r}, {catalog.YAMNET_SHA256!r};"
        "print(catalog.yamnet_file().stat().st_size)"
    )
    with ThreadPoolExecutor(3) as threads:
        sizes = list(threads.map(subprocess.check_output, [[sys.executable, "-c", script]] * 3))
    assert list(map(int, sizes)) == [len(WEIGHTS)] * 3
    assert hub.downloads == 1
    assert catalog.missing_weights("cpu") == []


def test_a_wrong_download_is_not_kept(hub):
    hub.content = WEIGHTS[:-1]
    with pytest.raises(WeightsUnavailable, match=r"SHA-256.*MATCHREEL_MODEL_DIR"):
        catalog.yamnet_file()
    assert catalog.missing_weights("cpu") == ["yamnet.tflite"]
    hub.content = WEIGHTS
    assert catalog.yamnet_file().read_bytes() == WEIGHTS
