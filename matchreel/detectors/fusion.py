"""The default detector: adds up the signals' evidence, and finds the peaks over a threshold."""

import math

import numpy as np

from matchreel.core.series import Floats, log_odds, peaks, sigmoid
from matchreel.detectors.instants import instant_s, roars_s
from matchreel.detectors.lifts import lifts, shares
from matchreel.detectors.sway import swayed
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.models.files import Models
from matchreel.sports import Sport

# Puts the floor at about the best that ordinary play scores, and far over talk, chants and ambience.
_PRIOR = 0.8
# Most football pictures look alike, so by itself a picture must be both telling and rare.
_PRIOR_OF_PICTURE_ALONE = -0.6
_THRESHOLD_FLOOR, _THRESHOLD_CEILING = 0.5, 0.8
_THRESHOLD_PERCENTILE = 92
_LEAST_SCORE = 0.05
_PEAKS_APART_S = 8
_REACTION_S = 5
_LONGEST_REACTION_S = 25
_SURE_OF_EVENT = 0.97


def detect(evidence: Evidence, sport: Sport, models: Models) -> Detection:
    parts = lifts(evidence)
    if sport.is_search and "zero_shot" in parts:
        parts = _searching(parts, evidence)
    total = sum(parts.values(), np.zeros(math.ceil(evidence.duration_s)))
    prior = _PRIOR_OF_PICTURE_ALONE if parts.keys() == {"video_cnn"} else _PRIOR
    score = sigmoid(prior + total) if parts else total
    usual = evidence.usual
    roars = roars_s(parts, usual)
    moments = [
        _moment(second, instant_s(second + 0.5, roars), score, parts, evidence, sport)
        for second in peaks(score, _PEAKS_APART_S)
        if score[second] >= _LEAST_SCORE
    ]
    threshold = float(
        np.percentile(score[usual], _THRESHOLD_PERCENTILE).clip(_THRESHOLD_FLOOR, _THRESHOLD_CEILING)
    )
    detection = Detection(score, moments, threshold)
    return swayed(evidence.proposals, parts, detection, usual) if evidence.proposals else detection


def _searching(parts: dict[str, Floats], evidence: Evidence) -> dict[str, Floats]:
    """Only the words can tell a wished-for moment, so the other signals merely rank and place it."""
    words = log_odds(evidence.series["zero_shot"]["score"]) / 2
    return {signal: np.tanh(part) / (2 * len(parts)) for signal, part in parts.items()} | {"zero_shot": words}


def _moment(
    second: int, peak_s: float, score: Floats, parts: dict[str, Floats], evidence: Evidence, sport: Sport
) -> Moment:
    high = score[second:][: _LONGEST_REACTION_S - _REACTION_S] >= sigmoid(log_odds(score[second]) - 1)
    lasts_s = _REACTION_S + int(np.cumprod(high).sum())
    return Moment(
        peak_s=peak_s,
        start_s=peak_s - sport.lead_s,
        end_s=max(peak_s + sport.tail_s, second + 0.5 + lasts_s),
        score=float(score[second]),
        event=_event(second, evidence, sport),
        evidence=shares({signal: part[second] for signal, part in parts.items()}, score[second]),
    )


def _event(second: int, evidence: Evidence, sport: Sport) -> str | None:
    if "zero_shot" not in evidence.series or not sport.events:
        return None
    heard = evidence.series["zero_shot"]["events"][second : second + 2 * _REACTION_S].max(axis=0)
    is_sure = heard.max() > (0.5 if sport.is_search else _SURE_OF_EVENT)
    return list(sport.events)[heard.argmax()] if is_sure else None
