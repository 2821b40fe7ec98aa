"""Stretches that may hold a highlight, and the features by which the stacker scores them.

Each is as long as its events' uncertain timing calls for. No feature depends on where in a recording it lies.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matchreel.core.series import Floats, peaks, running_mean
from matchreel.models.commentary.curves import ANY_HIGHLIGHT, AT, EDITOR, EVENT_AREA_S, KINDS, NEAR
from matchreel.models.commentary.words import Words

_LEAST_HEIGHT = 0.015
_CLEAR_OF_OTHERS_S = 4
_FARTHEST_S = 29
# A clip grows for as long as each second adds this chance of an event.
_PRICE_OF_A_SECOND = 0.0035
# Lead-in and tail: what a viewer needs, however sure the instant is.
_LEAST_S = (8, 6)
_LEAST_FOR_GOAL_S = (15, 13)
_LIKELY_GOAL = 0.06
# A goal counts for this many events more: to miss one is worse than to miss anything else.
GOAL_EXTRA = 3

# A goal is followed by a kick-off and not by a corner, and a replay comes after a likelier goal.
_CONTEXT = [
    AT[kind]
    for kind in ("Goal", ANY_HIGHLIGHT, "Kick-off", "Corner", "Foul", "Ball out of play", "Clearance")
]
_WINDOWS_S = ((-150, -50), (-50, -12), (12, 35), (35, 100))

GOAL_MASS, HIGHLIGHT_MASS = AT["Goal"], AT[ANY_HIGHLIGHT]
GOAL_NEAR, HIGHLIGHT_NEAR = NEAR["Goal"], NEAR[ANY_HIGHLIGHT]
"""Columns of the features."""


@dataclass(frozen=True)
class Candidate:
    """In whole seconds, with `end` left out."""

    peak: int
    start: int
    end: int


def find_candidates(curves: Floats) -> list[Candidate]:
    """In time order, and none overlaps another: the higher peaks claim their time first."""
    density = (curves[:, AT[ANY_HIGHLIGHT]] + GOAL_EXTRA * curves[:, AT["Goal"]]) / EVENT_AREA_S
    goal = running_mean(curves[:, AT["Goal"]], 5)
    height = running_mean(curves[:, AT[ANY_HIGHLIGHT]], 5) + goal
    taken = np.zeros(len(curves), bool)
    found = []
    for peak in sorted(peaks(height, _CLEAR_OF_OTHERS_S), key=lambda peak: -height[peak]):
        if height[peak] < _LEAST_HEIGHT:
            break
        if taken[max(peak - _CLEAR_OF_OTHERS_S, 0) : peak + _CLEAR_OF_OTHERS_S + 1].any():
            continue
        least_lead, least_tail = _LEAST_FOR_GOAL_S if goal[peak] > _LIKELY_GOAL else _LEAST_S
        before = slice(max(peak - _FARTHEST_S, 0), peak)
        after = slice(peak + 1, peak + 1 + _FARTHEST_S)
        start = peak - _reach(density[before][::-1], taken[before][::-1], least_lead)
        end = peak + 1 + _reach(density[after], taken[after], least_tail)
        taken[start:end] = True
        found.append(Candidate(peak, start, end))
    return sorted(found, key=lambda candidate: candidate.peak)


def _reach(density: Floats, taken: np.ndarray, least: int) -> int:
    """How many seconds to take, going outwards from a peak."""
    free = int(taken.argmax()) if taken.any() else len(taken)
    profit = np.cumsum(np.r_[0, density[:free] - _PRICE_OF_A_SECOND])
    least = min(least, free)
    return least + int(profit[least:].argmax())


def describe(candidates: Sequence[Candidate], curves: Floats, words: Words) -> Floats:
    """[candidate, feature]. The first columns are the curves' own: `at` summed, the rest at their tops."""
    seconds = len(curves)
    said = np.bincount(words.excerpt(0, seconds).time_s.astype(int), minlength=seconds)
    sums = np.cumsum(np.pad(np.c_[curves, said], ((1, 0), (0, 0))), axis=0)
    peak, start, end = np.array([(it.peak, it.start, it.end) for it in candidates], int).reshape(-1, 3).T
    inside = sums[end] - sums[start]
    tops = np.array([curves[it.start : it.end].max(axis=0) for it in candidates]).reshape(-1, EDITOR + 1)
    around = [
        (sums[(peak + last).clip(0, seconds)] - sums[(peak + first).clip(0, seconds)])[:, [*_CONTEXT, -1]]
        for first, last in _WINDOWS_S
    ]
    own_goal = inside[:, GOAL_MASS] + 1e-6
    return np.column_stack(
        [
            inside[:, : len(KINDS)],
            tops[:, len(KINDS) :],
            tops[:, [GOAL_MASS, HIGHLIGHT_MASS]],
            end - start,
            inside[:, -1] / (end - start),
            *around,
            *(own_goal / (own_goal + window[:, 0]) for window in around),
        ]
    )
