"""A real disk that is quick to fill: a tmpfs that only the processes started on it can see. Linux only."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

_OWN_MOUNTS = ["unshare", "--user", "--map-root-user", "--mount"]


def can_make_small_disk() -> bool:
    return bool(shutil.which("unshare")) and not subprocess.run([*_OWN_MOUNTS, "true"]).returncode


@dataclass(frozen=True)
class SmallDisk:
    folder: Path
    _holder_pid: int

    @property
    def launcher(self) -> list[str]:
        """Goes before a command that is to see the disk at `folder`."""
        joined = ("--user", "--mount", "--preserve-credentials")
        return ["nsenter", f"--target={self._holder_pid}", *joined, f"--wd={Path.cwd()}"]

    @property
    def from_outside(self) -> Path:
        return Path(f"/proc/{self._holder_pid}/root{self.folder}")

    @contextmanager
    def full(self, leaving_bytes: int = 0) -> Iterator[None]:
        filler = self.from_outside / "filler"
        with filler.open("wb", buffering=0) as file:
            # Others write meanwhile, so the free space cannot be taken in one go.
            try:
                while True:
                    file.write(bytes(2**20))
            except OSError:
                os.truncate(filler, max(0, file.tell() - leaving_bytes))
        try:
            yield
        finally:
            filler.unlink()


@contextmanager
def small_disk(folder: Path, megabytes: int) -> Iterator[SmallDisk]:
    folder.mkdir(parents=True)
    script = f'mount -t tmpfs -o size={megabytes}m small "$0" && echo mounted && read _'
    command = [*_OWN_MOUNTS, "sh", "-c", script, str(folder)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not (holder.stdout and holder.stdout.readline()):
            raise RuntimeError("a small disk needs Linux's user namespaces, which are not allowed here")
        yield SmallDisk(folder, holder.pid)
