"""Clean-up that happens even when this process is killed outright."""

import subprocess
from collections.abc import Sequence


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
