"""A recording's picture, sparingly: one small grey frame a second, from key frames alone."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import batched, repeat

import numpy as np
from numpy.typing import NDArray

from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source

FRAME_HEIGHT, FRAME_WIDTH = 96, 160


def stream_frames(source: Source, info: MediaInfo, block_s: int) -> Iterator[NDArray[np.uint8]]:
    """Blocks of `block_s` frames, the last one shorter. Each second shows its latest key frame."""
    from matchreel.media.stills import key_frames  # PyAV is in the detect extra.

    def seconds() -> Iterator[NDArray[np.uint8]]:
        shown, count = None, 0
        for still in key_frames(source, info, 0.5, (FRAME_WIDTH, FRAME_HEIGHT)):
            due = max(math.floor(still.time_s + 0.5), count)
            yield from repeat(still.image if shown is None else shown, due - count)
            shown, count = still.image, due
        if shown is not None:
            yield shown

    return map(np.array, batched(seconds(), block_s, strict=False))


def picture_length_s(source: Source, info: MediaInfo) -> float:
    """From its packets, with nothing decoded."""
    assert info.video
    media = open_input(source, **info.reading_options)
    packets = media[str(info.video["index"])].output("pipe:", c="copy", format="framecrc", copyinkf=None)
    tick_s, end = Fraction(0), 0
    with running(command(packets), source) as run:
        for line in run.stdout:
            if line.startswith(b"#tb"):
                tick_s = Fraction(line.split()[-1].decode())
            elif not line.startswith(b"#"):
                _, decoded_at, shown_at, length = map(int, line.split(b",")[:4])
                end = max(end, max(decoded_at, shown_at) + length)
    return float(end * tick_s) + info.lateness_s([info.video]) if end else 0
