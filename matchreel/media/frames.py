"""A recording's picture, sparingly: one small grey frame a second, from key frames alone."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchreel.media.decoding import decode_in_blocks
from matchreel.media.ffmpeg import command, open_input, running
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source
from matchreel.settings import get_settings

FRAME_HEIGHT, FRAME_WIDTH = 96, 160


def stream_frames(source: Source, info: MediaInfo, block_s: int) -> Iterator[NDArray[np.uint8]]:
    """Blocks of `block_s` frames, the last one shorter. Each second shows its latest key frame."""
    assert info.video
    # Deblocking cannot be seen at this size, and no other frame is predicted from these.
    cheaply = {"discard:v": "nokey", "skip_frame:v": "nokey", "skip_loop_filter:v": "all", "threads": 1}
    media = open_input(source, max_pixels=get_settings().max_pixels, **cheaply, **info.reading_options)
    small = media[str(info.video["index"])].filter("scale", FRAME_WIDTH, FRAME_HEIGHT, flags="area")

    def fill(timed: list[Any]) -> Any:
        return timed[0].filter("fps", 1, start_time=0, eof_action="pass").output("pipe:", format="rawvideo")

    size, grey = FRAME_HEIGHT * FRAME_WIDTH, small.filter("format", "gray")
    for block in decode_in_blocks(source, [grey], info.lateness_s([info.video]), fill, block_s * size):
        yield np.frombuffer(block, np.uint8, len(block) // size * size).reshape(-1, FRAME_HEIGHT, FRAME_WIDTH)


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
