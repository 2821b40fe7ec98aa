"""Each curve's evidence for a highlight, in log-odds that can be added up, and the roars among them."""

import math

import numpy as np

from matchreel.core.series import Floats, Mask, log_odds, peaks, running_mean, stretches
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Evidence
from matchreel.signals.registry import SIGNALS
from matchreel.signals.stage import Weighting

LogOdds = dict[str, Floats]
"""For each signal and second: its weighted evidence that an event happens then."""


def weighted_log_odds(evidence: Evidence, *, as_heard: bool = False) -> LogOdds:
    """With `as_heard`, the sound stays where it is heard, and calm play keeps its ups and downs."""
    weightings = {name: it for name in evidence.series if (it := SIGNALS[name].weighting)}
    present = sum(weighting.weight for weighting in weightings.values())
    scale = math.sqrt(FUSION.full_weight / present) if present else 0
    music = next((series["music"] for series in evidence.series.values() if "music" in series), None)
    found, baseline, in_play = {}, evidence.baseline, evidence.in_play
    for name, weighting in weightings.items():
        stays = as_heard and is_sound(name)
        floor = FUSION.calmest if stays else weighting.floor
        odds = (log_odds(evidence.series[name]["score"]) - weighting.neutral) / weighting.scale
        odds = _over_the_usual(odds.clip(floor, FUSION.strongest), floor, baseline)
        if is_sound(name) and music is not None:
            # A jingle, or the stadium's own music, is loud too.
            cancelled = np.interp(running_mean(music, FUSION.music_smoothing_s), FUSION.music_share, (0, 1))
            odds += (floor - odds) * cancelled
        odds = np.where(in_play, odds, floor)
        found[name] = weighting.weight * scale * (odds if stays else _moved_to_event(odds, weighting))
    return found


def is_sound(signal: str) -> bool:
    return SIGNALS[signal].reads == "sound"


def _over_the_usual(odds: Floats, floor: float, baseline: Mask) -> Floats:
    """What half the recording reaches is no evidence, so a loud stadium is not one long highlight."""
    odds = running_mean(odds, FUSION.smoothing_s)
    usual = np.median(np.r_[odds[baseline], np.full(FUSION.imagined_ordinary_s, floor)])
    return odds - max(float(usual), 0)


def _moved_to_event(odds: Floats, weighting: Weighting) -> Floats:
    """A roar and the words that tell of it come at different times after the event."""
    response = stretches(odds, *weighting.response_s, outside=weighting.floor)
    return np.maximum((response.max(axis=1) + response.mean(axis=1)) / 2, weighting.floor)


def shares(parts: dict[str, float], score: float) -> dict[str, float]:
    """The score, shared out among the signals that speak for it."""
    support = sum(max(part, 0) for part in parts.values()) or 1
    return {signal: float(score * max(part, 0) / support) for signal, part in parts.items()}


def roars_s(parts: LogOdds, baseline: Mask) -> Floats:
    sound = sum((part for signal, part in parts.items() if is_sound(signal)), np.zeros(len(baseline)))
    clear = np.median(sound[baseline]) + FUSION.clear_roar
    return np.array([second + 0.5 for second in peaks(sound, FUSION.roars_apart_s) if sound[second] > clear])


def instant_s(guess_s: float, roars: Floats) -> float:
    """The nearest roar within reach, or else the guess.

    Whisper's words and their times shift with any change to the samples, however inaudible. A roar does not.
    """
    near = roars[np.abs(roars - guess_s) <= FUSION.roar_reach_s]
    return float(near[np.abs(near - guess_s).argmin()]) if len(near) else guess_s
