"""Cuts an unbroken stream into segments as it comes: SRT, RTMP, or a file that is still being written."""

import fcntl
import os
import re
import select
import signal
import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any
from urllib.parse import urlsplit

import ffmpeg

from matchreel.errors import InvalidInput, StageFailed, UnreadableMedia
from matchreel.media.ffmpeg import command, guards, running
from matchreel.media.source import Source
from matchreel.settings import get_settings
from matchreel.streaming.pieces import STEP_S
from matchreel.streaming.receiver import Arrivals
from matchreel.streaming.segments import Arrival

_RTMP = {"format": "flv", "protocol_whitelist": "rtmp,rtmps,tcp,tls"}
_PROTOCOLS = {"srt": {"format": "mpegts", "protocol_whitelist": "srt"}, "rtmp": _RTMP, "rtmps": _RTMP}
_STALLED_S, _RETRY_S, _WAIT_S = 10, 1, 0.2
_STILL_S = 5
"""A file that nothing has open, and that has not changed for this long, is finished."""


def is_sent(address: object) -> bool:
    return isinstance(address, str) and address.partition("://")[0].lower() in _PROTOCOLS and "://" in address


def sender_of(address: str) -> str:
    """Its host. The rest may hold a stream's secret key."""
    with suppress(ValueError):
        parts = urlsplit(address)
        if parts.port != 0 and (parts.hostname or parts.port) and not re.search(r"[\x00-\x20\x7f]", address):
            return parts.hostname or "the sender"
    raise InvalidInput("an address must be like srt://example.com:9000 or rtmp://example.com/live/key")


def sent_arrivals(
    address: str, scratch: Path, silence_s: float, on_silence: Callable[[], None], away_s: float = 0
) -> Arrivals:
    """A sender that stops looks like one that was cut off, so it is called again for `silence_s`.

    `away_s` is how long ago its last segment came, if it is being taken up again.
    """
    scheme, _, rest = address.partition("://")
    source = Source(f"{scheme.lower()}://{rest}", sender_of(address))
    options = _PROTOCOLS[scheme.lower()] | {"rw_timeout": int(min(silence_s, _STALLED_S) * 1e6)}
    last_news, has_come, cause = time.monotonic(), False, "it sent nothing"
    while time.monotonic() - last_news < silence_s:
        is_first = True
        try:
            with closing(_segments(source, options, "mpegts", scratch, silence_s)) as arrivals:
                for arrival in arrivals:
                    if arrival:
                        missing_s = (
                            max(time.monotonic() - last_news + away_s * (not has_come) - STEP_S, 0) * is_first
                        )
                        arrival = replace(arrival, missing_s=missing_s, starts_over=is_first)
                        last_news, has_come, is_first = time.monotonic(), True, False
                    yield arrival
        except (UnreadableMedia, TimeoutError) as error:
            cause = str(error).rpartition(": ")[2]
        yield None
        time.sleep(_RETRY_S)
    if not (has_come or away_s):
        raise StageFailed(f"no stream came from {source.name} within {silence_s:g} s: {cause}")
    on_silence()


def is_growing(path: Path) -> bool:
    """It may watch the file for a few seconds."""
    first = path.stat()
    while not _is_held(path) and path.stat().st_size == first.st_size:
        if not 0 <= time.time() - first.st_mtime < _STILL_S:
            return False
        time.sleep(_WAIT_S)
    return True


def _is_held(path: Path) -> bool:
    """Whether a program has it open for writing. Only Linux tells, and only the file's owner."""
    with path.open("rb") as file, suppress(AttributeError, OSError):
        try:
            # A writer who came just now would be announced by SIGIO, which ends a process.
            fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        except BlockingIOError:
            return True
    return False


def growing_arrivals(path: Path, scratch: Path, silence_s: float, on_silence: Callable[[], None]) -> Arrivals:
    read_end, write_end = os.pipe()
    is_over = threading.Event()
    threading.Thread(
        target=_pass_on, args=(path, write_end, silence_s, on_silence, is_over), daemon=True
    ).start()
    source, has_come = Source("pipe:", Source.from_path(path).name), False
    try:
        with (
            os.fdopen(read_end, "rb") as reader,
            closing(
                _segments(source, {"protocol_whitelist": "pipe"}, "nut", scratch, silence_s, reader)
            ) as each,
        ):
            for arrival in each:
                has_come = has_come or bool(arrival)
                yield arrival
    except (UnreadableMedia, TimeoutError) as error:
        if not has_come:
            raise UnreadableMedia(
                f"{source.name} cannot be read while it grows: record to MPEG-TS, Matroska, FLV or "
                f"fragmented MP4 ({error})"
            ) from error
    finally:
        is_over.set()


def _pass_on(
    path: Path, pipe: int, silence_s: float, on_silence: Callable[[], None], is_over: threading.Event
) -> None:
    """Until the file's writer lets go of it, or it has not grown for `silence_s`."""
    with suppress(OSError), os.fdopen(pipe, "wb") as writer, path.open("rb") as file:
        last_news, holds_on = time.monotonic(), False
        while not is_over.is_set():
            if block := file.read(1 << 20):
                writer.write(block)
                writer.flush()
                last_news = time.monotonic()
                continue
            quiet_s, is_held = time.monotonic() - last_news, _is_held(path)
            if is_held:
                # One that opens it only to add to it is seen to hold it by chance, and not while it is quiet.
                holds_on = holds_on or quiet_s >= _WAIT_S
            elif holds_on and quiet_s > _STILL_S:
                return
            if quiet_s > silence_s:
                on_silence()
                return
            time.sleep(_WAIT_S)


def _segments(
    source: Source,
    options: dict[str, Any],
    container: str,
    scratch: Path,
    silence_s: float,
    stdin: IO[bytes] | None = None,
) -> Arrivals:
    """A segment starts at a key frame, so it is at least as long as the encoder's interval between them."""
    media = ffmpeg.input(source.location, **(guards(source) | {"analyzeduration": 3_000_000} | options))
    cutting = {"segment_time": STEP_S, "segment_time_delta": 0.1, "segment_format": container}
    output = ffmpeg.output(
        media["v:0?"], media["a?"], "sent-%d", c="copy", format="segment", segment_list="pipe:1", **cutting
    )
    timeout_s, names = 2 * get_settings().max_duration_s, b""
    with running(command(output), source, cwd=scratch, stdin=stdin, timeout_s=timeout_s) as run:
        last_news = time.monotonic()
        while True:
            if not select.select([run.stdout], [], [], _WAIT_S)[0]:
                if time.monotonic() - last_news > silence_s + 2 * _STALLED_S:
                    raise TimeoutError("it sent no key frame")
                yield None
            elif not (listed := os.read(run.stdout.fileno(), 4096)):
                return
            else:
                *whole, names = (names + listed).split(b"\n")
                for path in (scratch / name.decode() for name in whole):
                    content = path.read_bytes()
                    path.unlink()
                    yield Arrival((content,))
                last_news = time.monotonic()
