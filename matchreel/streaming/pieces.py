"""What a stream brings in one step, and a finished file cut into such steps."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import count, takewhile
from typing import TYPE_CHECKING

from matchreel.core.series import Floats
from matchreel.media.audio import SAMPLE_RATE, stream_audio
from matchreel.media.frames import picture_length_s
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source

if TYPE_CHECKING:
    from matchreel.media.stills import Still

STEP_S = 2
"""A replay goes on by this much at a time, as a stream of 2 s segments does."""


@dataclass(frozen=True)
class Piece:
    until_s: float
    """A whole number, but for the last piece."""
    sound: Floats | None = None
    """It ends at `until_s`, and may begin before the last piece ended."""
    stills: tuple[Still, ...] = ()


def empty_pieces(duration_s: float) -> Generator[Piece]:
    """For a transcript or a chat, in which only time passes."""
    for step in range(1, math.ceil(duration_s / STEP_S) + 1):
        yield Piece(min(step * STEP_S, duration_s))


def file_pieces(source: Source, info: MediaInfo, audio_track: int | None, *, seen: bool) -> Generator[Piece]:
    """The picture is decoded only if it is to be `seen`."""
    from matchreel.media.stills import stills

    def frames() -> Generator[Still]:
        if seen and info.video:
            yield from stills(source, info, STEP_S, key_frames_only=True)

    with closing(frames()) as coming:
        ahead = next(coming, None)
        for until_s, sound in _sounds(source, info, audio_track):
            shown = []
            while ahead and ahead.time_s < until_s:
                shown.append(ahead)
                ahead = next(coming, None)
            yield Piece(until_s, sound, tuple(shown))


def _sounds(
    source: Source, info: MediaInfo, audio_track: int | None
) -> Iterator[tuple[float, Floats | None]]:
    """To the end of the sound, and then to that of the picture if it lasts longer."""
    until_s = 0.0
    for sound in stream_audio(source, info, audio_track, STEP_S):
        until_s = round(until_s + len(sound) / SAMPLE_RATE, 3)
        yield until_s, sound
    end_s = round(picture_length_s(source, info), 3) if info.video else 0
    if end_s > until_s + STEP_S or (end_s and not until_s):
        later_s = count(STEP_S * (until_s // STEP_S + 1), STEP_S)
        yield from ((at_s, None) for at_s in (*takewhile(lambda at_s: at_s < end_s, later_s), end_s))
