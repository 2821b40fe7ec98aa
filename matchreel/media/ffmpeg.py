"""Runs ffmpeg and ffprobe on files that nobody has vouched for.

ffmpeg-python builds the arguments. Its own runners have no time limit, can deadlock on stderr and
leave the process alive after an exception, so the process is handled here.
"""

import os
import re
import signal
import subprocess
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import IO, Any

import ffmpeg

from matchreel.errors import NO_ROOM, DiskFull, MissingProgram, StageFailed, TimedOut, UnreadableMedia
from matchreel.media.remote import relay
from matchreel.media.source import Source, as_text
from matchreel.settings import get_settings

# Containers that hold their own media. Playlists (hls, concat, dash) would open other files.
_FORMATS = (
    "mov,matroska,mpegts,mpeg,avi,flv,asf,mxf,ogg,wav,w64,aiff,caf,flac,mp3,aac,loas,ac3,eac3,dts,amr,wv,"
    "dv,h264,hevc,mpegvideo,nut,wtv"
)
# ffmpeg closes timestamp jumps over this. Its default, 10 s, would cut outages out of the clock.
_LONGEST_OUTAGE_S = 3600
# By default, ffmpeg gives up on a track that has not started within five seconds.
_PATIENCE = {"analyzeduration": 120_000_000, "probesize": 200_000_000}
_NO_ROOM = tuple(map(os.strerror, NO_ROOM))
_WRITE_FAULT = re.compile(
    rf": ({'|'.join(_NO_ROOM)}|Read-only file system)\s*$|"
    r"(write_frame|writing trailer|write header|closing file|muxing a packet|opening output)"
    r".*: (Input/output error|Permission denied|Stale file handle)\s*$"
)
_MACHINE_FAULT = re.compile(
    r"Too many open files|Resource temporarily unavailable|error while loading shared libraries|"
    r"Unknown encoder|No such filter"
)
_LINES_KEPT, _LONGEST_LINE_BYTES = 40, 5000


def guards(source: Source) -> dict[str, Any]:
    """Input options that confine ffmpeg to this one file."""
    options = {"format_whitelist": _FORMATS, "max_streams": get_settings().max_streams, **_PATIENCE}
    return options | {"protocol_whitelist": "http,tcp" if source.is_remote else "file"}


def open_input(source: Source, **options: Any) -> Any:
    """The source as an ffmpeg-python input."""
    # As a string, a path that is not UTF-8 would break ffmpeg-python's hashing.
    location = source.location if source.is_remote else Path(source.location)
    return ffmpeg.input(location, **(guards(source) | options))


def command(output: Any) -> list[str]:
    """The arguments for an ffmpeg-python output."""
    quiet = ["ffmpeg", "-nostdin", "-v", "error", "-y", "-dts_delta_threshold", str(_LONGEST_OUTAGE_S)]
    return list(map(str, ffmpeg.compile(output, cmd=quiet)))


@dataclass
class Running:
    stdout: IO[bytes]
    complaints: str = ""
    """The end of stderr, once the process is over. ffmpeg complains of damage that it gets past."""


class _Log:
    """Keeps the end of stderr in memory, since a full disk would lose the very line that tells of it."""

    def __init__(self) -> None:
        self.lines = deque[str](maxlen=_LINES_KEPT)
        self.write_fault: str | None = None

    def drain(self, stderr: IO[bytes]) -> None:
        while raw := stderr.readline(_LONGEST_LINE_BYTES):
            self.lines.append(line := raw.decode(errors="replace"))
            if _WRITE_FAULT.search(line):
                self.write_fault = line.rpartition(": ")[2].strip()


