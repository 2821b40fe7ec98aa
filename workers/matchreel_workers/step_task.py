"""Makes a function into a Celery task that is leased, bounded in time, retried and recorded once."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from celery import Task, shared_task
from structlog.contextvars import bound_contextvars

from matchreel.core.progress import OnProgress
from matchreel.errors import MatchreelError, StageFailed
from matchreel_store import leases
from matchreel_store.errors import DatabaseUnavailable, Failure, StorageUnavailable
from matchreel_store.logs import log, redact
from matchreel_store.objects import objects
from matchreel_store.tables.steps import Step
from matchreel_workers.heartbeat import Heartbeat, Stopped
from matchreel_workers.scratch import scratch_folder

_T = TypeVar("_T")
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


def step_task(name: str) -> Callable[[Handler], Any]:
    """The handler may run more than once. The Record that it returns commits once, with the step's end."""

    def register(handler: Handler) -> Any:
        @shared_task(name=f"matchreel.{name}", bind=True, throws=(StepFailed,))
        def task(self: Task, subject: str, chunk: int | None, step: int) -> str:
            held = _patiently(lambda: leases.claim(step, self.request.hostname))
            if held is None:
                return "skipped: not waiting to run"
            with bound_contextvars(job_id=held.job_id, stage=held.stage, chunk=chunk, attempt=held.attempts):
                return _run(handler, held)

        return task

    return register


def _run(handler: Handler, step: Step) -> str:
    log.info("step started")
    with Heartbeat(step) as heartbeat, scratch_folder() as scratch:
        try:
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
    try:
        # To ffmpeg, storage that is down looks much like a damaged file.
        objects().check()
    except StorageUnavailable as outage:
        error = outage
    if not isinstance(error, MatchreelError):
        error = StageFailed(
            f"the {step.stage} stage failed with {type(error).__name__}: see the worker's log"
        )
    message = redact(str(error))[:2000]
    return Failure(code=error.code, stage=step.stage, message=message, retryable=error.retryable)


def _patiently(write: Callable[[], _T]) -> _T:
    """Waits out a restart of Postgres, so that finished work is not thrown away."""
    deadline = time.monotonic() + _PATIENCE_WITH_POSTGRES_S
    while True:
        try:
            return write()
        except DatabaseUnavailable:
            if time.monotonic() > deadline:
                raise
            time.sleep(1)
