"""One installation of the service, run through its own commands, with a database and bucket of its own."""

import os
import secrets
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from sqlalchemy import NullPool, Row, create_engine, make_url, text
from sqlalchemy.orm import Session

from benchmarks.service.caller import Caller
from benchmarks.service.servers import Servers
from benchmarks.service.small_disk import SmallDisk
from matchreel_local.process import LOOPBACK, Process, free_port, is_listening, matchreel_process
from matchreel_store.keys import create_key, find_tenant
from matchreel_store.tables.tenants import Scope


class Deployment:
    def __init__(self, servers: Servers, disk: SmallDisk | None = None, **settings: object) -> None:
        """`settings` are ServiceSettings' fields. An empty `s3_bucket` puts a folder in the place of S3.

        With a `disk`, scratch space lies on it.
        """
        number = next(servers.numbers)
        self.servers, self.bucket = servers, f"matchreel-{number}"
        self.folder = servers.folder / self.bucket
        self.processes: list[Process] = []
        self.disk, self._launcher = disk, disk.launcher if disk else []
        self.scratch = (disk.from_outside if disk else self.folder) / "scratch"
        admin_url = make_url(servers.database_url).set(drivername="postgresql+psycopg")
        with create_engine(admin_url, isolation_level="AUTOCOMMIT", poolclass=NullPool).connect() as admin:
            admin.execute(text(f"CREATE DATABASE service_{number}"))
        database_url = admin_url.set(database=f"service_{number}")
        self.engine = create_engine(
            database_url, pool_pre_ping=True, connect_args={"prepare_threshold": None}
        )
        defaults = {
            "database_url": database_url.render_as_string(hide_password=False),
            "redis_url": f"{servers.redis_url.removesuffix('/0')}/{number}",
            "s3_bucket": self.bucket,
            "s3_endpoint": servers.s3.endpoint,
            "objects_dir": self.folder / "objects",
            "scratch_dir": (disk.folder if disk else self.folder) / "scratch",
            "data_dir": self.folder,
            "flower_password": secrets.token_hex(8),
            "metrics_token": secrets.token_hex(8),
            "webhook_networks": f"{LOOPBACK}/32",
            "stop_grace_s": 0,
            "threads": 1,
        }
        self.settings = {
            f"MATCHREEL_{name.upper()}": str(value) for name, value in (defaults | settings).items()
        }
        self.settings |= servers.s3.credentials | {"NO_PROXY": LOOPBACK, "no_proxy": LOOPBACK}
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.run("migrate")

    @property
    def env(self) -> dict[str, str]:
        return os.environ | self.settings

    def run(self, *arguments: object, check: bool = True, **env: str) -> subprocess.CompletedProcess[str]:
        command = [*self._launcher, sys.executable, "-m", "matchreel_cli", *map(str, arguments)]
        done = subprocess.run(command, env=self.env | env, capture_output=True, text=True, timeout=900)
        if check and done.returncode:
            raise RuntimeError(f"matchreel {arguments[0]} failed:\n{done.stderr}")
        return done

    def start(self, *arguments: str, env: dict[str, str] | None = None, **fields: Any) -> Process:
        name = f"{arguments[0]}-{len(self.processes)}"
        logs = self.folder / "logs"
        process = matchreel_process(name, *arguments, logs=logs, env=self.env | (env or {}), **fields)
        process.arguments = [*self._launcher, *process.arguments]
        process.start()
        self.processes.append(process)
        return process

    def start_api(self, processes: int = 1) -> Process:
        arguments = ("api", f"--port={self.port}", f"--processes={processes}")
        # A graceful stop would wait for the callers' idle connections.
        return self.start(*arguments, is_ready=lambda: is_listening(self.port), stop_signal=signal.SIGQUIT)

    def start_worker(self, queue: str, concurrency: int = 1, **env: str) -> Process:
        def has_reported() -> bool:
            return bool(self.sql("SELECT 1 FROM workers WHERE name LIKE :name", name=f"%-{process.pid}"))

        arguments = ("worker", f"--queue={queue}", f"--concurrency={concurrency}")
        process = self.start(*arguments, env=env, is_ready=has_reported)
        return process

    def start_bare_route(self) -> int:
        """The port of the yardstick that routes are timed against."""
        port = free_port()
        command = [sys.executable, "-m", "benchmarks.service.bare_route", str(port)]
        log_file, is_ready = self.folder / "logs" / "bare.log", lambda: is_listening(port)
        process = Process("bare", command, log_file, is_ready, signal.SIGQUIT, {"env": self.env})
        process.start()
        self.processes.append(process)
        process.wait_until_ready()
        return port

    def new_tenant(self) -> Caller:
        name = f"tenant-{secrets.token_hex(4)}"
        with Session(self.engine) as session, session.begin():
            key = create_key(session, name)
            return Caller(self.url, key, name, find_tenant(session, name).id)

    def new_key(self, tenant: Caller, *scopes: Scope) -> Caller:
        with Session(self.engine) as session, session.begin():
            return Caller(
                self.url, create_key(session, tenant.name, "", scopes), tenant.name, tenant.tenant_id
            )

    def sql(self, statement: str, **parameters: Any) -> Sequence[Row[Any]]:
        with self.engine.begin() as connection:
            result = connection.execute(text(statement), parameters)
            return result.all() if result.returns_rows else []

    def object_keys(self, prefix: str) -> list[str]:
        pages = self.servers.s3.client.get_paginator("list_objects_v2").paginate(
            Bucket=self.bucket, Prefix=prefix
        )
        return [key for key in pages.search("Contents[].Key") if key and not key.endswith("/")]

    def logs(self) -> str:
        return "".join(path.read_text(errors="replace") for path in sorted(self.folder.glob("logs/*.log")))

    def stop(self) -> None:
        for process in self.processes:
            process.ask_to_stop()
        for process in self.processes:
            process.finish()
        self.engine.dispose()


@contextmanager
def deployed(
    servers: Servers,
    *,
    cpu: int = 0,
    gpu: int = 0,
    live: int = 0,
    disk: SmallDisk | None = None,
    **settings: object,
) -> Iterator[Deployment]:
    """The API, and a worker with so many processes for each queue that is given any."""
    deployment = Deployment(servers, disk, **settings)
    try:
        deployment.start_api()
        for queue, concurrency in (("cpu", cpu), ("gpu", gpu), ("live", live)):
            if concurrency:
                deployment.start_worker(queue, concurrency)
        for process in deployment.processes:
            process.wait_until_ready()
        yield deployment
    finally:
        deployment.stop()
