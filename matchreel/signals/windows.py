"""Della Santa and Lalli's sliding windows: each second gets the mean score of the windows that hold it."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats, Series
from matchreel.models.windows import WINDOW_S, window_starts
from matchreel.signals.stage import Context, Request

_WINDOWS_AT_ONCE = {"cpu": 24, "cuda": 256}


def span_s(context: Context[int]) -> tuple[int, int]:
    """The stretch that this chunk's windows cover."""
    return context.start_s - WINDOW_S, context.end_s + WINDOW_S


def slide(
    context: Context[int], seconds: NDArray[Any], score_windows: Callable[[NDArray[Any]], Floats], device: str
) -> Series:
    """`seconds` has a row for each of `span_s`. `score_windows` takes [windows, 5, ...] of them."""
    every_start = window_starts(context.duration_s, context.settings)
    starts = np.array([start for start in every_start if context.start_s - WINDOW_S < start < context.end_s])
    rows, size = (starts - span_s(context)[0])[:, None] + np.arange(WINDOW_S), _WINDOWS_AT_ONCE[device]
    scores: list[float] = []
    for done in range(0, len(starts), size):
        context.progress(done / len(starts))
        scores.extend(score_windows(seconds[rows[done : done + size]]))
    since_start = np.arange(context.start_s, context.end_s)[:, None] - starts
    holds = (since_start >= 0) & (since_start < WINDOW_S)
    return {"score": (holds @ np.nan_to_num(scores) / holds.sum(axis=1)).astype(np.float32)}


def window_hop_s(request: Request) -> int:
    return request.options.method.window_hop_s
