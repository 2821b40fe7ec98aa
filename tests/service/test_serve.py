"""`matchreel serve`, with no settings but leave to reach a stream on loopback."""

import os
import re
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import psycopg
import pytest
import redis

from benchmarks.service.caller import Caller, eventually, storage
from matchreel_local.process import free_port
from tests.live.staging import write_hls
from tests.media.web_server import web_server

MATCHREEL = [sys.executable, "-m", "matchreel_cli"]


@contextmanager
def serving():
    """The process and what it printed. Whatever it started must be gone soon after the block."""
    ports = [f"--port={free_port()}", f"--flower-port={free_port()}"]
    with subprocess.Popen([*MATCHREEL, "serve", *ports], stdout=subprocess.PIPE, text=True) as process:
        try:
            banner = ""
            while "Ready" not in banner:
                banner += (line := process.stdout.readline())
                assert line, "it ended before it was ready"
            children = psutil.Process(process.pid).children(recursive=True)
            yield process, banner
        finally:
            process.kill()
    eventually(lambda: not [child for child in children if is_alive(child)])


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def run(*arguments):
    return subprocess.run([*MATCHREEL, *arguments], capture_output=True, text=True, check=True).stdout


def test_it_runs_jobs_and_streams_survives_a_kill_and_stops_cleanly(crowd, tmp_path, monkeypatch):
    (home := tmp_path / "closed home").mkdir(mode=0o700)
    monkeypatch.setenv("MATCHREEL_DATA_DIR", str(data_dir := home / "matchreel"))
    monkeypatch.setenv("MATCHREEL_WEBHOOK_NETWORKS", "127.0.0.1/32")
    write_hls(crowd, tmp_path, "live", "-t", "20", "-c:a", "aac", "-hls_time", "10")

    with serving() as (process, banner):
        key = re.search(r"mr_\S+", banner)[0]
        assert "2 highlights" in run("submit", crowd, "--wait", "--signals=loudness")

        flower, password = re.search(r"Flower: +(\S+) .*password (\w+)", banner).groups()
        assert storage.get(f"{flower}/api/tasks").status_code == 401

        def tasks():
            return storage.get(f"{flower}/api/tasks", auth=("admin", password)).json().values()

        names = {f"matchreel.{name}" for name in ("prepare", "loudness", "fuse", "advance")}
        eventually(lambda: names <= {task["name"] for task in tasks()})
        assert all("job_" in task["kwargs"] for task in tasks() if task["name"])

        ports = dict(re.findall(r'(DATABASE|REDIS)_URL=".*:(\d+)/', (data_dir / "service.env").read_text()))
        with pytest.raises(psycopg.OperationalError, match="password"):
            psycopg.connect(host="127.0.0.1", port=ports["DATABASE"], user="matchreel", dbname="postgres")
        with pytest.raises(redis.AuthenticationError):
            redis.Redis("127.0.0.1", int(ports["REDIS"])).ping()
        assert data_dir.stat().st_mode & 0o077 == 0
        children = psutil.Process(process.pid).children(recursive=True)
        sockets = [socket for child in children if is_alive(child) for socket in child.net_connections()]
        assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}

    with serving() as (process, banner):
        assert key in banner
        caller = Caller(re.search(r"API: +(\S+)", banner)[1], run("keys", "create").strip())
        (job,) = caller.ok("GET", "/jobs")["data"]
        assert len(caller.result(job["id"])["highlights"]) == 2
        with web_server(tmp_path) as site:
            options = {"signals": ["loudness"]}
            stream = caller.ok("POST", "/streams", source=f"{site.url}/live.m3u8", options=options)
            assert caller.result(stream["job_id"])["duration_s"] == pytest.approx(20, abs=0.5)
        caller.close()
        os.kill(process.pid, signal.SIGINT)
        assert process.wait(120) == 0
    assert "database system is shut down" in (data_dir / "logs" / "postgres.log").read_text().splitlines()[-1]
