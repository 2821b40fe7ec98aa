"""Small grey copies of a stretch's frames, and where its shots change."""

import numpy as np
from numpy.typing import NDArray

from matchreel.media.ffmpeg import run_ffmpeg
from matchreel.render.footage import Footage
from matchreel.render.picture import input_options, steady

Glimpse = NDArray[np.uint8]
"""[frames, height, width]"""

_HEIGHT, _WIDTH = 72, 128
_LEAST_CHANGE = 12
_TIMES_ITS_NEIGHBOURS = 3


def glimpse(footage: Footage, first: int, count: int) -> Glimpse:
    """The frames that a cut from `first` would show. None at all if the picture has ended."""
    assert footage.info.video
    cheaply = {"skip_loop_filter:v": "all", **input_options(footage.info.video)}
    frames = footage.picture(footage.time_of(first), **cheaply).filter("scale", _WIDTH, _HEIGHT, flags="area")
    output = steady(frames.filter("format", "gray"), footage.rate).output(
        "pipe:", format="rawvideo", vframes=count
    )
    return np.frombuffer(run_ffmpeg(output, footage.source), np.uint8).reshape(-1, _HEIGHT, _WIDTH)


def shot_starts(frames: Glimpse) -> list[int]:
    """Frames that differ from the last far more than their neighbours do, which a fast pan's do not."""
    coarse = frames[:, ::2, ::2].astype(np.int16)
    change = np.abs(np.diff(coarse, axis=0)).mean(axis=(1, 2))
    return [
        int(place) + 1
        for place in np.flatnonzero(change > _LEAST_CHANGE)
        if change[place]
        > _TIMES_ITS_NEIGHBOURS * max([0, *change[max(place - 2, 0) : place], *change[place + 1 : place + 3]])
    ]
