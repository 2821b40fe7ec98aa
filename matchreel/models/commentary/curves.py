"""What the networks predict for each moment in time."""

from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.labelled import Recording
from matchreel.datasets.soccernet import CLASSES, HIGHLIGHT_CLASSES

ANY_HIGHLIGHT = "Any highlight"
KINDS = (*CLASSES, ANY_HIGHLIGHT)
NEAR_S = 10
_BLUR_S = 2.5
EVENT_AREA_S = _BLUR_S * np.sqrt(2 * np.pi)
"""The area under an `at` curve for one event."""

AT = {kind: column for column, kind in enumerate(KINDS)}
"""Columns that are 1 at an event's instant, and fall away within seconds."""
NEAR = {kind: len(KINDS) + column for column, kind in enumerate(KINDS)}
"""Columns that are 1 within NEAR_S of an event."""
EDITOR = 2 * len(KINDS)
"""The column that is 1 where the broadcaster's summary shows the match."""
CURVES = EDITOR + 1


def targets(recording: Recording, times_s: Floats) -> Floats:
    """[time, curve]"""
    wanted = np.zeros((len(times_s), CURVES), np.float32)
    for label in recording.labels:
        away_s = np.abs(times_s - label.time_s)
        for kind in _kinds(label.name):
            wanted[:, AT[kind]] = np.maximum(wanted[:, AT[kind]], np.exp(-0.5 * (away_s / _BLUR_S) ** 2))
            wanted[away_s <= NEAR_S, NEAR[kind]] = 1
    for start_s, end_s in recording.editor_cut or ():
        wanted[(start_s <= times_s) & (times_s < end_s), EDITOR] = 1
    return wanted


def loss_weights(recording: Recording) -> Floats:
    """[curve]. Throw-ins and the like are there to teach the language of the game."""
    kinds = dict.fromkeys(KINDS, 0.7) | dict.fromkeys(HIGHLIGHT_CLASSES, 1.2)
    kinds |= {"Shots off target": 1, "Goal": 2, ANY_HIGHLIGHT: 1.7}
    at = np.array(list(kinds.values()))
    return np.r_[at, 0.3 * at, 0.5 * (recording.editor_cut is not None)].astype(np.float32)


def _kinds(name: str | None) -> Sequence[str]:
    if name in HIGHLIGHT_CLASSES:
        return name, ANY_HIGHLIGHT
    return [name] if name in CLASSES else []
