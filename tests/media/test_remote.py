"""Reading from a store, against servers on the loopback address."""

import socket
import ssl
import subprocess
import threading
from contextlib import ExitStack, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
import trustme

from matchreel.errors import StageFailed, UnreadableMedia
from matchreel.media import remote
from matchreel.media.audio import read_audio
from matchreel.media.probe import probe
from matchreel.media.source import Source


class Store(BaseHTTPRequestHandler):
    """Also a proxy, which answers plain requests itself and tunnels the rest to `server.behind`."""

    def do_GET(self):
        store, start = self.server, int(self.headers["Range"][6:-1])
        store.starts.append(start)
        if status := store.refuse(self.path, start):
            self.send_error(status)
            return
        self.send_response(206)
        self.send_header("Content-Length", str(len(store.content) - start))
        self.end_headers()
        with suppress(OSError):
            self.wfile.write(store.content[start:][: store.drop_after])

    def do_CONNECT(self):
        self.server.starts.append("tunnel")
        with socket.create_connection(self.server.behind) as onward:
            self.send_response(200)
            self.end_headers()
            threading.Thread(target=copy, args=(self.connection, onward), daemon=True).start()
            copy(onward, self.connection)

    def log_message(self, *_):
        pass


def copy(source, target):
    with suppress(OSError):
        while block := source.recv(65536):
            target.sendall(block)


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Its index is at its end, so reading it takes seeks."""
    path = tmp_path_factory.mktemp("remote") / "match.mov"
    noise = ["-f", "lavfi", "-i", "anoisesrc=d=10:r=16000:seed=1", "-c:a", "pcm_s16le"]
    subprocess.run(["ffmpeg", "-v", "error", *noise, path], check=True)
    return path


@pytest.fixture
def serve(recording, monkeypatch):
    for name in ("http_proxy", "https_proxy", "no_proxy", "aws_ca_bundle", "requests_ca_bundle"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setattr(remote, "_RETRY_WAITS_S", (0, 0))

    def start(certificate=None, content=None, drop_after=None, refuse=lambda path, start: None):
        store = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Store))
        store.content = recording.read_bytes() if content is None else content
        store.drop_after, store.refuse, store.starts = drop_after, refuse, []
        store.url = f"http{'s' if certificate else ''}://127.0.0.1:{store.server_port}"
        store.source = Source(f"{store.url}/match.mov?Signature=secret", "match.mov")
        if certificate:
            certificate.configure_cert(context := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
            store.socket = context.wrap_socket(store.socket, server_side=True)
        threading.Thread(target=store.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(store.shutdown)
        return store

    with ExitStack() as stack:
        yield start


@pytest.fixture
def authority(tmp_path, monkeypatch, serve):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("AWS_CA_BUNDLE", str(tmp_path / "ca.pem"))
    return authority


def test_a_dropped_connection_resumes_where_it_broke(serve, recording):
    store = serve(drop_after=50_000)
    assert np.array_equal(read_audio(store.source), read_audio(Source.from_path(recording)))
    store.starts.clear()
    assert store.source.read(120_000) == recording.read_bytes()[:120_000]
    assert store.starts == [0, 50_000, 100_000]


@pytest.mark.parametrize(("status", "cause"), [(503, "stopped answering"), (403, "refused.*403")])
def test_a_store_that_fails_part_way_is_not_taken_for_the_end_of_the_file(serve, status, cause):
    store = serve(drop_after=100_000, refuse=lambda _, start: 150_000 < start < 300_000 and status)
    with pytest.raises(StageFailed, match=cause) as failure:
        read_audio(store.source)
    assert "secret" not in str(failure.value)


def test_each_request_has_a_fresh_url(serve):
    store = serve(drop_after=100_000, refuse=lambda path, _: "fresh" not in path and 403)
    assert len(read_audio(Source(store.source.location, "m.mov", lambda: f"{store.url}/fresh"))) == 160_000


def test_only_a_trusted_certificate_for_that_host_is_taken(serve, authority):
    assert probe(serve(authority.issue_cert("127.0.0.1")).source).claimed_duration_s == 10
    for certificate in (trustme.CA().issue_cert("127.0.0.1"), authority.issue_cert("other.example")):
        with pytest.raises(StageFailed, match=r"certificate.*AWS_CA_BUNDLE"):
            probe(serve(certificate).source)


def test_each_scheme_goes_through_its_own_proxy(serve, authority, monkeypatch):
    plain, secure, proxy = serve(), serve(authority.issue_cert("127.0.0.1")), serve()
    proxy.behind = secure.server_address
    monkeypatch.setenv("http_proxy", proxy.url)
    assert probe(secure.source).audio and not proxy.starts
    assert probe(plain.source).audio and proxy.starts and not plain.starts
    monkeypatch.setenv("HTTPS_PROXY", proxy.url)
    assert probe(secure.source).audio and "tunnel" in proxy.starts


def test_a_stored_file_that_is_no_media_is_still_the_inputs_fault(serve):
    with pytest.raises(UnreadableMedia, match=r"^cannot read match.mov: it is empty, damaged"):
        probe(serve(content=b"final score 2-1\n" * 50).source)
