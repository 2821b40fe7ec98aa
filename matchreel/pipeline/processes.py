"""A child process for each queue, kept between jobs so that its models load once.

TensorFlow and torch can crash in one process. multiprocessing would run the caller's script again
in each child, and loky restarts a child whose memory grows, as loading a model makes it do.
"""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from functools import cache
from typing import Any

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import MatchreelError, StageFailed
from matchreel.settings import Settings, get_settings
from matchreel.signals.stage import Queue

_SHARE_OF_CORES: dict[Queue, float] = {"gpu": 1, "cpu": 0.25}
_FIRST_USE = threading.Lock()
# glibc would return each layer's buffers to the system, and faulting them in again, in small pages,
# takes 40% of the time of Whisper's encoder. Other C libraries ignore this.
_MALLOC = {"arena_max": 1, "mmap_max": 0, "trim_threshold": 2**28, "hugetlb": 1}


def child_settings(queue: str) -> dict[str, str]:
    """The environment for a process that runs a queue's steps. Its libraries read it as they load."""
    # Threads that spin while they wait starve the other queue.
    settings = {"OMP_WAIT_POLICY": "passive", "OPENBLAS_NUM_THREADS": "1"}
    if queue == "gpu":
        settings["GLIBC_TUNABLES"] = ":".join(
            f"glibc.malloc.{name}={value}" for name, value in _MALLOC.items()
        )
    return settings


class ChildDied(StageFailed):
    pass


class ChildProcess:
    def __init__(self, queue: Queue) -> None:
        self._queue = queue
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._serving: OnProgress | None = None
        self._started_with: tuple[Settings, str] | None = None
        atexit.register(self.stop)

    def call[T](self, function: Callable[[OnProgress], T], on_progress: OnProgress = ignore_progress) -> T:
        """What it returns when the child calls it. It is pickled: a module's function, or a partial."""
        with self._turn:
            self._serving = on_progress
            on_progress(0)  # A caller who gave up while waiting for the turn raises here.
            try:
                kind, answer = self._ask(pickle.dumps(function), on_progress)
            except BaseException:
                self.stop()  # Whatever it sends next would be taken for the next call's answer.
                raise
        if kind == "raised":
            raise answer
        return answer

    def interrupt(self, on_progress: OnProgress) -> None:
        """Stops the call that was given this callback, and no other thread's."""
        if self._serving is on_progress:
            self.stop()

    def stop(self) -> None:
        if child := self._child:
            self._child = None
            child.kill()
            child.wait()

    def _ask(self, request: bytes, on_progress: OnProgress) -> tuple[str, Any]:
        child = self._started()
        assert child.stdin and child.stdout
        try:
            child.stdin.write(request)
            child.stdin.flush()
            while (message := pickle.load(child.stdout))[0] == "progress":
                on_progress(message[1])
        except (EOFError, BrokenPipeError) as error:
            raise ChildDied(f"its process ended with status {child.wait()}") from error
        return message

    def _started(self) -> subprocess.Popen[bytes]:
        # The child is given the cache's place with each call.
        settings, folder = get_settings().model_copy(update={"cache_dir": None}), os.path.realpath(".")
        if self._child is None or self._child.poll() is not None or (settings, folder) != self._started_with:
            self.stop()
            threads = max(1, round(settings.threads * _SHARE_OF_CORES[self._queue]))
            self._started_with = (settings, folder)
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as child; child.serve_parent()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=child_settings(self._queue) | dict(os.environ) | {"MATCHREEL_THREADS": str(threads)},
            )
        return self._child


@cache
def _children() -> dict[Queue, ChildProcess]:
    return {queue: ChildProcess(queue) for queue in _SHARE_OF_CORES}


def child_process(queue: Queue) -> ChildProcess:
    with _FIRST_USE:
        return _children()[queue]


def serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the answers.

    def send(kind: str, content: Any) -> None:
        answers.write(pickle.dumps((kind, content)))
        answers.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            function = pickle.load(sys.stdin.buffer)
            try:
                send("returned", function(lambda done: send("progress", done)))
            except MatchreelError as error:
                error.add_note(traceback.format_exc())
                send("raised", error)
