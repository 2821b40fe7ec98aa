"""What every file that we write has in common."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from matchreel.core.progress import OnProgress
from matchreel.errors import MissingProgram
from matchreel.media.ffmpeg import command, running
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
AAC = {"c:a": "aac", "b:a": "160k"}
# The source's tags may tell where and by whom it was recorded.
UNTAGGED = {"map_metadata": -1, "map_chapters": -1}
MP4 = {"format": "mp4", "movflags": "+faststart", **UNTAGGED}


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


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    """Room for work on the output's own disk, so that a finished file can be moved into place whole."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".rendering-") as scratch:
        yield Path(scratch).resolve()
