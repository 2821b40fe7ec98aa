"""What every file that we encode has in common."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from functools import cache
from pathlib import Path
from typing import Any

import ffmpeg

from matchreel.core.progress import OnProgress
from matchreel.errors import MissingProgram, StageFailed, UnreadableMedia
from matchreel.media.ffmpeg import command, running
from matchreel.media.probe import run_ffprobe
from matchreel.media.source import Source

H264 = {
    "c:v": "libx264",
    "preset": "veryfast",
    "crf": 21,
    "color_primaries": "bt709",
    "color_trc": "bt709",
    "colorspace": "bt709",
    "color_range": "tv",
}
AAC = {"c:a": "aac", "b:a": "160k", "aac_coder": "fast"}
# The source's tags may tell where and by whom it was recorded.
UNTAGGED = {"map_metadata": -1, "map_chapters": -1}
MP4 = {"format": "mp4", "movflags": "+faststart", **UNTAGGED}

_LENGTH_TOLERANCE_S = 0.25


def require_filter(name: str, purpose: str, library: str) -> None:
    if name not in _filters():
        raise MissingProgram(f"{purpose} needs an ffmpeg built with {library}: this one has no {name} filter")


@cache
def _filters() -> list[str]:
    with running(["ffmpeg", "-v", "error", "-filters"], Source("ffmpeg", "ffmpeg")) as run:
        return run.stdout.read().decode().split()


def part_of(on_progress: OnProgress, start: float, end: float) -> OnProgress:
    return lambda share: on_progress(start + (end - start) * share)


def encode(
    output: Any, source: Source, duration_s: float, on_progress: OnProgress, cwd: Path | None = None
) -> None:
    with running(command(output.global_args("-progress", "pipe:1")), source, cwd=cwd) as run:
        for line in run.stdout:
            name, _, value = line.strip().partition(b"=")
            if name == b"out_time_us":
                on_progress(min(int(value) / 1e6 / duration_s, 1) if value.isdigit() else 0)


def joinable(rate: Fraction) -> dict[str, Any]:
    """Options for pictures that are joined later, without encoding again."""
    return {
        "x264-params": "stitchable=1",
        "video_track_timescale": rate.numerator,
        "r": str(rate),
        **UNTAGGED,
    }


def joined_pictures(parts: Sequence[Path], durations_s: Sequence[float], scratch: Path) -> Any:
    listing = "".join(
        f"file {part.relative_to(scratch).as_posix()}\nduration {duration_s:.6f}\n"
        for part, duration_s in zip(parts, durations_s, strict=True)
    )
    (scratch / "parts.txt").write_text(f"ffconcat version 1.0\n{listing}")
    return ffmpeg.input(str(scratch / "parts.txt"), format="concat", auto_convert=0).video


def encode_piped(output: Any, blocks: Iterable[bytes], source: Source) -> None:
    """For an output whose input is `pipe:`, so that raw sound or frames need no room on disk."""
    read_end, write_end = os.pipe()
    with (
        os.fdopen(read_end, "rb") as reader,
        os.fdopen(write_end, "wb") as writer,
        running(command(output), source, stdin=reader),
        suppress(BrokenPipeError),  # ffmpeg has stopped, and `running` tells why.
        writer,
    ):
        reader.close()
        writer.writelines(blocks)


@contextmanager
def reading_own_files() -> Iterator[None]:
    """What ffmpeg cannot read in this block was written by us, so the recording is not to blame."""
    try:
        yield
    except UnreadableMedia as error:
        raise StageFailed(f"a file in scratch space was not written whole ({error})") from error


def require_whole(path: Path, stream_count: int, least_s: float = 0) -> None:
    """Reads the index of a finished MP4, since ffmpeg's exit code does not vouch for it."""
    with reading_own_files():
        streams = run_ffprobe(Source.from_path(path), "-show_entries", "stream=duration")["streams"]
    lengths_s = [float(stream.get("duration", 0)) for stream in streams]
    if len(lengths_s) != stream_count or min(lengths_s) < least_s - _LENGTH_TOLERANCE_S:
        raise StageFailed(f"{path.name} was not written whole")
