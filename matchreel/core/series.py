"""Arithmetic on time series. Ends are mirrored, so that edges are judged like the middle.

SciPy is imported on use, since the API and the light install have none.
"""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Mask = NDArray[np.bool_]

Series = dict[str, NDArray[Any]]
"""A signal's output: named columns with time as the first axis, one row a second unless it says otherwise."""


def stretches(values: Floats, first: int, last: int, outside: float) -> Any:
    """For each place, the values from `first` to `last` places after it."""
    before, after = max(-first, 0), max(last, 0)
    padded = np.pad(values, (before, after), constant_values=outside)
    return sliding_window_view(padded, last - first + 1)[before + first :][: len(values)]


def running_mean(values: Floats, width: int) -> Floats:
    from scipy.ndimage import correlate1d

    # uniform_filter1d carries a sum along, whose rounding would break the ties of a plateau.
    return correlate1d(values, np.ones(width), output=np.result_type(values, 1.0)) / width


def running_max(values: Floats, width: int) -> Floats:
    from scipy.ndimage import maximum_filter1d

    return maximum_filter1d(values, width)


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


def join_series(parts: list[Series]) -> Series:
    """One series from its chunks, in order."""
    return {column: np.concatenate([part[column] for part in parts]) for column in parts[0]}
