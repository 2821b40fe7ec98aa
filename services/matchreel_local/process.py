"""A child process that does not outlive this one, however this one ends."""

import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matchreel.errors import MatchreelError
from matchreel_workers.cleanup import start_watchdog

LOOPBACK = "127.0.0.1"
_START_TIMEOUT_S = 180
_STOP_TIMEOUT_S = 15
_STOP_THEN_KILL = (
    'kill -s "$2" "$1"; n=0; while [ $n -lt 50 ] && kill -0 "$1"; do sleep 0.1; n=$((n+1)); done; '
    'kill -s KILL -- "-$1"'
)


class StartFailed(MatchreelError):
    code = "start_failed"


def free_port(preferred: int = 0, host: str = LOOPBACK) -> int:
    # Not the system's choice: it gives the same range to outgoing connections, which could take the port
    # before its server has started.
    for port in filter(None, (preferred, *random.sample(range(10_000, 32_000), 100))):
        with suppress(OSError), socket.create_server((host, port)) as probe:
            return probe.getsockname()[1]
    raise StartFailed(f"cannot listen on {host}")


def is_listening(port: int, host: str = LOOPBACK) -> bool:
    with suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False


def write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600)
    path.write_text(text, encoding="utf-8")


@dataclass
class Process:
    name: str
    arguments: Sequence[str | Path]
    log_file: Path
    is_ready: Callable[[], bool] = lambda: True
    stop_signal: signal.Signals = signal.SIGTERM
    popen_options: Mapping[str, Any] = field(default_factory=dict)
    keep_open: Sequence[int] = ()
    """Descriptors, such as a lock's, that stay open until the child is gone."""

    def start(self) -> None:
        self.log_file.parent.mkdir(parents=True, exist_ok=True)
        with self.log_file.open("ab") as log:
            self._child = subprocess.Popen(
                self.arguments,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                **self.popen_options,
            )
        signal_name = self.stop_signal.name.removeprefix("SIG")
        self._watchdog = start_watchdog(_STOP_THEN_KILL, self.pid, signal_name, keep_open=self.keep_open)

    @property
    def pid(self) -> int:
        return self._child.pid

    @property
    def is_running(self) -> bool:
        return self._child.poll() is None

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_TIMEOUT_S
        while not self.is_ready():
            if not self.is_running or time.monotonic() > deadline:
                last_lines = "\n".join(self.log_file.read_text(errors="replace").splitlines()[-8:])
                raise StartFailed(f"{self.name} did not start. The end of {self.log_file}:\n{last_lines}")
            time.sleep(0.1)

    def ask_to_stop(self) -> None:
        self._child.send_signal(self.stop_signal)

    def stop(self) -> None:
        self.ask_to_stop()
        self.finish()

    def finish(self, timeout_s: float = _STOP_TIMEOUT_S) -> None:
        """Waits for the child, and kills whatever is then left of it."""
        if self._watchdog.returncode is not None:
            return
        with suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout_s)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        self._child.wait()
        self._watchdog.kill()
        self._watchdog.communicate()


def matchreel_process(
    name: str, *arguments: str, logs: Path, env: Mapping[str, str], **fields: Any
) -> Process:
    """One of this program's own commands."""
    command = [sys.executable, "-P", "-m", "matchreel_cli", *arguments]
    return Process(name, command, logs / f"{name}.log", popen_options={"env": env}, **fields)
