"""From the open model's evidence for each event to named moments."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import Floats, Mask, peaks, running_mean
from matchreel.evidence import Moment, Proposals
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.models.open_commentary.manifest import UNNAMED, Worths
from matchreel.models.open_commentary.scorelines import Scorelines, given_the_score
from matchreel.sports import Sport

BLUR_S = 3
"""Each event's curve is a bell of this width."""

_SMOOTHING_S = 9
# From evidence to log-odds. Clues overlap, so they count for less than their sum.
_SLOPE, _BIAS = 0.8, 1.1
_GOAL_SLOPE, _GOAL_BIAS = 0.5, -1.0
# The script has more of these than a match has.
_BIASES = {"penalty": -1.0, "woodwork": -0.7, "red_card": -0.7, "multi_kill": -0.5}
# These sound much like a goal, so what speaks more for them speaks against it.
_NEAR_GOALS, _RIVALRY = ("save", "shot", "woodwork"), 1.5
# A goal in doubt is worth a clip sooner than anything else.
_PREFERENCE = {"goal": 2}
_APART_S, _SAME_MOMENT_S = 18, 15
# So long after a goal the talk is of that goal, whatever else it sounds like.
_REPLAYS_S, _TRUST_IN_REPLAYS = 60, 0.3
_THRESHOLD, _LEAST_SCORE = 0.44, 0.1
_SURE_OF_GOAL, _SURE_OF_NAME = 0.3, 0.25
_MOST_SHARE, _ALWAYS_ALLOWED = 0.15, 4
# Words tell the instant only roughly, so a clip is longer than the sport asks.
_WIDENED = 1.35
# A sport without names has few lines in the script, so its sound leads, if there is any.
_TRUST_IF_UNNAMED = 0.1
_UNDER_GOALS = GOAL_FLOOR - 0.001


@dataclass(frozen=True)
class _Guess:
    event: str
    second: int
    odds: float

    @property
    def chance(self) -> float:
        return self.odds / (1 + self.odds)

    @property
    def is_sure_goal(self) -> bool:
        return self.event == "goal" and self.chance >= _SURE_OF_GOAL


def proposals_from(
    evidence: Mapping[str, Floats],
    worths: Worths,
    is_spoken: Mask,
    scorelines: Scorelines,
    duration_s: float,
    sport: Sport,
) -> Proposals:
    smooth = {
        name: running_mean(running_mean(it, _SMOOTHING_S), _SMOOTHING_S) for name, it in evidence.items()
    }
    guesses = _without_replays(
        [it for name in smooth for it in _guesses(name, smooth, is_spoken, scorelines)]
    )
    moments = [_moment(alike, worths, duration_s, sport) for alike in _grouped(guesses, worths)]
    moments.sort(key=lambda moment: moment.peak_s)
    seconds = len(is_spoken)
    curves = {
        name: _bells([(it.second, it.chance) for it in guesses if it.event == name], BLUR_S, seconds)
        for name in evidence
    }
    return Proposals(
        _bells([(int(it.peak_s), it.score) for it in moments], 3 * BLUR_S, seconds),
        [it for it in moments if it.score >= _LEAST_SCORE],
        _threshold(moments, duration_s, sport),
        curves,
        trust_beside_sound=_TRUST_IF_UNNAMED if UNNAMED in worths else 1,
    )


def _guesses(
    event: str, evidence: Mapping[str, Floats], is_spoken: Mask, scorelines: Scorelines
) -> list[_Guess]:
    # Where nothing is said, the evidence holds only how common events are.
    height = np.where(is_spoken, evidence[event], -np.inf)
    seconds = [it for it in peaks(height, _REPLAYS_S if event == "goal" else _APART_S) if is_spoken[it]]
    if event == "goal":
        best = np.max([evidence[it][seconds] for it in ("goal", *_NEAR_GOALS) if it in evidence], axis=0)
        outdone = _RIVALRY * (best.clip(0) - height[seconds].clip(0))
        log_odds = given_the_score(seconds, _GOAL_SLOPE * height[seconds] - outdone + _GOAL_BIAS, scorelines)
    else:
        log_odds = _SLOPE * height[seconds] + _BIASES.get(event, _BIAS)
    return [_Guess(event, *it) for it in zip(seconds, np.exp(log_odds.clip(-30, 30)).tolist(), strict=True)]


def _without_replays(guesses: list[_Guess]) -> list[_Guess]:
    goals = [it.second for it in guesses if it.is_sure_goal]
    return [
        replace(it, odds=min(it.odds, 1) * _TRUST_IN_REPLAYS)
        if any(0 < it.second - goal <= _REPLAYS_S for goal in goals)
        else it
        for it in guesses
    ]


def _grouped(guesses: list[_Guess], worths: Worths) -> list[list[_Guess]]:
    """The guesses at each moment, led by the one that matters most."""
    groups: list[list[_Guess]] = []
    group_at: dict[int, list[_Guess]] = {}
    # By odds, which still differ where two chances are both near 1.
    for guess in sorted(guesses, key=lambda it: (not it.is_sure_goal, -worths[it.event] * it.odds)):
        if guess.second not in group_at:
            groups.append([])
            for second in range(guess.second - _SAME_MOMENT_S, guess.second + _SAME_MOMENT_S + 1):
                group_at.setdefault(second, groups[-1])
        group_at[guess.second].append(guess)
    return groups


def _moment(alike: list[_Guess], worths: Worths, duration_s: float, sport: Sport) -> Moment:
    first = alike[0]
    if first.is_sure_goal:
        score, is_named = GOAL_FLOOR + (1 - GOAL_FLOOR) * first.chance, True
    else:
        misses = [1 - _PREFERENCE.get(it.event, 1) * worths[it.event] * it.chance for it in alike]
        score = _UNDER_GOALS * (1 - math.prod(misses))
        is_named = first.chance >= _SURE_OF_NAME and first.event not in ("goal", UNNAMED)
    peak_s = min(first.second + 0.5, duration_s)
    start_s, end_s = peak_s - _WIDENED * sport.lead_s, peak_s + _WIDENED * sport.tail_s
    return Moment(peak_s, max(start_s, 0), min(end_s, duration_s), score, first.event if is_named else None)


def _bells(heights: Sequence[tuple[int, float]], width_s: int, seconds: int) -> list[float]:
    reach = 4 * width_s
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width_s) ** 2)
    curve = np.zeros(seconds + len(bell))
    for second, height in heights:
        near = curve[second : second + len(bell)]
        np.maximum(near, height * bell, out=near)
    return list(curve[reach : reach + seconds].round(4).tolist())


def _threshold(moments: Sequence[Moment], duration_s: float, sport: Sport) -> float:
    """Higher for a commentator to whom everything is exciting. No goal is under it."""
    most = max(_ALWAYS_ALLOWED, int(_MOST_SHARE * duration_s / (_WIDENED * (sport.lead_s + sport.tail_s))))
    scores = sorted((moment.score for moment in moments), reverse=True)
    return float(np.clip(scores[most - 1] if len(scores) > most else 0, _THRESHOLD, _UNDER_GOALS))
