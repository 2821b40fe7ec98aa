"""Renews a running step's lease, and stops the step when it is canceled or out of time."""

import os
import threading
import time
from contextlib import suppress
from typing import Self

from matchreel.errors import TimedOut
from matchreel_store import leases
from matchreel_store.errors import DatabaseUnavailable, Failure
from matchreel_store.logs import log
from matchreel_store.settings import service_settings
from matchreel_store.tables.steps import Step

_BEAT_S = 1.5
_TIME_TO_STOP_S = 3


class Stopped(Exception):
    """The step is no longer this worker's."""


class Heartbeat:
    def __init__(self, step: Step, timeout_s: float | None = None) -> None:
        self._step, self._timeout_s = step, timeout_s or service_settings().step_timeout_s
        self._fraction = 0.0
        self._deadline = time.monotonic() + self._timeout_s
        self._lost = threading.Event()
        self._over = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._over.set()
        self._thread.join()

    def progress(self, fraction: float) -> None:
        if self._lost.is_set():
            raise Stopped
        self._fraction = min(max(0.0, float(fraction)), 1.0)

    def _watch(self) -> None:
        while not self._lost.is_set():
            if self._over.wait(_BEAT_S):
                return
            with suppress(DatabaseUnavailable):  # Work goes on: the lease decides later whether it counts.
                self._beat()
        if not self._over.wait(_TIME_TO_STOP_S):
            # It is deep in a model or waiting on ffmpeg. Celery replaces the process; the watchdog tidies up.
            log.warning("step would not stop, so its process ends", job_id=self._step.job_id)
            os._exit(1)

    def _beat(self) -> None:
        if time.monotonic() > self._deadline:
            message = f"the step took over {self._timeout_s:g} s, which is the limit"
            late = Failure(code=TimedOut.code, stage=self._step.stage, message=message, retryable=True)
            leases.fail(self._step, late)
        if not leases.renew(self._step, self._fraction):
            self._lost.set()
