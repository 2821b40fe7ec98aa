"""Joins the trained commentary model's moments with what was heard and seen around each."""

from dataclasses import replace

import numpy as np

from matchreel.core.series import Floats, Mask, log_odds, running_max, sigmoid
from matchreel.detectors.instants import instant_s, roars_s
from matchreel.detectors.lifts import SOUND, shares
from matchreel.evidence import Detection, Moment, Proposals
from matchreel.models.commentary.stacker import GOAL_FLOOR

# In log-odds. Kept small, since only the commentary model has been measured on labelled matches.
_SWAY, _MOST_DOUBT, _MOST_SUPPORT = 0.4, -0.5, 2.0
_SLACK_S = 7
_ROAR_ALONE = 0.75
_SAME_MOMENT_S = 25


def swayed(proposals: Proposals, parts: dict[str, Floats], untrained: Detection, usual: Mask) -> Detection:
    """`untrained` is what the other signals, whose lifts are `parts`, find by themselves."""
    sways = {}
    for signal, part in parts.items():
        reaction = running_max(part, _SLACK_S)
        sways[signal] = _SWAY * (reaction - np.median(reaction[usual]))
    sway = sum(sways.values(), np.zeros(len(proposals.score))).clip(_MOST_DOUBT, _MOST_SUPPORT)
    moments, roars = [], roars_s(parts, usual)
    for moment in proposals.moments:
        second = int(np.clip(moment.peak_s, 0, len(sway) - 1))
        score = _moved(moment.score, sway[second]) if sway[second] else moment.score
        gained = max(score - moment.score, 0)
        others = shares({signal: part[second] for signal, part in sways.items()}, gained)
        peak_s = instant_s(moment.peak_s, roars[(moment.start_s < roars) & (roars < moment.end_s)])
        evidence = {"commentary": score - gained} | others
        moments.append(replace(moment, peak_s=peak_s, score=score, evidence=evidence))
    if parts.keys() & SOUND:
        moments += _unexplained_roars(untrained.moments, moments, proposals.threshold)
    return Detection(sigmoid(log_odds(proposals.score) + sway), moments, proposals.threshold)


def _moved(score: float, sway: float) -> float:
    """Goals stay above all else."""
    low, high = (GOAL_FLOOR, 1) if score >= GOAL_FLOOR else (0, GOAL_FLOOR - 0.001)
    return float(low + (high - low) * sigmoid(log_odds((score - low) / (high - low)) + sway))


def _unexplained_roars(roars: list[Moment], named: list[Moment], threshold: float) -> list[Moment]:
    """A small Whisper loses words in a roar. Such a moment is kept, unnamed and below the sure ones."""
    kept = [moment for moment in named if moment.score >= threshold]
    found = []
    for roar in roars:
        if roar.score >= _ROAR_ALONE and not any(
            it.start_s <= roar.peak_s < it.peak_s + _SAME_MOMENT_S for it in kept
        ):
            score = threshold + (GOAL_FLOOR - threshold) * (roar.score - _ROAR_ALONE)
            found.append(replace(roar, score=score, evidence=shares(roar.evidence, score)))
    return found
