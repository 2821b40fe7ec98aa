"""The four thresholds that Costa et al. compare. Each adapts to one recording's scores."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from matchreel.core.series import Floats

Rule = Literal["simple", "otsu", "mean-plus-deviation", "rms"]


def _simple(scores: Floats) -> float:
    """Moves to midway between the means of the scores under and over it, until it settles."""
    threshold = float(scores.mean())
    for _ in range(100):
        over = scores > threshold
        if over.all() or not over.any():
            break
        threshold, before = float(scores[over].mean() + scores[~over].mean()) / 2, threshold
        if threshold == before:
            break
    return threshold


def _otsu(scores: Floats) -> float:
    """The cut with the most variance between its two sides."""
    if len(scores) < 2:
        return float(scores[0])
    ordered = np.sort(scores).astype(np.float64)
    under = np.arange(1, len(ordered))
    over, sums = len(ordered) - under, ordered.cumsum()
    cut = int(np.argmax(under * over * (sums[:-1] / under - (sums[-1] - sums[:-1]) / over) ** 2))
    return float(ordered[cut : cut + 2].mean())


RULES: dict[Rule, Callable[[Floats], float]] = {
    "simple": _simple,
    "otsu": _otsu,
    "mean-plus-deviation": lambda scores: float(scores.mean() + scores.std()),
    "rms": lambda scores: float(np.sqrt(np.mean(scores**2))),
}
