"""Copies a stream whose clock was reset onto one unbroken clock. In the original no time can be sought.

ffmpeg can close such jumps itself, but with two streams it may close one jump twice.
"""

from collections import Counter
from pathlib import Path
from typing import NamedTuple

import ffmpeg

from matchreel.core.progress import OnProgress
from matchreel.errors import LimitExceeded
from matchreel.media.ffmpeg import open_input, running
from matchreel.media.probe import MediaInfo, as_arguments, ffprobe_command
from matchreel.media.source import Source
from matchreel.render.encoding import encode

_TICKS_PER_S = 90_000
# The analysis closes the same jumps: all that go back, and those that go forward by over an hour.
_KEPT = range(-_TICKS_PER_S // 10, 3600 * _TICKS_PER_S)
_SAME_JUMP = 2 * _TICKS_PER_S
_MOST_JUMPS = 1000


class _Jump(NamedTuple):
    packet: int
    """Counted in its own stream."""
    place: int
    """Counted in the file."""
    ticks: int


def retime(
    source: Source,
    info: MediaInfo,
    indexes: list[int],
    path: Path,
    duration_s: float,
    on_progress: OnProgress,
) -> None:
    """The streams follow the first of them, so that they stay in step with it."""
    jumps = _jumps(source, info, indexes, on_progress)
    if max(map(len, jumps.values())) > _MOST_JUMPS:
        raise LimitExceeded(f"the clock of {source.name} is reset more than {_MOST_JUMPS} times")
    shifts = {}
    for place, index in enumerate(indexes):
        # "From this packet on", without the comma that ffmpeg 4.4 would split the filter at.
        terms = [
            f"{-_shared(jump, jumps[indexes[0]])}*(1+sgn(N+0.5-{jump.packet}))/2" for jump in jumps[index]
        ]
        shifts[f"bsf:{place}"] = f"setts=pts=PTS+{_sum(terms)}:dts=DTS+{_sum(terms)}"
    media = open_input(source, copyts=None, fflags="+genpts", **info.reading_options)
    streams = [media[str(index)] for index in indexes]
    output = ffmpeg.output(*streams, str(path), format="mpegts", c="copy", copyinkf=None, **shifts)
    encode(output, source, duration_s, on_progress)


def _jumps(
    source: Source, info: MediaInfo, indexes: list[int], on_progress: OnProgress
) -> dict[int, list[_Jump]]:
    listing = ["-of", "csv=p=0", "-show_entries", "packet=stream_index,dts,duration"]
    jumps: dict[int, list[_Jump]] = {index: [] for index in indexes}
    expected: dict[int, int] = {}
    packets = Counter[int]()
    with running(ffprobe_command(source, *as_arguments(info.reading_options), *listing), source) as run:
        for place, line in enumerate(run.stdout):
            stream, decoded, lasts, *_ = [*line.strip().split(b","), b"", b""]
            if not stream.isdigit() or (index := int(stream)) not in jumps:
                continue
            if decoded != b"N/A":
                if (ticks := int(decoded) - expected.get(index, int(decoded))) not in _KEPT:
                    jumps[index].append(_Jump(packets[index], place, ticks))
                expected[index] = int(decoded) + (int(lasts) if lasts.isdigit() else 0)
            packets[index] += 1
            if packets[index] % 10_000 == 0:
                on_progress(0)
    return jumps


def _shared(jump: _Jump, leading: list[_Jump]) -> int:
    nearest = min(leading, key=lambda other: abs(other.place - jump.place), default=jump)
    return nearest.ticks if abs(nearest.ticks - jump.ticks) < _SAME_JUMP else jump.ticks


def _sum(terms: list[str]) -> str:
    """As a balanced tree, since ffmpeg limits how deep an expression may go."""
    half = len(terms) // 2
    return f"({_sum(terms[:half])}+{_sum(terms[half:])})" if half else f"({''.join(terms) or 0})"
