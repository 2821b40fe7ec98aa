"""Turns the scoreboard's changes into scoring events, and unnames the goals that it did not show.

The scoreboard says that something happened. It changes late, so the sound and the words say when.
"""

import math
import re
from dataclasses import replace
from typing import Literal

import numpy as np

from matchreel.core.series import Floats, log_odds, sigmoid
from matchreel.core.text import clock
from matchreel.detectors.gains import Gain, gains_of, importance_of, skipped_s
from matchreel.detectors.log_odds import is_sound, shares, weighted_log_odds
from matchreel.detectors.parameters import SCORING
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.match.scoreboard import Scoreboard, usual_rate
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.sports import ScoringRules, Sport
from matchreel.transcripts.cues import words_between

_SIGNAL = "scoreboard"
_DISALLOWED = re.compile(
    r"disallow|ruled out|chalked off|(?:n't|not) (?:going to )?(?:count|stand)\b|no goal\b"
    r"|anula|no vale|zählt nicht|aberkannt|kein tor\b|refus[eé]|annul[eé]|отмен|не засчит",
    re.IGNORECASE,
)


def apply_scoreboard(detection: Detection, evidence: Evidence, sport: Sport) -> Detection:
    if (board := evidence.scoreboard) is None:
        return detection
    rules, support = sport.scoring, _support(detection, evidence)
    gains = gains_of(board)
    unexplained, scored, missed = list(detection.moments), list[Moment](), list[Gain]()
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


def _support(detection: Detection, evidence: Evidence) -> Floats:
    """For each second, how far the sound and the words stand over their medians, in log-odds."""
    parts = [part for signal, part in weighted_log_odds(evidence).items() if is_sound(signal)]
    if evidence.cues:
        parts.append(SCORING.words_weight * log_odds(detection.score).clip(*SCORING.words_range))
    total = sum(parts, np.zeros(len(detection.score)))
    return np.where(evidence.in_play, total - np.median(total[evidence.baseline]), -np.inf)


def _place(
    gain: Gain, board: Scoreboard, support: Floats, rules: ScoringRules, earliest_s: float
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
    if is_cut := gain.is_across_a_cut(board):
        # It most likely lies in what was left out, and the signals hear its aftermath across the cut.
        prior[seconds > first_new_s - SCORING.heard_across_s] = -np.inf
    place = np.argmax(support[seconds] + prior)
    second = int(seconds[place])
    left_out_s = skipped_s(board, from_s, first_new_s)
    is_sure = first_new_s - last_old_s <= SCORING.longest_blind_s and left_out_s <= SCORING.longest_cut_s
    heard = support[second] + (prior[place] if is_cut else 0)
    is_heard = heard >= SCORING.heard + math.log1p(left_out_s / SCORING.longest_cut_s) / 2
    return second if is_heard or (is_sure and np.isfinite(support[second])) else None


def _moment(
    gain: Gain,
    peak_s: float,
    near: list[Moment],
    support: float,
    gains: list[Gain],
    board: Scoreboard,
    sport: Sport,
) -> Moment:
    """One moment for the gain and whatever was detected there."""
    detected = max(near, key=lambda moment: moment.score, default=None)
    if detected and abs(detected.peak_s - peak_s) <= SCORING.nearest_peak_s:
        peak_s = min(detected.peak_s, gain.after.at_s)
    event = _name(gain, detected, board, sport.scoring)
    by_state, by_reaction = importance_of(gain, peak_s, gains, board, sport.scoring), _reaction(support)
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


def _name(gain: Gain, detected: Moment | None, board: Scoreboard, rules: ScoringRules) -> str:
    names = rules.names | (rules.names_if_clock_rises if clock_direction(board, rules) == "up" else {})
    # A dunk says more than a basket does, but nothing says more than the greatest gain's name.
    heard = detected.event if detected and not detected.is_goal else None
    if heard and heard not in names.values() and gain.points < max(names, default=math.inf):
        return heard
    return names.get(gain.points, "score")


def _reaction(support: float) -> float:
    return float(np.clip(SCORING.reaction_weight * support, *SCORING.reaction_range))


def _is_refuted(goal: Moment, board: Scoreboard, missed: list[Gain], rules: ScoringRules) -> bool:
    """Whether the score was seen before and well after it, and every change between is accounted for."""
    longest_lag_s = SCORING.longest_lags * rules.lag_s
    for gain in missed:
        latest_s = gain.after.at_s - SCORING.heard_across_s * gain.is_across_a_cut(board)
        if gain.before.last_seen_s - longest_lag_s <= goal.peak_s <= latest_s:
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


def _report(missed: list[Gain]) -> list[str]:
    changes = [f"{it.after.score[0]}-{it.after.score[1]} by {clock(it.after.at_s)}" for it in missed]
    if not changes:
        return []
    return [f"The score changed, but the recording does not seem to show how: {', '.join(changes[:10])}."]
