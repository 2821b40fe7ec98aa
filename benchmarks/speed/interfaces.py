"""Seconds for each feature through the command line, Python and the API, on a short and a longer match.

The match is the synthetic sample (360p, 10 frames a second), with its captions, so Whisper does not run.
Each command pays for its own start; Python and the service have done one job already. Uploads and downloads
are included, and no stage or cut is cached.
"""

import os
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

import matchreel
from benchmarks.service.caller import Caller, eventually, storage
from benchmarks.service.deployment import Deployment, deployed
from benchmarks.service.servers import running_servers
from benchmarks.speed.measure import MATCHREEL, measure
from benchmarks.speed.staged_match import SCORER, StagedMatch
from matchreel.render.options import ClipOptions, ReelOptions
from matchreel.sample import make_sample
from matchreel.settings import get_settings
from matchreel_cli.client import Client
from matchreel_local.process import LOOPBACK

FEATURES = {
    "job": "A job with line-ups and a feed",
    "chat": "Chat alone",
    "url": "A recording by URL",
    "clips": "Clips of the goals",
    "branded": "A branded vertical reel",
    "roundup": "A round-up of two",
    "player": "A player's reel",
    "outputs": "One call: job, goals and reel",
    "search": "Search",
    "usage": "Usage",
}
"""In an order in which each finds what it needs. Each interface has a method for those that it offers."""
# The first row times every signal. The other jobs are there for what comes before and after.
_FEW_SIGNALS = {"sport": "football", "signals": ["loudness", "commentary"]}
_BRANDED = {"shape": "9:16", "captions": "burn", "title": "The goals"}
_REEL_SHARE = 0.1


class _Interface:
    def __init__(self, match: StagedMatch, address: str, service: Deployment, tenant: Caller) -> None:
        self.match, self.address, self.service, self.tenant = match, address, service, tenant
        self.out = Path(tempfile.mkdtemp(dir=match.recording.parent))
        self.seconds = _REEL_SHARE * match.duration_s


class _CommandLine(_Interface):
    def job(self) -> None:
        facts = ("--players", self.match.players, "--feed", self.match.feed)
        self._run("detect", self.match.recording, *self._heard, *facts, "--out", self.out)

    def chat(self) -> None:
        self._run("detect", self.match.chat, "--out", self.out)

    def url(self) -> None:
        self._run("detect", self.address, *self._few_signals, "--out", self.out)

    def clips(self) -> None:
        self._run("reel", self.out / "match", "--clips", "--event", "goal")

    def branded(self) -> None:
        look = ("--shape", "9:16", "--subtitles", "burn", "--title", _BRANDED["title"])
        self._reel(*look, "--brand", self.match.brand)

    def roundup(self) -> None:
        self._reel(self.out / "match-2")

    def player(self) -> None:
        self._reel("--player", SCORER)

    def outputs(self) -> None:
        wanted = ("--clips", "--reel", self.seconds, "--event", "goal", "--out", self.out / "sent")
        self._served("submit", self.match.recording, *self._few_signals, *wanted)

    def search(self) -> None:
        self._served("search", SCORER)

    def usage(self) -> None:
        self._served("usage")

    @property
    def _heard(self) -> tuple[object, ...]:
        return "--sport", "football", "--captions", self.match.captions

    @property
    def _few_signals(self) -> tuple[object, ...]:
        return *self._heard, "--signals", ",".join(_FEW_SIGNALS["signals"])

    def _reel(self, *arguments: object) -> None:
        self._run("reel", self.out / "match", *arguments, "--seconds", self.seconds)

    def _served(self, *arguments: object) -> None:
        self._run(*arguments, "--url", self.service.url, "--key", self.tenant.key)

    def _run(self, *arguments: object) -> None:
        measure(*MATCHREEL, *arguments)


class _Python(_Interface):
    def job(self) -> None:
        facts = {"players": self.match.players, "feed": self.match.feed}
        self._first = self._detect(
            self.match.recording, sport="football", captions=self.match.captions, **facts
        )

    def chat(self) -> None:
        self._detect(self.match.chat)

    def url(self) -> None:
        recording = matchreel.download(self.address, self.out)
        self._second = self._detect(recording, captions=self.match.captions, **_FEW_SIGNALS)

    def clips(self) -> None:
        matchreel.make_clips(*self._first, self.out / "clips", ClipOptions(events=("goal",)))

    def branded(self) -> None:
        matchreel.make_reel(*self._first, *self._reel(**_BRANDED), brand=self.match.brand)

    def roundup(self) -> None:
        matchreel.make_roundup([self._first, self._second], *self._reel())

    def player(self) -> None:
        matchreel.make_reel(*self._first, *self._reel(players=[SCORER]))

    def search(self) -> None:
        assert Client(self.service.url, self.tenant.key).search(SCORER)

    def usage(self) -> None:
        Client(self.service.url, self.tenant.key).usage()

    def _detect(self, path: Path, **given: Any) -> tuple[Any, Path]:
        os.environ["MATCHREEL_CACHE_DIR"] = tempfile.mkdtemp(dir=self.out)
        return matchreel.detect(path, **given), path

    def _reel(self, **options: Any) -> tuple[Path, ReelOptions]:
        return self.out / "reel.mp4", ReelOptions(seconds=self.seconds, **options)