@contextmanager
def running(
    arguments: Sequence[str],
    source: Source,
    *,
    timeout_s: float | None = None,
    cwd: Path | None = None,
    stdin: IO[bytes] | None = None,
) -> Iterator[Running]:
    """A process that never outlives the block or its time limit. Read its stdout to the end."""
    timeout_s = timeout_s or get_settings().ffmpeg_timeout_s
    log, late = _Log(), threading.Event()
    relayed = source.is_remote and source.location in arguments
    with relay(source.remote_file()) if relayed else nullcontext(source.location) as location:
        process = _start([location if part == source.location else part for part in arguments], cwd, stdin)
        assert process.stdout and process.stderr

        def stop_late() -> None:
            late.set()
            process.kill()

        watchdog = threading.Timer(timeout_s, stop_late)
        reader = threading.Thread(target=log.drain, args=[process.stderr])
        for thread in (watchdog, reader):
            thread.daemon = True
            thread.start()
        run = Running(process.stdout)
        with process:
            try:
                yield run
                process.wait()
            finally:
                watchdog.cancel()
                process.kill()
                reader.join()
    run.complaints = "".join(log.lines).replace(as_text(location), source.name).strip()
    if late.is_set():
        raise TimedOut(f"{arguments[0]} took over {timeout_s:g} s on {source.name}")
    # ffmpeg exits with 0 when it is the file's index that does not fit.
    if log.write_fault in _NO_ROOM or process.returncode == -signal.SIGXFSZ:
        raise DiskFull.at(_output_folder(arguments, cwd))
    if log.write_fault:
        raise DiskFull(
            f"cannot write to the disk that holds {_output_folder(arguments, cwd)}: {log.write_fault}"
        )
    if process.returncode < 0:
        raise StageFailed(f"{arguments[0]} was stopped by signal {-process.returncode} on {source.name}")
    if process.returncode and _MACHINE_FAULT.search(run.complaints):
        raise StageFailed(f"{arguments[0]} cannot run on this machine: {run.complaints.splitlines()[-1]}")
    if process.returncode:
        raise UnreadableMedia(f"cannot read {source.name}: {_cause(run.complaints, source)}")


def _start(arguments: list[str], cwd: Path | None, stdin: IO[bytes] | None) -> subprocess.Popen[bytes]:
    # ffmpeg would send its requests for the relay, on this machine, to the proxy.
    environment = {name: value for name, value in os.environ.items() if name != "http_proxy"}
    try:
        return subprocess.Popen(
            arguments,
            stdin=stdin or subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=cwd,
            env=environment | {"AV_LOG_FORCE_NOCOLOR": "1"},
        )
    except FileNotFoundError as error:
        raise MissingProgram(f"{arguments[0]} is not installed: install ffmpeg") from error


def _output_folder(arguments: Sequence[str], cwd: Path | None) -> Path:
    paths = [Path(part) for before, part in pairwise(arguments) if before != "-i"]
    return next((path.parent for path in reversed(paths) if path.is_absolute()), cwd or Path.cwd())


def run_ffmpeg(output: Any, source: Source, *, cwd: Path | None = None) -> bytes:
    """Runs an ffmpeg-python output to its end, and returns its stdout."""
    with running(command(output), source, cwd=cwd) as run:
        return run.stdout.read()


@cache
def ffmpeg_version() -> bytes:
    with running(["ffmpeg", "-version"], Source("ffmpeg", "ffmpeg")) as run:
        return run.stdout.read()


def keeps_each_frames_aspect() -> bool:
    """From version 7 on, ffmpeg gives every frame the pixel aspect that its stream began with."""
    version = re.search(rb"libavcodec +(\d+)", ffmpeg_version())
    return bool(version and int(version[1]) < 61)


def _cause(complaints: str, source: Source) -> str:
    if "not on whitelist" in complaints:
        return "it is a playlist, or another format that is not accepted"
    if "moov atom not found" in complaints:
        return "it is not an MP4, or it was cut short before its index"
    if "exceeds max_streams" in complaints:
        return f"it has more than {get_settings().max_streams} streams"
    last_line = complaints.rpartition("\n")[2].removeprefix(f"{source.name}: ")
    if last_line.endswith(("Invalid data found when processing input", "End of file", "Invalid argument")):
        return "it is empty, damaged or not an audio or video file"
    return last_line or "ffmpeg gave no reason"
