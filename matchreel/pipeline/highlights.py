"""Describes each clip for people: who and when, a title, and why it was chosen. What is unknown stays out."""

from dataclasses import replace

from matchreel.core.text import clock
from matchreel.detectors.scoring_events import clock_direction
from matchreel.evidence import Evidence, Moment
from matchreel.match.credit import Credits
from matchreel.match.names import Commentary, surname
from matchreel.match.scoreboard import Scoreboard, clock_text
from matchreel.match.teams import full_names
from matchreel.results import Highlight
from matchreel.signals.registry import SIGNALS
from matchreel.sports import ScoringRules
from matchreel.transcripts.cues import words_between

_REASONS = {name: signal.reason for name, signal in SIGNALS.items()} | {"feed": "the feed reports it"}
_LEAST_SHARE = 0.1
_MOST_REASONS = 3


def describe_clips(clips: list[Moment], evidence: Evidence, rules: ScoringRules) -> list[Highlight]:
    board, players = evidence.scoreboard, evidence.players
    credits = Credits(Commentary(evidence.cues, players)) if players else None
    teams = (
        full_names(board.teams, filter(None, (it.team for it in players))) if board and board.teams else {}
    )
    return [_highlight(_credited(clip, credits, teams), evidence, rules) for clip in clips]


def _credited(clip: Moment, credits: Credits | None, teams: dict[str, str]) -> Moment:
    """With the players that the commentary names, unless the scoreboard says that the other side scored."""
    team = teams.get(clip.team or "", clip.team)
    named = credits.players(clip.event, clip.peak_s) if credits and not clip.players else ()
    if not named or (team in teams.values() and named[0].team not in (None, team)):
        return replace(clip, team=team)
    return replace(clip, players=tuple(it.name for it in named), team=team or named[0].team)


def _highlight(clip: Moment, evidence: Evidence, rules: ScoringRules) -> Highlight:
    board = evidence.scoreboard
    clock_s = board.clock_at(clip.peak_s) if board else None
    # The bug changes late, so what it shows at a goal that it did not confirm is the score before.
    standing = board.score_at(clip.peak_s) if board and not clip.is_goal else None
    return Highlight(
        start_s=round(clip.start_s, 3),
        end_s=round(clip.end_s, 3),
        peak_s=round(clip.peak_s, 3),
        score=round(clip.score, 3),
        event=clip.event,
        commentary=words_between(evidence.cues, clip.start_s, clip.end_s),
        evidence={signal: round(part, 3) for signal, part in clip.evidence.items()},
        title=title(clip, _when(clip, board, rules)),
        reason=reason(clip.evidence),
        players=list(clip.players),
        team=clip.team,
        clock=None if clock_s is None else clock_text(clock_s),
        scoreline=clip.scoreline or standing,
    )


def _when(clip: Moment, board: Scoreboard | None, rules: ScoringRules) -> str:
    """By the match's clock where that is known, and else by the recording's. Feeds round and run late."""
    if board and (clock_s := board.clock_at(clip.peak_s)) is not None:
        if (direction := clock_direction(board, rules)) == "up":
            return f"{_minute(clock_s, board.period_at(clip.peak_s), rules)}'"
        if direction == "down":
            return f"with {clock(clock_s)} left"
    return f"{clip.minute}'" if clip.minute else f"at {clock(clip.peak_s)}"


def _minute(clock_s: float, period: int | None, rules: ScoringRules) -> str:
    """As football counts: 28:02 is in the 29th, and added time is 45+2."""
    minute, period = int(clock_s // 60) + 1, period or 0
    if (
        rules.period_min
        and 0 < period <= (rules.periods or 0)
        and minute > (end := period * rules.period_min)
    ):
        return f"{end}+{minute - end}"
    return str(minute)


def title(clip: Moment, when: str) -> str:
    """`Sánchez 29' (2-0)`, `Yellow card: Monreal 55'`, or with nothing known, `Highlight at 2:29`."""
    name = surname(clip.players[0]) if clip.players else None
    event = (clip.event or "highlight").replace("_", " ")
    if clip.detail == "own goal":
        event = clip.detail
    elif clip.detail and clip.detail != "penalty":
        event = f"{clip.detail} {event}" if clip.event == "penalty" else f"{event} ({clip.detail})"
    event = event[:1].upper() + event[1:]
    if clip.is_goal and name:
        subject = f"{name} ({clip.detail})" if clip.detail else name
    else:
        subject = f"{event} (penalty)" if clip.detail == "penalty" else event
        # An own goal counts for the other team, so naming either could mislead.
        if who := name or (clip.team if clip.detail != "own goal" else None):
            subject += f": {who}"
    score = f" ({clip.scoreline[0]}-{clip.scoreline[1]})" if clip.scoreline else ""
    return f"{subject} {when}{score}"


def reason(evidence: dict[str, float]) -> str:
    """The signals with the greatest part in the score, as one sentence."""
    ranked = sorted(evidence, key=lambda signal: -evidence[signal])[:_MOST_REASONS]
    least = _LEAST_SHARE * sum(evidence.values())
    clauses = [_REASONS[it] for it in ranked if evidence[it] > least and it in _REASONS]
    *others, last = clauses or ["it stands out from the rest of the recording"]
    sentence = f"{', '.join(others)} and {last}" if others else last
    return f"{sentence[0].upper()}{sentence[1:]}."
