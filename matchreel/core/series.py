"""Arithmetic on time series. Ends are mirrored, so that edges are judged like the middle."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

Series = dict[str, NDArray[Any]]
"""A signal's output: named columns with time as the first axis, one row a second unless it says otherwise."""


def _windows(values: Floats, width: int) -> Any:
    if not len(values):
        return np.zeros((0, width))
    return sliding_window_view(np.pad(values, (width // 2, (width - 1) // 2), "symmetric"), width)


def stretches(values: Floats, first: int, last: int, outside: float) -> Any:
    """For each place, the values from `first` to `last` places after it."""
    before, after = max(-first, 0), max(last, 0)
    padded = np.pad(values, (before, after), constant_values=outside)
    return sliding_window_view(padded, last - first + 1)[before + first :][: len(values)]


def running_mean(values: Floats, width: int) -> Floats:
    return _windows(values, width).mean(axis=1)


def running_max(values: Floats, width: int) -> Floats:
    return _windows(values, width).max(axis=1)


def runs(holds: Mask) -> list[tuple[int, int]]:
    """Where each unbroken stretch of True begins, and the place after its end."""
    edges = np.flatnonzero(np.diff(holds, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def sigmoid(log_odds: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(0.5 * log_odds)


def log_odds(probability: Any) -> Any:
    probability = np.clip(np.asarray(probability, np.float64), 1e-6, 1 - 1e-6)
    return np.log(probability / (1 - probability))


def peaks(values: Floats, apart: int) -> list[int]:
    """Each place that is the highest within `apart` steps; of a plateau, the first."""
    found: list[int] = []
    for place in np.flatnonzero(values == running_max(values, 2 * apart + 1)):
        if not found or place - found[-1] > apart:
            found.append(int(place))
    return found
