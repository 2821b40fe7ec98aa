"""Turns the scoreboard's changes into scoring events, and unnames the goals that it did not show.

The scoreboard says that something happened. It changes late, so the sound and the words say when.
"""

import math
import re
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from matchreel.core.series import Floats, log_odds, sigmoid
from matchreel.core.text import clock
from matchreel.detectors.log_odds import is_sound, shares, weighted_log_odds
from matchreel.detectors.parameters import SCORING
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.match.scoreboard import Score, Scoreboard, ScoreChange, usual_rate
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.sports import ScoringRules, Sport
from matchreel.transcripts.cues import words_between

_SIGNAL = "scoreboard"
_DISALLOWED = re.compile(
    r"disallow|ruled out|chalked off|(?:n't|not) (?:going to )?(?:count|stand)\b|no goal\b"
    r"|anula|no vale|zählt nicht|aberkannt|kein tor\b|refus[eé]|annul[eé]|отмен|не засчит",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Gain:
    """A rise of the score, at some time between two readings."""

    before: ScoreChange
    after: ScoreChange
    score: Score
    """Where it stood once any correction had been made."""

    @property
    def gained(self) -> Score:
        return self.score[0] - self.before.score[0], self.score[1] - self.before.score[1]

    @property
    def side(self) -> int:
        return int(self.after.score[1] > self.before.score[1])

    @property
    def points(self) -> int:
        """As first shown, if it was then taken back whole."""
        return sum(self.gained) or sum(self.after.score) - sum(self.before.score)

    @property
    def is_taken_back(self) -> bool:
        return not any(self.gained)

    def is_one_event(self, rules: ScoringRules) -> bool:
        return min(self.gained) == 0 and (self.points in rules.steps or not rules.steps)


def apply_scoreboard(detection: Detection, evidence: Evidence, sport: Sport) -> Detection:
    if (board := evidence.scoreboard) is None:
        return detection
    rules, support = sport.scoring, _support(detection, evidence)
    gains = _gains(board)
    unexplained, scored, missed = list(detection.moments), list[Moment](), list[_Gain]()
    for gain in gains:
        earliest_s = scored[-1].peak_s + 1 if scored else 0
        second = _place(gain, board, support, rules, earliest_s) if gain.is_one_event(rules) else None
        if second is None:
            missed.append(gain)
            continue
        near = [it for it in unexplained if it.start_s <= second + 0.5 <= it.end_s]
        unexplained = [it for it in unexplained if it not in near]
        scored.append(_moment(gain, second + 0.5, near, float(support[second]), gains, board, sport))
    kept = [
        _without_goal(it, scored, evidence) if it.is_goal and _is_refuted(it, board, missed, rules) else it
        for it in unexplained
    ]
    warnings = (*detection.warnings, *_report(missed)) if rules.steps == (1,) else detection.warnings
    return replace(detection, moments=[*kept, *scored], warnings=warnings)


def _gains(board: Scoreboard) -> list[_Gain]:
    gains: list[_Gain] = []
    for before, after in pairwise(board.changes):
        if all(new >= old for old, new in zip(before.score, after.score, strict=True)):
            if after.score != before.score:
                gains.append(_Gain(before, after, after.score))
        elif gains and _corrects(gains[-1], before, after):
            gains[-1] = replace(gains[-1], score=after.score)
    return gains


def _corrects(gain: _Gain, before: ScoreChange, after: ScoreChange) -> bool:
    """Any other fall of the score starts a new game or map."""
    within = zip(gain.before.score, after.score, gain.score, strict=True)
    is_soon = after.at_s - gain.after.at_s <= SCORING.longest_review_s
    return gain.after is before and is_soon and all(low <= new <= high for low, new, high in within)


def _support(detection: Detection, evidence: Evidence) -> Floats:
    """For each second, how far the sound and the words stand over their medians, in log-odds."""
    parts = [part for signal, part in weighted_log_odds(evidence).items() if is_sound(signal)]
    if evidence.cues:
        parts.append(SCORING.words_weight * log_odds(detection.score).clip(*SCORING.words_range))
    total = sum(parts, np.zeros(len(detection.score)))
    return np.where(evidence.in_play, total - np.median(total[evidence.baseline]), -np.inf)


def _place(
    gain: _Gain, board: Scoreboard, support: Floats, rules: ScoringRules, earliest_s: float
) -> int | None:
    """The second in which it happened, or None if the recording may not hold it."""
    last_old_s, first_new_s = gain.before.last_seen_s, gain.after.at_s
    from_s = max(last_old_s - SCORING.longest_lags * rules.lag_s, min(earliest_s, first_new_s - 1), 0)
    seconds = np.arange(int(from_s), min(max(math.ceil(first_new_s), int(from_s) + 1), len(support)))
    if not len(seconds):
        return None
    # It is likeliest a little before the old score was last seen. While the bug was hidden, any time can be.
    off_s = seconds + 0.5 - (last_old_s - rules.lag_s)
    prior = -np.log1p(np.abs(off_s) / rules.lag_s) * np.where(off_s < 0, 1, SCORING.hidden_doubt)
    if is_cut := _left_out_s(board, last_old_s, first_new_s) > SCORING.longest_cut_s:
        # It most likely lies in what was left out, and the signals hear its aftermath across the cut.
        prior[seconds > first_new_s - SCORING.heard_across_s] = -np.inf
    place = np.argmax(support[seconds] + prior)
    second = int(seconds[place])
    left_out_s = _left_out_s(board, from_s, first_new_s)
    is_sure = first_new_s - last_old_s <= SCORING.longest_blind_s and left_out_s <= SCORING.longest_cut_s
    heard = support[second] + (prior[place] if is_cut else 0)
    is_heard = heard >= SCORING.heard + math.log1p(left_out_s / SCORING.longest_cut_s) / 2
    return second if is_heard or (is_sure and np.isfinite(support[second])) else None


def _left_out_s(board: Scoreboard, from_s: float, until_s: float) -> float:
    """How much of the match the recording skips there, as joined clips do."""
    left_out_s = 0.0
    for first, second in pairwise(board.clock_runs):
        if from_s <= second.start_s and first.end_s <= until_s and (rate := first.rate or second.rate):
            played_s = rate * (second.clock_s - first.clock_at(first.end_s))
            left_out_s += max(played_s - (second.start_s - first.end_s), 0)
    return left_out_s


def _moment(
    gain: _Gain,
    peak_s: float,
    near: list[Moment],
    support: float,
    gains: list[_Gain],
    board: Scoreboard,
    sport: Sport,
) -> Moment:
    """One moment for the gain and whatever was detected there."""
    detected = max(near, key=lambda moment: moment.score, default=None)
    event = _name(gain, detected, board, sport.scoring)
    by_state, by_reaction = _importance(gain, peak_s, gains, board, sport.scoring), _reaction(support)
    score = float(sigmoid(np.array(by_state + by_reaction)))
    if gain.is_taken_back:
        event, score = f"disallowed_{event}", SCORING.disallowed_score
    elif event == "goal":
        score = 1 - (1 - GOAL_FLOOR) * (1 - score) / 2
    elif detected:
        score = max(score, detected.score)
    heard = detected.evidence if detected else {}
    return Moment(
        peak_s=peak_s,
        start_s=peak_s - sport.lead_s,
        end_s=peak_s
        + max(sport.tail_s, min(detected.end_s - peak_s, SCORING.longest_tail_s) if detected else 0),
        score=score,
        event=event,
        evidence=shares(heard | {_SIGNAL: score}, score),
        team=board.teams[gain.side] if board.teams else None,
        scoreline=gain.score,
    )


def clock_direction(board: Scoreboard, rules: ScoringRules) -> Literal["up", "down"] | None:
    rate = usual_rate(board.clock_runs)
    return rules.clock or ("up" if rate > 0 else "down" if rate < 0 else None)


def _name(gain: _Gain, detected: Moment | None, board: Scoreboard, rules: ScoringRules) -> str:
    names = rules.names | (rules.names_if_clock_rises if clock_direction(board, rules) == "up" else {})
    # A dunk says more than a basket does, but nothing says more than the greatest gain's name.
    heard = detected.event if detected and not detected.is_goal else None
    if heard and heard not in names.values() and gain.points < max(names, default=math.inf):
        return heard
    return names.get(gain.points, "score")


def _importance(
    gain: _Gain, at_s: float, gains: list[_Gain], board: Scoreboard, rules: ScoringRules
) -> float:
    """In log-odds, from its size, its rarity and the state of the game."""
    greatest = max(rules.steps or [it.points for it in gains if it.is_one_event(rules)])
    lead = gain.score[gain.side] - gain.score[1 - gain.side]
    apart_s = (board.changes[-1].last_seen_s - board.changes[0].at_s) / len(gains)
    importance = float(np.interp(gain.points / greatest, (0, 1), SCORING.size_range))
    if len(rules.steps) <= 1:  # With no sizes to go by, what is rare matters.
        importance += min(math.log(max(apart_s / SCORING.common_apart_s, 1)), SCORING.most_for_rarity)
    if 0 <= lead <= gain.points:
        importance += SCORING.taking_the_lead if lead else SCORING.drawing_level
    if abs(lead) <= SCORING.close_steps * greatest:
        importance += SCORING.last_seconds * _lateness(at_s, board, rules)
    elif abs(lead) > SCORING.decided_steps * greatest:
        importance += SCORING.decided
    return importance


def _lateness(at_s: float, board: Scoreboard, rules: ScoringRules) -> float:
    """From 0, until the end comes near, to 1."""
    clock_s, period = board.clock_at(at_s), board.period_at(at_s)
    if clock_s is None or not (rules.periods and rules.period_min):
        return 0
    period_s = 60 * rules.period_min
    if rules.clock == "up":
        left_s, is_last = rules.periods * period_s - clock_s, 1.0
    elif period is None:
        left_s, is_last = clock_s, SCORING.any_period
    else:
        left_s, is_last = clock_s, 1.0 if period >= rules.periods else SCORING.early_period
    return is_last * float(np.clip(1 - left_s / (SCORING.closing_share * period_s), 0, 1))


def _reaction(support: float) -> float:
    return float(np.clip(SCORING.reaction_weight * support, *SCORING.reaction_range))


def _is_refuted(goal: Moment, board: Scoreboard, missed: list[_Gain], rules: ScoringRules) -> bool:
    """Whether the score was seen before and well after it, and every change between is accounted for."""
    longest_lag_s = SCORING.longest_lags * rules.lag_s
    if any(it.before.last_seen_s - longest_lag_s <= goal.peak_s <= it.after.at_s for it in missed):
        return False
    return board.changes[0].at_s <= goal.peak_s <= board.changes[-1].last_seen_s - longest_lag_s / 2


def _without_goal(moment: Moment, scored: list[Moment], evidence: Evidence) -> Moment:
    """The replay of a real goal is no highlight. Anything else that sounded like a goal still is one."""
    if any(-SCORING.build_up_s <= moment.peak_s - it.peak_s <= SCORING.replays_s for it in scored):
        event, score = None, 0.0
    elif _DISALLOWED.search(words_between(evidence.cues, moment.peak_s, moment.peak_s + SCORING.replays_s)):
        event, score = "disallowed_goal", SCORING.disallowed_score
    elif evidence.events:
        event, score = "shot", SCORING.near_miss_score
    else:
        event, score = None, min(moment.score, GOAL_FLOOR)
    return replace(moment, event=event, score=score, evidence=shares(moment.evidence, score))


def _report(missed: list[_Gain]) -> list[str]:
    changes = [f"{it.after.score[0]}-{it.after.score[1]} by {clock(it.after.at_s)}" for it in missed]
    if not changes:
        return []
    return [f"The score changed, but the recording does not seem to show how: {', '.join(changes[:10])}."]