class _Api(_Interface):
    def job(self) -> None:
        facts = {"players": self.match.players.read_text(), "feed": self.match.feed.read_text()}
        self._first = self._job(upload_id=self._upload(), options={"sport": "football"}, **facts)

    def chat(self) -> None:
        self.tenant.result(self.tenant.submit(self.match.chat, options={}))

    def url(self) -> None:
        self._second = self._job(source=self.address, options=_FEW_SIGNALS)

    def clips(self) -> None:
        self._render(f"/jobs/{self._first}/clips", events=["goal"])

    def branded(self) -> None:
        logo_id = self.tenant.upload(self.match.brand.with_name("logo.png"))
        brand_id = self.tenant.ok("POST", "/brands", name="Red", logo_id=logo_id)["id"]
        self._render(f"/jobs/{self._first}/reels", seconds=self.seconds, brand_id=brand_id, **_BRANDED)

    def roundup(self) -> None:
        matches = [{"job_id": job_id} for job_id in (self._first, self._second)]
        self._render("/roundups", seconds=self.seconds, matches=matches)

    def player(self) -> None:
        self._render(f"/jobs/{self._first}/reels", seconds=self.seconds, players=[SCORER])

    def outputs(self) -> None:
        wanted = [
            it | {"events": ["goal"]} for it in ({"kind": "reel", "seconds": self.seconds}, {"kind": "clips"})
        ]
        job_id = self._job(upload_id=self._upload(), options=_FEW_SIGNALS, outputs=wanted)
        for output in self.tenant.job(job_id)["outputs"]:
            self._download(output["render_id"])

    def search(self) -> None:
        assert self.tenant.ok("GET", f"/search?q={SCORER}")["data"]

    def usage(self) -> None:
        self.tenant.ok("GET", "/usage")

    def _upload(self) -> str:
        return self.tenant.upload(self.match.recording)

    def _job(self, **fields: Any) -> str:
        job_id = self.tenant.ok(
            "POST", "/jobs", captions_id=self.tenant.upload(self.match.captions), **fields
        )["id"]
        self.tenant.result(job_id)
        return job_id

    def _render(self, path: str, **options: Any) -> None:
        self._download(self.tenant.ok("POST", path, **options)["id"])

    def _download(self, render_id: str) -> None:
        get = partial(self.tenant.ok, "GET", f"/renders/{render_id}")
        eventually(lambda: get()["finished_at"], timeout_s=900)
        if (render := get())["error"]:
            raise RuntimeError(render["error"])
        for file in render["files"]:
            storage.get(file["url"]).raise_for_status()


_INTERFACES: dict[str, type[_Interface]] = {"command": _CommandLine, "Python": _Python, "API": _Api}


@contextmanager
def _web_site(folder: Path) -> Iterator[str]:
    class Handler(SimpleHTTPRequestHandler):
        def handle(self) -> None:
            with suppress(ConnectionError):  # A download's first request only looks at the file.
                super().handle()

        def log_message(self, *_: Any, **__: Any) -> None:
            """Kept quiet."""

    with ThreadingHTTPServer((LOOPBACK, 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


def _timed(work: Callable[[], None] | None) -> str:
    if work is None:
        return ""
    started = time.perf_counter()
    work()
    seconds = time.perf_counter() - started
    return f"{seconds:.{1 if seconds >= 1 else 2}f}"


@click.command(help=__doc__)
@click.option("--repeats", multiple=True, default=[1, 3], show_default=True, help="Of the sample's 150 s.")
def main(repeats: tuple[int, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, threads = Path(scratch), get_settings().threads
        os.environ.update(
            MATCHREEL_CUT_CACHE_GB="0", MATCHREEL_DATA_DIR=scratch, NO_PROXY=LOOPBACK, no_proxy=LOOPBACK
        )
        make_sample(folder / "sample.mp4")
        with (
            _web_site(folder) as site,
            running_servers(folder) as servers,
            deployed(servers, cpu=2, gpu=1, threads=threads) as service,
        ):

            def ways(name: str, count: int) -> list[_Interface]:
                match = StagedMatch.write(folder / "sample.mp4", folder / name, count)
                given = match, f"{site}/{name}/{match.recording.name}", service, service.new_tenant()
                return [interface(*given) for interface in _INTERFACES.values()]

            for warming in ways("warming", 1):
                if isinstance(warming, _Python | _Api):
                    warming.job()
            columns = [way for place, count in enumerate(repeats) for way in ways(f"size-{place}", count)]
            names = zip(columns, [*_INTERFACES] * len(repeats), strict=True)
            click.echo(f"| | {' | '.join(f'{it.match.duration_s} s: {name}' for it, name in names)} |")
            click.echo("| --- " * (len(columns) + 1) + "|")
            for feature, title in FEATURES.items():
                click.echo(
                    f"| {title} | {' | '.join(_timed(getattr(it, feature, None)) for it in columns)} |"
                )


if __name__ == "__main__":
    main()
