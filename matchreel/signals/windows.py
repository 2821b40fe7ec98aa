"""Della Santa and Lalli's sliding windows: each second gets the mean score of the windows that hold it."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import numpy as np

from matchreel.detection.evidence import Floats, Series

if TYPE_CHECKING:
    from matchreel.pipeline.context import Context

WINDOW_S = 5
QUIET_DB = -65.0
"""Levelled sound under this counts as silence."""
_BATCH = 24


def window_starts(duration_s: float, hop_s: int) -> list[int]:
    """On the recording's own grid, whatever the chunks. The last window ends with the recording."""
    last = max(0, math.ceil(duration_s) - WINDOW_S)
    return [*range(0, last, hop_s), last]


def slide(context: "Context", score_windows: Callable[[Sequence[int]], Floats]) -> Series:
    """`score_windows` takes a batch of window starts, in seconds."""
    every_start = window_starts(context.duration_s, context.job.recipe.window_hop_s)
    starts = [start for start in every_start if context.start_s - WINDOW_S < start < context.end_s]
    scores: list[float] = []
    for done in range(0, len(starts), _BATCH):
        context.progress(done / len(starts))
        scores.extend(score_windows(starts[done : done + _BATCH]))
    since_start = np.arange(context.start_s, context.end_s)[:, None] - np.array(starts)
    holds = (since_start >= 0) & (since_start < WINDOW_S)
    return {"score": (holds @ np.nan_to_num(scores) / holds.sum(axis=1)).astype(np.float32)}
