"""The curves that the networks should give for a labelled recording, and how much each one counts."""

from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.datasets.labelled import LabelledRecording
from matchreel.models.commentary.curves import (
    ANY_HIGHLIGHT,
    AT,
    BLUR_S,
    CLASSES,
    CURVES,
    EDITOR,
    HIGHLIGHT_CLASSES,
    KINDS,
    NEAR,
    NEAR_S,
)

# Curves that are learnt, to tell an event from talk of it, and then dropped.
REPLAY = {
    kind: CURVES + column
    for column, kind in enumerate(("Goal", "Shots on target", "Shots off target", "Foul"))
}
"""Columns that are 1 while such an event is shown again."""
PENALTY_DUE = CURVES + len(REPLAY)
"""The column that is 1 from a penalty's award to its kick."""
ALL_CURVES = PENALTY_DUE + 1
# A handball has no label, so a penalty with no foul this shortly before it takes the usual wait.
_LONGEST_WAIT_S, _USUAL_WAIT_S = 150, 60


def targets(recording: LabelledRecording, times_s: Floats) -> Floats:
    """[time, curve]"""
    wanted = np.zeros((len(times_s), ALL_CURVES), np.float32)
    for label in recording.labels:
        away_s = np.abs(times_s - label.time_s)
        for kind in _kinds(label.name):
            wanted[:, AT[kind]] = np.maximum(wanted[:, AT[kind]], np.exp(-0.5 * (away_s / BLUR_S) ** 2))
            wanted[away_s <= NEAR_S, NEAR[kind]] = 1
    for column, start_s, end_s in (
        *((EDITOR, *interval) for interval in recording.editor_cut or ()),
        *((REPLAY[it.name], it.start_s, it.end_s) for it in recording.replays or () if it.name in REPLAY),
        *((PENALTY_DUE, *interval) for interval in _waits_for_penalties(recording)),
    ):
        wanted[(start_s <= times_s) & (times_s < end_s), column] = 1
    return wanted


def loss_weights(recording: LabelledRecording) -> Floats:
    """[curve]. Throw-ins and the like are there to teach the language of the game."""
    kinds = dict.fromkeys(KINDS, 0.7) | dict.fromkeys(HIGHLIGHT_CLASSES, 1.2)
    kinds |= {"Shots off target": 1, "Goal": 2, "Penalty": 2, ANY_HIGHLIGHT: 1.7}
    at = np.array(list(kinds.values()))
    editor, replay = 0.5 * (recording.editor_cut is not None), 0.3 * (recording.replays is not None)
    return np.r_[at, 0.3 * at, editor, [replay] * len(REPLAY), 0.5].astype(np.float32)


def _waits_for_penalties(recording: LabelledRecording) -> list[tuple[float, float]]:
    fouls_s = [it.time_s for it in recording.labels if it.name == "Foul"]
    return [
        (
            max((it for it in fouls_s if 0 < kick_s - it < _LONGEST_WAIT_S), default=kick_s - _USUAL_WAIT_S),
            kick_s,
        )
        for kick_s in (it.time_s for it in recording.labels if it.name == "Penalty")
    ]


def _kinds(name: str | None) -> Sequence[str]:
    if name in HIGHLIGHT_CLASSES:
        return name, ANY_HIGHLIGHT
    return [name] if name in CLASSES else []
