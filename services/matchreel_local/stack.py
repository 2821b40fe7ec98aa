"""Starts, watches and stops every part of the service."""

import fcntl
import json
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from matchreel.settings import get_settings
from matchreel_local.process import (
    LOOPBACK,
    Process,
    StartFailed,
    is_listening,
    matchreel_process,
    write_private,
)
from matchreel_local.servers import kept_secret, own_postgres, own_redis
from matchreel_store.database import transaction
from matchreel_store.keys import create_key, find_key
from matchreel_store.objects import objects
from matchreel_store.schema import migrate
from matchreel_store.settings import ServiceSettings
from matchreel_store.workers import has_worker, local_worker_prefix

_LOCK_PATIENCE_S = 8
_LARGEST_KEPT_LOG_BYTES = 50_000_000


@dataclass(frozen=True)
class Stack:
    api_url: str
    flower_url: str
    flower_password: str
    key: str | None
    """None once the first key has been revoked."""
    processes: list[Process]

    def watch(self, report: Callable[[str], None]) -> None:
        """Restarts any part that dies, until interrupted."""
        while True:
            time.sleep(1)
            for process in self.processes:
                if not process.is_running:
                    report(f"{process.name} stopped, and is started again: see {process.log_file}")
                    process.finish()
                    process.start()
                    process.wait_until_ready()


@contextmanager
def running_stack(data_dir: Path, host: str, port: int, flower_port: int) -> Iterator[Stack]:
    """Where the environment names a Postgres, a Redis or a bucket, that one is used."""
    data_dir.mkdir(parents=True, exist_ok=True)
    data_dir.chmod(0o700)
    processes: list[Process] = []
    with ExitStack() as cleanup:
        lock = cleanup.enter_context(_sole_use(data_dir))
        for log_file in data_dir.glob("logs/*.log"):
            if log_file.stat().st_size > _LARGEST_KEPT_LOG_BYTES:
                log_file.replace(log_file.with_suffix(".old"))

        def start(*group: Process) -> None:
            for process in group:
                process.keep_open = [lock]
                process.start()
                cleanup.callback(process.finish)
                processes.append(process)
            # Last in, first out: a group is asked to stop all at once, and before what it depends on.
            for process in group:
                cleanup.callback(process.ask_to_stop)
            for process in group:
                process.wait_until_ready()

        for variable, own_server in (("DATABASE_URL", own_postgres), ("REDIS_URL", own_redis)):
            if not os.environ.get(f"MATCHREEL_{variable}"):
                server, os.environ[f"MATCHREEL_{variable}"] = own_server(data_dir)
                start(server)
        _configure(data_dir)
        cleanup.callback((data_dir / "service.env").unlink, missing_ok=True)
        migrate()
        objects().prepare()
        reached_at = LOOPBACK if host == "0.0.0.0" else host
        api_url = f"http://{reached_at}:{port}"
        key = _first_key(data_dir / "client.json", api_url)

        shared: dict[str, Any] = {"logs": data_dir / "logs", "env": dict(os.environ)}
        start(
            matchreel_process(
                "api",
                *("api", f"--host={host}", f"--port={port}", "--processes=2"),
                is_ready=lambda: is_listening(port, reached_at),
                **shared,
            ),
            *_workers(data_dir / "logs"),
            matchreel_process(
                "flower",
                "flower",
                f"--port={flower_port}",
                is_ready=lambda: is_listening(flower_port),
                **shared,
            ),
        )
        flower_url = f"http://{LOOPBACK}:{flower_port}"
        yield Stack(api_url, flower_url, os.environ["MATCHREEL_FLOWER_PASSWORD"], key, processes)


def _worker(queue: str, concurrency: int, logs: Path, env: dict[str, str]) -> Process:
    def has_reported() -> bool:
        return has_worker(f"{local_worker_prefix(queue)}{process.pid}")

    arguments = ("worker", f"--queue={queue}", f"--concurrency={concurrency}")
    process = matchreel_process(f"{queue}-worker", *arguments, logs=logs, env=env, is_ready=has_reported)
    return process


def _workers(logs: Path) -> list[Process]:
    """Transcription is most of a job, so the gpu queue gets most of the cores.

    Of four cpu slots one tenant's renders may take two, which leaves one for others' and one for jobs.
    """
    cores = get_settings().threads
    shares = {"cpu": (4, max(1, cores // 4)), "gpu": (1, cores - cores // 4), "live": (3, 1)}
    return [
        _worker(queue, concurrency, logs, os.environ | {"MATCHREEL_THREADS": str(threads)})
        for queue, (concurrency, threads) in shares.items()
    ]


def _configure(data_dir: Path) -> None:
    """Sets this process's environment, and leaves it where `keys`, `tenants` and `doctor` look."""
    defaults = {
        "MATCHREEL_OBJECTS_DIR": str(data_dir / "objects"),
        "MATCHREEL_SCRATCH_DIR": str(data_dir / "scratch"),
        "MATCHREEL_FLOWER_PASSWORD": kept_secret(data_dir / "flower-password"),
        "MATCHREEL_METRICS_TOKEN": kept_secret(data_dir / "metrics-token"),
        "MATCHREEL_STOP_GRACE_S": "0",  # No other worker is waiting, and steps go on at the next start.
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    os.environ |= {name: value for name, value in defaults.items() if not os.environ.get(name)}
    names = (f"MATCHREEL_{name.upper()}" for name in ServiceSettings.model_fields)
    lines = (
        f"{name}={json.dumps(os.environ[name], ensure_ascii=False)}\n" for name in names if name in os.environ
    )
    write_private(data_dir / "service.env", "".join(lines))


def _first_key(client_file: Path, api_url: str) -> str | None:
    """Kept for `matchreel submit`, as any client keeps its key. The database holds only its hash."""
    if client_file.exists():
        key = json.loads(client_file.read_bytes())["key"]
    else:
        with transaction() as session:
            key = create_key(session, "default", "first key")
    write_private(client_file, json.dumps({"url": api_url, "key": key}))
    return key if find_key(key) else None


@contextmanager
def _sole_use(data_dir: Path) -> Iterator[int]:
    """After a kill, the watchdogs hold the lock for the moments until the old children are gone."""
    deadline = time.monotonic() + _LOCK_PATIENCE_S
    with (data_dir / "lock").open("w") as lock:
        while True:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError as error:
                if time.monotonic() > deadline:
                    raise StartFailed(f"another `matchreel serve` is using {data_dir}") from error
                time.sleep(0.2)
        yield lock.fileno()
