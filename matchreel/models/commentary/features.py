"""What the stacker knows of a candidate. Nothing here depends on where in a recording it lies."""

from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.models.commentary.candidates import Candidate
from matchreel.models.commentary.curves import ANY_HIGHLIGHT, AT, EDITOR, KINDS, NEAR
from matchreel.models.commentary.words import Words

# A goal is followed by a kick-off and not by a corner, and a replay comes after a likelier goal.
_CONTEXT = [
    AT[kind]
    for kind in ("Goal", ANY_HIGHLIGHT, "Kick-off", "Corner", "Foul", "Ball out of play", "Clearance")
]
_WINDOWS_S = ((-150, -50), (-50, -12), (12, 35), (35, 100))

GOAL_MASS, HIGHLIGHT_MASS = AT["Goal"], AT[ANY_HIGHLIGHT]
GOAL_NEAR, HIGHLIGHT_NEAR = NEAR["Goal"], NEAR[ANY_HIGHLIGHT]
"""Columns of the features."""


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
