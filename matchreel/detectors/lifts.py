"""Each signal's evidence for a highlight, in log-odds that can be added up."""

import math
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats, Mask, log_odds, running_mean, stretches
from matchreel.evidence import Evidence


class _Reading(NamedTuple):
    weight: float
    answers_s: tuple[int, int]
    """When it answers an event, counted from the event."""
    weakest: float = -2
    scale: float = 1
    neutral: float = 0


# No labelled match with sound was to be had, so these are not fitted: docs/accuracy.md says how they
# were set. Many highlights pass without a telling word, so plain words count little against one.
_READINGS = {
    "loudness": _Reading(weight=0.8, answers_s=(0, 6)),
    "yamnet": _Reading(weight=0.8, answers_s=(0, 6)),
    "audio_cnn": _Reading(weight=0.1, answers_s=(0, 6)),
    "video_cnn": _Reading(weight=0.05, answers_s=(-2, 12)),
    "zero_shot": _Reading(weight=0.6, answers_s=(-2, 12), weakest=-0.9, scale=4.5, neutral=2),
    "keywords": _Reading(weight=0.5, answers_s=(-2, 10), weakest=-1),
}
SOUND = ("loudness", "yamnet", "audio_cnn")
_STRONGEST = 4.0
_SMOOTHING_S = 5
_MUSIC_S = 15
# A short clip may be all highlight, so ordinary seconds are imagined around it.
_SECONDS_OF_DOUBT = 90
_SAME_READING = 0.2
# A chant or a recap goes on from before. An event is news.
_JUST_BEFORE_S = (-40, -10)
_OLD_NEWS = 0.3


def lifts(evidence: Evidence) -> dict[str, Floats]:
    """For each second, each signal's weighted evidence that an event happens then."""
    present = sum(_READINGS[signal].weight for signal in evidence.series)
    # Signals agree in part, so with fewer of them each one has to count for more.
    making_up = math.sqrt(sum(reading.weight for reading in _READINGS.values()) / present) if present else 0
    music = evidence.series.get("yamnet", {}).get("music")
    found, usual, in_play = {}, evidence.usual, evidence.in_play
    for signal, series in evidence.series.items():
        reading = _READINGS[signal]
        lift = _against_habit(series["score"], reading, usual)
        if signal in SOUND and music is not None:
            # A jingle, or the stadium's own music, is loud too.
            lift += (reading.weakest - lift) * (2 * running_mean(music, _MUSIC_S) - 0.6).clip(0, 1)
        lift = np.where(in_play, lift, reading.weakest)
        found[signal] = reading.weight * making_up * _at_event(lift, reading, usual)
    return found


def _against_habit(score: Floats, reading: _Reading, usual: Mask) -> Floats:
    """No reading is stronger evidence than it is rare: one that half the recording reaches is none."""
    lift = (log_odds(score) - reading.neutral) / reading.scale
    lift = running_mean(lift.clip(reading.weakest, _STRONGEST), _SMOOTHING_S)
    habit = np.sort(lift[usual])
    as_high = np.maximum(len(habit) - np.searchsorted(habit, lift - _SAME_READING), 1)
    return np.minimum(lift, np.log((len(habit) + _SECONDS_OF_DOUBT) / (2 * as_high)))


def _at_event(lift: Floats, reading: _Reading, usual: Mask) -> Floats:
    """Moved back to the event, since a roar and the words that tell of it come at different times."""
    answer = stretches(lift, *reading.answers_s, outside=reading.weakest)
    before = stretches(lift, *_JUST_BEFORE_S, outside=reading.weakest).mean(axis=1)
    old_news = _OLD_NEWS * (before - np.median(lift[usual])).clip(0)
    return np.maximum((answer.max(axis=1) + answer.mean(axis=1)) / 2 - old_news, reading.weakest)


def shares(parts: dict[str, float], score: float) -> dict[str, float]:
    """The score, shared out among the signals that speak for it."""
    support = sum(max(part, 0) for part in parts.values()) or 1
    return {signal: float(score * max(part, 0) / support) for signal, part in parts.items()}
