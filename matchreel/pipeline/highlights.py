"""Describes each clip for people: who and when, a title, and why it was chosen. What is unknown stays out."""

from dataclasses import replace

from matchreel.evidence import Evidence, Moment
from matchreel.match.credit import Credits
from matchreel.match.mentions import Commentary
from matchreel.match.scoreboard import clock_text
from matchreel.match.teams import full_names, team_shown_as
from matchreel.pipeline.titles import title
from matchreel.results import Highlight
from matchreel.signals.registry import SIGNALS
from matchreel.sports import ScoringRules
from matchreel.transcripts.cues import words_between

_REASONS = {name: signal.reason for name, signal in SIGNALS.items()} | {"feed": "the feed reports it"}
_LEAST_SHARE = 0.1
_MOST_REASONS = 3


def describe_clips(clips: list[Moment], evidence: Evidence, rules: ScoringRules) -> list[Highlight]:
    board, players = evidence.scoreboard, evidence.players
    credits = Credits(Commentary(evidence.cues, players, evidence.language)) if players else None
    teams = list(dict.fromkeys(it.team for it in players if it.team))
    shown = full_names(board.teams, teams) if board and board.teams else {}
    clips = [replace(clip, team=_team(clip, shown, teams)) for clip in clips]
    return [_highlight(_credited(it, credits, teams) if credits else it, evidence, rules) for it in clips]


def _team(clip: Moment, shown: dict[str, str], teams: list[str]) -> str | None:
    """As the line-up spells it, where that can be told."""
    by_feed = team_shown_as(clip.team, teams) if clip.team and "feed" in clip.evidence else None
    return shown.get(clip.team or "") or by_feed or clip.team


def _credited(clip: Moment, credits: Credits, teams: list[str]) -> Moment:
    """With the players that the commentary names, unless it is known to be the other side's moment."""
    # Where a penalty is given, the words name both the fouler and the fouled.
    is_award = clip.event == "penalty" and not clip.detail and "feed" in clip.evidence
    if clip.players or clip.detail == "own goal" or is_award:
        return clip
    named = credits.players(clip.event, clip.peak_s)
    if not named or (clip.team in teams and named[0].team not in (None, clip.team)):
        return clip
    return replace(clip, players=tuple(it.name for it in named), team=named[0].team or clip.team)


def _highlight(clip: Moment, evidence: Evidence, rules: ScoringRules) -> Highlight:
    board = evidence.scoreboard
    shown_s = board.clock_at(clip.peak_s) if board else None
    clock_s = clip.clock_s if shown_s is None else shown_s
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
        title=title(clip, board, rules, evidence.language),
        reason=reason(clip.evidence),
        players=list(clip.players),
        team=clip.team,
        clock=None if clock_s is None else clock_text(clock_s),
        scoreline=clip.scoreline or standing,
    )


def reason(evidence: dict[str, float]) -> str:
    """The signals with the greatest part in the score, as one sentence."""
    ranked = sorted(evidence, key=lambda signal: -evidence[signal])[:_MOST_REASONS]
    least = _LEAST_SHARE * sum(evidence.values())
    clauses = [_REASONS[it] for it in ranked if evidence[it] > least and it in _REASONS]
    *others, last = clauses or ["it stands out from the rest of the recording"]
    sentence = f"{', '.join(others)} and {last}" if others else last
    return f"{sentence[0].upper()}{sentence[1:]}."
