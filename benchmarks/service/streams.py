"""A live stream that runs through the whole of a chaos run, and what it must leave behind."""

import subprocess
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from benchmarks.service.caller import CHEAP, eventually, listening_receiver
from benchmarks.service.deployment import Deployment
from benchmarks.service.recordings import write_crowd
from benchmarks.service.verdict import Outcome
from matchreel_local.process import LOOPBACK

_ROUND_S, _ROAR_S = 80, 40
_EVENTS = [f"highlight.{kind}" for kind in ("found", "updated", "final", "retracted")]


class _Files(SimpleHTTPRequestHandler):
    def log_message(self, *_: Any, **__: Any) -> None:
        """Kept quiet."""


@contextmanager
def broadcasting(source: Path, folder: Path, *options: str) -> Iterator[str]:
    """The address of a playlist to which ffmpeg adds 2 s segments, at real speed. It keeps them all."""
    folder.mkdir()
    hls = ["-f", "hls", "-hls_time", "2", "-hls_list_size", "0", "-hls_flags", "temp_file", "live.m3u8"]
    sending = [
        "ffmpeg",
        "-v",
        "error",
        "-nostdin",
        "-re",
        "-stream_loop",
        "-1",
        "-i",
        str(source),
        *options,
        *hls,
    ]
    with (
        ThreadingHTTPServer((LOOPBACK, 0), partial(_Files, directory=str(folder))) as server,
        subprocess.Popen(sending, cwd=folder) as encoder,
    ):
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            eventually((folder / "live.m3u8").exists)
            yield f"http://{LOOPBACK}:{server.server_port}/live.m3u8"
        finally:
            encoder.kill()
            server.shutdown()


@contextmanager
def followed_stream(service: Deployment, folder: Path) -> Iterator[Callable[[], Outcome]]:
    """Call what it gives to end the stream and judge it."""
    crowd = write_crowd(folder / "stream.wav", _ROUND_S, [_ROAR_S])
    with broadcasting(crowd, folder / "stream", "-c:a", "aac") as address, listening_receiver() as receiver:
        service.start_worker("live").wait_until_ready()
        tenant = service.new_tenant()
        receiver.secret = tenant.ok("POST", "/webhooks", url=receiver.url, events=_EVENTS)["secret"]
        stream = tenant.ok("POST", "/streams", source=address, options=CHEAP)
        path = f"/streams/{stream['id']}"

        def judge() -> Outcome:
            sent_s = 2 * len(list(folder.glob("stream/*.ts")))
            with suppress(TimeoutError):
                eventually(lambda: tenant.ok("GET", path)["received_until_s"] >= sent_s - 1)
            tenant.ok("POST", f"{path}/stop")
            tenant.wait(stream["job_id"])
            ended, changes = tenant.ok("GET", path), tenant.ok("GET", f"{path}/changes?limit=1000")["data"]
            with suppress(TimeoutError):
                eventually(lambda: len(receiver.verified) >= len(changes))
            told = Counter(
                (it["type"], round((it["highlight"]["peak_s"] - _ROAR_S) / _ROUND_S)) for it in changes
            )
            roars = range(int((ended["heard_until_s"] - _ROAR_S - 10) // _ROUND_S) + 1)
            once = [(kind, roar) for kind in ("highlight.found", "highlight.final") for roar in roars]
            return Outcome(
                defects={
                    "streams that did not end well": int(ended["state"] != "ended"),
                    "gaps in the stream": sum("was lost" in notice for notice in ended["notices"]),
                    "roars not found and settled exactly once": sum(told[it] != 1 for it in once),
                    "changes without exactly one webhook": abs(len(receiver.verified) - len(changes)),
                },
                facts={
                    "seconds of stream": round(ended["heard_until_s"]),
                    "times that the stream was taken up": tenant.steps(stream["job_id"])[0]["attempts"] - 1,
                },
            )

        yield judge
