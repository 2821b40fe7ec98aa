"""The rises of a scoreboard's score, and how much each mattered to the game."""

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from matchreel.detectors.parameters import SCORING
from matchreel.match.scoreboard import Score, Scoreboard, ScoreChange
from matchreel.sports import ScoringRules


@dataclass(frozen=True)
class Gain:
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

    def is_across_a_cut(self, board: Scoreboard) -> bool:
        return skipped_s(board, self.before.last_seen_s, self.after.at_s) > SCORING.longest_cut_s


def gains_of(board: Scoreboard) -> list[Gain]:
    gains: list[Gain] = []
    for before, after in pairwise(board.changes):
        if all(new >= old for old, new in zip(before.score, after.score, strict=True)):
            if after.score != before.score:
                gains.append(Gain(before, after, after.score))
        elif gains and _corrects(gains[-1], before, after):
            gains[-1] = replace(gains[-1], score=after.score)
    return gains


def _corrects(gain: Gain, before: ScoreChange, after: ScoreChange) -> bool:
    """Any other fall of the score starts a new game or map."""
    within = zip(gain.before.score, after.score, gain.score, strict=True)
    is_soon = after.at_s - gain.after.at_s <= SCORING.longest_review_s
    return gain.after is before and is_soon and all(low <= new <= high for low, new, high in within)


def skipped_s(board: Scoreboard, from_s: float, until_s: float) -> float:
    """How much of the match the recording skips there, as joined clips do."""
    left_out_s = 0.0
    for first, second in pairwise(board.clock_runs):
        if from_s <= second.start_s and first.end_s <= until_s and (rate := first.rate or second.rate):
            played_s = rate * (second.clock_s - first.clock_at(first.end_s))
            left_out_s += max(played_s - (second.start_s - first.end_s), 0)
    return left_out_s


def importance_of(
    gain: Gain, at_s: float, gains: list[Gain], board: Scoreboard, rules: ScoringRules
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
