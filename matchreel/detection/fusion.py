"""The default detector: adds up the signals' evidence, and finds the peaks over a threshold."""

import math
from dataclasses import replace

import numpy as np

from matchreel.bundles import Models
from matchreel.detection.evidence import Detection, Evidence, Floats, Moment, Proposals
from matchreel.detection.lifts import SOUND, lifts
from matchreel.detection.series import log_odds, peaks, running_max
from matchreel.detection.trees import sigmoid
from matchreel.sports import Sport

_PRIOR = -0.3
_THRESHOLD_FLOOR, _THRESHOLD_CEILING = 0.5, 0.8
_THRESHOLD_PERCENTILE = 90
_LEAST_SCORE = 0.05
_PEAKS_APART_S = 8
_REACTION_S = 5
_LONGEST_REACTION_S = 25
_SURE_OF_EVENT = 0.99

# How far sound and picture may move the log-odds of the trained commentary model.
_SWAY, _MOST_DOUBT, _MOST_SUPPORT = 0.4, -0.5, 2.0
_SLACK_S = 7
_ROAR_ALONE = 0.75


def detect(evidence: Evidence, sport: Sport, models: Models) -> Detection:
    parts = lifts(evidence)
    if sport.is_search and "zero_shot" in parts:
        parts = _searching(parts, evidence)
    total = sum(parts.values(), np.zeros(math.ceil(evidence.duration_s)))
    score = sigmoid(_PRIOR + total) if parts else total
    moments = [
        _moment(second, score, parts, evidence, sport)
        for second in peaks(score, _PEAKS_APART_S)
        if score[second] >= _LEAST_SCORE
    ]
    threshold = float(np.percentile(score, _THRESHOLD_PERCENTILE).clip(_THRESHOLD_FLOOR, _THRESHOLD_CEILING))
    detection = Detection(score, moments, threshold)
    return _swayed(evidence.proposals, parts, detection) if evidence.proposals else detection


def _searching(parts: dict[str, Floats], evidence: Evidence) -> dict[str, Floats]:
    """Only the words can tell a wished-for moment, so the other signals merely rank and place it."""
    words = log_odds(evidence.series["zero_shot"]["score"]) / 2
    return {signal: np.tanh(part) / (2 * len(parts)) for signal, part in parts.items()} | {"zero_shot": words}


def _moment(second: int, score: Floats, parts: dict[str, Floats], evidence: Evidence, sport: Sport) -> Moment:
    high = score >= sigmoid(log_odds(score[second]) - 1)
    lasts_s = _REACTION_S + int(np.cumprod(high[second:][: _LONGEST_REACTION_S - _REACTION_S]).sum())
    peak_s = second + 0.5
    return Moment(
        peak_s=peak_s,
        start_s=peak_s - sport.lead_s,
        end_s=peak_s + max(sport.tail_s, lasts_s),
        score=float(score[second]),
        event=_event(second, evidence, sport),
        evidence=_shares({signal: part[second] for signal, part in parts.items()}, score[second]),
    )


def _event(second: int, evidence: Evidence, sport: Sport) -> str | None:
    if "zero_shot" not in evidence.series or not sport.events:
        return None
    heard = evidence.series["zero_shot"]["events"][second : second + 2 * _REACTION_S].max(axis=0)
    is_sure = heard.max() > (0.5 if sport.is_search else _SURE_OF_EVENT)
    return list(sport.events)[heard.argmax()] if is_sure else None


def _shares(parts: dict[str, float], score: float) -> dict[str, float]:
    """The score, shared out among the signals that speak for it."""
    support = sum(max(part, 0) for part in parts.values()) or 1
    return {signal: float(score * max(part, 0) / support) for signal, part in parts.items()}


def _swayed(proposals: Proposals, parts: dict[str, Floats], untrained: Detection) -> Detection:
    """The commentary model's moments, weighed by what was heard and seen just after each."""
    if not parts:
        return Detection(
            np.array(proposals.score), [_credited(m, {}, 0) for m in proposals.moments], proposals.threshold
        )
    sways = {}
    for signal, part in parts.items():
        reaction = running_max(part, _SLACK_S)
        sways[signal] = _SWAY * (reaction - np.median(reaction))
    sway = np.clip(sum(sways.values()), _MOST_DOUBT, _MOST_SUPPORT)
    moments = []
    for moment in proposals.moments:
        second = int(np.clip(moment.peak_s, 0, len(sway) - 1))
        moments.append(
            _credited(moment, {signal: part[second] for signal, part in sways.items()}, sway[second])
        )

    # A small Whisper loses words in a roar. Such a moment is kept, unnamed and below the sure ones.
    named_s = np.array([moment.peak_s for moment in moments if moment.score >= proposals.threshold])
    for roar in untrained.moments if parts.keys() & SOUND else []:
        if roar.score >= _ROAR_ALONE and not (np.abs(named_s - roar.peak_s) < _LONGEST_REACTION_S).any():
            score = proposals.threshold + (1 - proposals.threshold) * (roar.score - _ROAR_ALONE)
            moments.append(replace(roar, score=score, evidence=_shares(roar.evidence, score)))
    return Detection(sigmoid(log_odds(np.array(proposals.score)) + sway), moments, proposals.threshold)


def _credited(moment: Moment, sways: dict[str, float], sway: float) -> Moment:
    score = float(sigmoid(log_odds(moment.score) + sway)) if sway else moment.score
    gained = max(score - moment.score, 0)
    return replace(moment, score=score, evidence={"commentary": score - gained} | _shares(sways, gained))
