"""A recording's picture, sparingly: one small grey frame a second, from key frames alone."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from matchreel.media.ffmpeg import command, keeping_clock, open_input, running
from matchreel.media.probe import MediaInfo
from matchreel.media.source import Source
from matchreel.settings import Settings

FRAME_HEIGHT, FRAME_WIDTH = 96, 160


def stream_frames(source: Source, info: MediaInfo, block_s: int) -> Iterator[NDArray[np.uint8]]:
    """Blocks of `block_s` frames, the last one shorter. Each second shows its latest key frame."""
    assert info.video
    # Deblocking cannot be seen at this size, and no other frame is predicted from these.
    cheaply = {"skip_frame:v": "nokey", "skip_loop_filter:v": "all", "threads": 1}
    media = open_input(source, max_pixels=Settings().max_pixels, **cheaply)
    frames = (
        media[str(info.video["index"])]
        .filter("scale", FRAME_WIDTH, FRAME_HEIGHT, flags="area")
        .filter("format", "gray")
        .filter("fps", 1, start_time=0, eof_action="pass")
    )
    output = keeping_clock(frames.output("pipe:", format="rawvideo"), media, info.clock_streams)
    size = FRAME_HEIGHT * FRAME_WIDTH
    with running(command(output), source) as run:
        while len(block := run.stdout.read(block_s * size)) >= size:
            yield np.frombuffer(block, np.uint8, len(block) // size * size).reshape(
                -1, FRAME_HEIGHT, FRAME_WIDTH
            )
