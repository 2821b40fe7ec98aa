"""Della Santa and Lalli's sliding windows: each second gets the mean score of the windows that hold it."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats, Series

if TYPE_CHECKING:
    from matchreel.pipeline.context import Context

WINDOW_S = 5
QUIET_DB = -65.0
"""Levelled sound under this counts as silence."""
_WINDOWS_AT_ONCE = {"cpu": 24, "cuda": 256}


def window_starts(duration_s: float, hop_s: int) -> list[int]:
    """On the recording's own grid, whatever the chunks. The last window ends with the recording."""
    last = max(0, math.ceil(duration_s) - WINDOW_S)
    return [*range(0, last, hop_s), last]


def span_s(context: "Context") -> tuple[int, int]:
    """The stretch that this chunk's windows cover."""
    return context.start_s - WINDOW_S, context.end_s + WINDOW_S


def slide(
    context: "Context", seconds: NDArray[Any], score_windows: Callable[[NDArray[Any]], Floats], device: str
) -> Series:
    """`seconds` has a row for each of `span_s`. `score_windows` takes [windows, 5, ...] of them."""
    every_start = window_starts(context.duration_s, context.job.recipe.window_hop_s)
    starts = np.array([start for start in every_start if context.start_s - WINDOW_S < start < context.end_s])
    rows, size = (starts - span_s(context)[0])[:, None] + np.arange(WINDOW_S), _WINDOWS_AT_ONCE[device]
    scores: list[float] = []
    for done in range(0, len(starts), size):
        context.progress(done / len(starts))
        scores.extend(score_windows(seconds[rows[done : done + size]]))
    since_start = np.arange(context.start_s, context.end_s)[:, None] - starts
    holds = (since_start >= 0) & (since_start < WINDOW_S)
    return {"score": (holds @ np.nan_to_num(scores) / holds.sum(axis=1)).astype(np.float32)}
