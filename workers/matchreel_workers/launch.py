"""Starts a worker, or Flower, in this process."""

import os

from billiard import semaphore_tracker
from celery import signals

from matchreel.errors import InvalidInput
from matchreel.pipeline.processes import child_settings
from matchreel.settings import get_settings
from matchreel_store.logs import log_as_json
from matchreel_store.objects import objects
from matchreel_store.settings import service_settings
from matchreel_store.workers import local_worker_prefix
from matchreel_workers.app import app
from matchreel_workers.maintenance import Maintenance


def run_worker(queue: str, concurrency: int | None) -> None:
    """One queue to a worker, so that TensorFlow and torch never meet in a process."""
    log_as_json()
    service_settings().required("database_url")
    objects()
    cores = get_settings().threads
    concurrency = concurrency or {"gpu": 1, "live": max(3, cores)}.get(queue, max(2, cores // 2))
    os.environ.setdefault("MATCHREEL_THREADS", str(max(1, cores // concurrency)))
    os.environ.update(child_settings(queue) | dict(os.environ))

    # billiard never restarts this helper, and the worker dies at its next spawn if the helper was killed.
    # Without one, a killed worker leaves only a few empty semaphores behind.
    semaphore_tracker._semaphore_tracker._fd = os.open(os.devnull, os.O_WRONLY)

    name = f"{local_worker_prefix(queue)}{os.getpid()}"
    maintenance = Maintenance(name, queue, concurrency)
    signals.worker_ready.connect(maintenance.join_service)
    signals.worker_shutting_down.connect(maintenance.begin_stop)
    maintenance.start()
    worker = ["worker", f"--queues={queue}", f"--concurrency={concurrency}", f"--hostname={name}"]
    try:
        app.start(["--quiet", *worker, "--without-gossip", "--without-mingle"])
    finally:
        maintenance.leave_service()


def run_flower(host: str, port: int) -> None:
    log_as_json()
    password = service_settings().required("flower_password")
    if "," in password:
        raise InvalidInput("MATCHREEL_FLOWER_PASSWORD cannot hold a comma")
    os.environ["FLOWER_BASIC_AUTH"] = f"admin:{password}"  # Not an argument, which other users could read.
    app.start(["flower", f"--address={host}", f"--port={port}", "--read-only", "--purge-offline-workers=600"])
