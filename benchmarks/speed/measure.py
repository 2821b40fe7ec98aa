"""Times whole commands, from process start, with nothing cached."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

MATCHREEL = (sys.executable, "-m", "matchreel_cli")


class Cost(NamedTuple):
    seconds: float
    peak_gb: float
    """Resident memory, summed over the command and all its children."""


def measure(*command: object) -> Cost:
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        environment = os.environ | {"MATCHREEL_CACHE_DIR": scratch}
        started, peak = time.perf_counter(), 0
        process = psutil.Popen(list(map(str, command)), env=environment, stdout=log, stderr=subprocess.STDOUT)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(p.memory_info().rss for p in (process, *process.children(recursive=True)))
                )
                process.wait(0.5)
        if process.returncode:
            log.seek(0)
            raise SystemExit(f"{command} failed:\n{log.read().decode(errors='replace')[-2000:]}")
        return Cost(time.perf_counter() - started, peak / 1e9)


def detect(match: Path, *options: str) -> Cost:
    with tempfile.TemporaryDirectory() as out:
        return measure(*MATCHREEL, "detect", match, "--out", out, *options)
