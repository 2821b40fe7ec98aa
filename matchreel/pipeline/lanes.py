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
from pkgutil import resolve_name
from typing import Any

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.errors import MatchreelError, StageFailed
from matchreel.pipeline.child_settings import child_settings
from matchreel.settings import Settings, get_settings


class LaneDied(StageFailed):
    pass


class Lane:
    def __init__(self, queue: str, share_of_cores: float) -> None:
        self._queue = queue
        self._share_of_cores = share_of_cores
        self._turn = threading.Lock()
        self._child: subprocess.Popen[bytes] | None = None
        self._serving: OnProgress | None = None
        self._started_with: tuple[Settings, str] | None = None
        atexit.register(self.stop)

    def call(self, function: str, *arguments: Any, on_progress: OnProgress = ignore_progress) -> Any:
        """What `module:function` returns, called in the child as function(*arguments, on_progress=...)."""
        with self._turn:
            self._serving = on_progress
            on_progress(0)  # A caller who gave up while waiting for the turn raises here.
            try:
                kind, answer = self._ask(pickle.dumps((function, arguments)), on_progress)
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
            raise LaneDied(f"its process ended with status {child.wait()}") from error
        return message

    def _started(self) -> subprocess.Popen[bytes]:
        settings, folder = get_settings(), os.path.realpath(".")
        if self._child is None or self._child.poll() is not None or (settings, folder) != self._started_with:
            self.stop()
            threads = max(1, round(settings.threads * self._share_of_cores))
            self._started_with = (settings, folder)
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-c", f"import {__name__} as lanes; lanes.serve_parent()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=child_settings(self._queue) | dict(os.environ) | {"MATCHREEL_THREADS": str(threads)},
            )
        return self._child


LANES = {"gpu": Lane("gpu", share_of_cores=1), "cpu": Lane("cpu", share_of_cores=0.25)}


def serve_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C stops.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Whatever a library prints must stay out of the answers.

    def send(kind: str, content: Any) -> None:
        answers.write(pickle.dumps((kind, content)))
        answers.flush()

    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                send(
                    "returned",
                    resolve_name(function)(*arguments, on_progress=lambda done: send("progress", done)),
                )
            except MatchreelError as error:
                error.add_note(traceback.format_exc())
                send("raised", error)
