"""Each signal's evidence for a highlight, in log-odds that can be added up."""

import math
from typing import NamedTuple

import numpy as np

from matchreel.detection.evidence import Evidence, Floats
from matchreel.detection.series import log_odds, running_mean


class _Reading(NamedTuple):
    weight: float
    usual: float
    """Its log-odds in ordinary play, once scaled."""
    scale: float = 1
    neutral: float = 0


# No labelled match with sound was to be had, so these are set by reasoning: docs/accuracy.md says how.
_READINGS = {
    "loudness": _Reading(weight=0.5, usual=-2.5),
    "yamnet": _Reading(weight=0.5, usual=-1.5),
    "audio_cnn": _Reading(weight=0.15, usual=-1.5),
    "video_cnn": _Reading(weight=0.1, usual=-1.5),
    "zero_shot": _Reading(weight=0.6, usual=-1.1, scale=3.5, neutral=2.5),
    "keywords": _Reading(weight=0.5, usual=-1.5),
}
SOUND = ("loudness", "yamnet", "audio_cnn")
_WEAKEST, _STRONGEST = -2.0, 4.0
_SMOOTHING_S = 7
# A short clip may be all highlight, so its own median counts for little.
_SECONDS_OF_DOUBT = 90
_MOST_ENCOURAGEMENT = 0.5


def lifts(evidence: Evidence) -> dict[str, Floats]:
    """Weighted, and measured against what each signal usually says in this recording."""
    present = sum(_READINGS[signal].weight for signal in evidence.series)
    # Signals agree in part, so with fewer of them each one has to count for more.
    making_up = math.sqrt(sum(reading.weight for reading in _READINGS.values()) / present) if present else 0
    music = evidence.series.get("yamnet", {}).get("music")
    found = {}
    for signal, series in evidence.series.items():
        reading = _READINGS[signal]
        lift = (log_odds(series["score"]) - reading.neutral) / reading.scale
        habit = np.median(np.append(lift, np.full(_SECONDS_OF_DOUBT, reading.usual))) - reading.usual
        lift = running_mean(
            (lift - max(habit, -_MOST_ENCOURAGEMENT)).clip(_WEAKEST, _STRONGEST), _SMOOTHING_S
        )
        if signal in SOUND and music is not None:
            # Adverts and half-time music are loud too.
            lift += (_WEAKEST - lift) * (2 * running_mean(music, 2 * _SMOOTHING_S + 1) - 0.6).clip(0, 1)
        found[signal] = reading.weight * making_up * lift
    return found
