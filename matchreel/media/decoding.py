"""Sound decoded onto the player's clock, by two ffmpeg processes in a row.

The first decodes and keeps the timestamps; the second fills the gaps. One cannot do both: when the
sample rate changes part-way, it starts its filters afresh, and they fill from zero again.
"""

from collections.abc import Callable, Iterator
from typing import Any

import ffmpeg

from matchreel.errors import UnreadableMedia
from matchreel.media.ffmpeg import command, running
from matchreel.media.source import Source


def decode_in_blocks(
    source: Source,
    streams: list[Any],
    lateness_s: float,
    fill: Callable[[list[Any]], Any],
    block_bytes: int,
    on_end: Callable[[str], None] | None = None,
) -> Iterator[bytes]:
    """`streams` must each keep one format throughout. `fill` makes them into one raw output on stdout.

    `on_end` gets the decoder's complaints, if it had any, or else an empty string.
    """
    timed = ffmpeg.output(*streams, "pipe:", format="nut", output_ts_offset=lateness_s, acodec="pcm_f32le")
    passed_on = ffmpeg.input("pipe:", format="nut", copyts=None, analyzeduration=1, probesize=32)
    filled = fill([passed_on[str(place)] for place in range(len(streams))])
    with running(command(timed), source) as decoder:
        try:
            with running(command(filled), source, stdin=decoder.stdout) as filler:
                while block := filler.stdout.read(block_bytes):
                    yield block
        except UnreadableMedia:
            # If it was given nothing, the decoder knows why.
            if decoder.stdout.read(1):
                raise
    if on_end:
        on_end(decoder.complaints)
