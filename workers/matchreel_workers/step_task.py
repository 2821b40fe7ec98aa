"""Makes a function into a Celery task that is leased, bounded in time, retried and recorded once."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from celery import Task, shared_task
from structlog.contextvars import bound_contextvars

from matchreel.core.progress import OnProgress
from matchreel.errors import NO_ROOM, DiskFull, MatchreelError, StageFailed, UnusablePath
from matchreel_store import leases
from matchreel_store.broker import ADVANCE
from matchreel_store.dispatch import dispatch
from matchreel_store.errors import DatabaseUnavailable, Failure, StorageFull, StorageUnavailable
from matchreel_store.logs import log, redact
from matchreel_store.objects import objects
from matchreel_store.tables.steps import Step
from matchreel_workers.cleanup import scratch_folder
from matchreel_workers.heartbeat import Heartbeat, Stopped

_PATIENCE_WITH_POSTGRES_S = 120


@dataclass(frozen=True)
class Work:
    step: Step
    progress: OnProgress
    """Call it every few seconds with 0 to 1. It raises when the work should stop."""
    scratch: Path


Handler = Callable[[Work], leases.Record | None]


class StepFailed(Exception):
    """Shows in Flower. Postgres has the record, and decides on a retry."""


def step_task(name: str, timeout_s: float | None = None) -> Callable[[Handler], Any]:
    """The handler may run more than once. The Record that it returns commits once, with the step's end."""

    limit = {"time_limit": timeout_s + 60} if timeout_s else {}

    def register(handler: Handler) -> Any:
        @shared_task(name=f"matchreel.{name}", bind=True, throws=(StepFailed,), **limit)
        def task(self: Task, subject: str, chunk: int | None, step: int) -> str:
            held = _patiently(lambda: leases.claim(step, self.request.hostname))
            if held is None:
                return "skipped: not waiting to run"
            with bound_contextvars(job_id=held.job_id, stage=held.stage, chunk=chunk, attempt=held.attempts):
                return _run(handler, held, timeout_s)

        return task

    return register


@shared_task(name=ADVANCE)
def advance(subject: str, tenant: str) -> None:
    """Follows each phase. Sends the job's next one or, after its last, the tenant's next job."""
    dispatch(tenant)


def _run(handler: Handler, step: Step, timeout_s: float | None) -> str:
    log.info("step started")
    with Heartbeat(step, timeout_s) as heartbeat:
        try:
            with scratch_folder() as scratch:
                record = handler(Work(step, heartbeat.progress, scratch))
            outcome = "done" if _patiently(lambda: leases.complete(step, record)) else "stopped"
        except Stopped:
            outcome = "stopped"
        except DatabaseUnavailable:
            _patiently(lambda: leases.hand_back(step))
            outcome = "handed back"
        except Exception as error:
            failure = _describe(error, step)
            log.error("step failed", code=failure.code, exc_info=True)
            _patiently(lambda: leases.fail(step, failure))
            raise StepFailed(f"{failure.code}: {failure.message}") from None
    log.info(f"step {outcome}")
    return outcome


def _describe(error: Exception, step: Step) -> Failure:
    told = _for_the_tenant(error, step.stage)
    return Failure(
        code=told.code, stage=step.stage, message=redact(str(told))[:2000], retryable=told.retryable
    )


def _for_the_tenant(error: Exception, stage: str) -> MatchreelError:
    """A fault of the worker is retryable, blames no input, and leaves the worker's paths to its log."""
    try:
        # To ffmpeg, storage that is down looks much like a damaged file.
        objects().check()
    except StorageUnavailable as outage:
        return outage
    if isinstance(error, StorageFull):
        return error
    if isinstance(error, DiskFull) or (isinstance(error, OSError) and error.errno in NO_ROOM):
        return DiskFull(f"a worker's disk was full during the {stage} stage: its log says which")
    if isinstance(error, UnusablePath) or not isinstance(error, MatchreelError):
        return StageFailed(f"the {stage} stage failed with {type(error).__name__}: see the worker's log")
    return error


def _patiently[T](write: Callable[[], T]) -> T:
    """Waits out a restart of Postgres, so that finished work is not thrown away."""
    deadline = time.monotonic() + _PATIENCE_WITH_POSTGRES_S
    while True:
        try:
            return write()
        except DatabaseUnavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
