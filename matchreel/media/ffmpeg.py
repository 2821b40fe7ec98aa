"""Runs ffmpeg and ffprobe on files that nobody has vouched for.

ffmpeg-python builds the arguments. Its own runners have no time limit, can deadlock on stderr and
leave the process alive after an exception, so the process is handled here.
"""

import re
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

import ffmpeg

from matchreel.errors import MissingProgram, StageFailed, TimedOut, UnreadableMedia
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
_NETWORK_FAULT = re.compile(r"\[(tcp|tls|https?) @|Connection (refused|reset|timed out)|Server returned")


def guards(source: Source) -> dict[str, Any]:
    """Input options that confine ffmpeg to this one file."""
    options = {"format_whitelist": _FORMATS, "max_streams": get_settings().max_streams, **_PATIENCE}
    if source.is_remote:
        return options | {"protocol_whitelist": "http,https,tcp,tls", "rw_timeout": 60_000_000}
    return options | {"protocol_whitelist": "file"}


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
    with tempfile.TemporaryFile() as log:
        try:
            process = subprocess.Popen(
                arguments, stdin=stdin or subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, cwd=cwd
            )
        except FileNotFoundError as error:
            raise MissingProgram(f"{arguments[0]} is not installed: install ffmpeg") from error
        assert process.stdout
        late = threading.Event()

        def stop_late() -> None:
            late.set()
            process.kill()

        watchdog = threading.Timer(timeout_s, stop_late)
        watchdog.daemon = True
        watchdog.start()
        run = Running(process.stdout)
        try:
            yield run
            process.wait()
        finally:
            watchdog.cancel()
            process.kill()
            process.stdout.close()
            process.wait()
        if log.seek(max(0, log.seek(0, 2) - 4000)):
            log.readline()  # The rest of a line whose start is lost.
        # A presigned URL is a secret, and ffmpeg repeats its input's address.
        stderr = log.read().decode(errors="replace").replace(as_text(source.location), source.name)
    run.complaints = re.sub(r"https?://\S+|\S*Signature=\S+", "...", stderr).strip()
    if late.is_set():
        raise TimedOut(f"{arguments[0]} took over {timeout_s:g} s on {source.name}")
    if source.is_remote and _NETWORK_FAULT.search(stderr):
        # ffmpeg takes a broken connection for the end of the file, and may well exit with 0.
        raise StageFailed(f"storage stopped answering while {source.name} was read")
    if process.returncode < 0:
        raise StageFailed(f"{arguments[0]} was stopped by signal {-process.returncode} on {source.name}")
    if process.returncode:
        raise UnreadableMedia(f"cannot read {source.name}: {_cause(run.complaints, source)}")


def run_ffmpeg(output: Any, source: Source, *, cwd: Path | None = None) -> bytes:
    """Runs an ffmpeg-python output to its end, and returns its stdout."""
    with running(command(output), source, cwd=cwd) as run:
        return run.stdout.read()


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
