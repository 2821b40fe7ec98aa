"""Neither a task's temporary files nor its ffmpeg outlive it, even when its process is killed outright."""

import fcntl
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from matchreel_store.settings import service_settings

_PREFIX = "matchreel-scratch-"


def start_watchdog(script: str, *arguments: object, keep_open: Sequence[int] = ()) -> subprocess.Popen[bytes]:
    """A shell that runs `script` once this process is gone: the kernel then closes the pipe that it reads."""
    return subprocess.Popen(
        ["/bin/sh", "-c", f"trap '' TERM; read _; {script}", "matchreel-watchdog", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        pass_fds=keep_open,
        start_new_session=True,
    )


@cache
def _own_folder() -> tuple[Path, subprocess.Popen[bytes]]:
    """One for the life of a pool process, since libraries remember where temporary files go."""
    root = service_settings().scratch_dir
    root.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=root))
    fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)
    tempfile.tempdir = os.environ["TMPDIR"] = str(folder)
    os.setpgid(0, 0)
    return folder, start_watchdog('kill -s KILL -- "-$1"; rm -rf "$2"', os.getpid(), folder)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder, _ = _own_folder()
    try:
        yield folder
    finally:
        for entry in folder.iterdir():
            if entry.is_dir():
                shutil.rmtree(entry, ignore_errors=True)
            else:
                entry.unlink(missing_ok=True)


def remove_abandoned_scratch() -> None:
    """For when the watchdog died too, with its machine. A living process holds its folder's lock."""
    for folder in service_settings().scratch_dir.glob(f"{_PREFIX}*"):
        with suppress(OSError):
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            try:
                status = os.fstat(descriptor)
                # A folder made this instant is not locked yet.
                if status.st_uid == os.getuid() and status.st_mtime < time.time() - 5:
                    fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    shutil.rmtree(folder)
            finally:
                os.close(descriptor)
