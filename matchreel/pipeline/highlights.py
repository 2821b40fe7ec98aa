"""Describes each clip for people: who and when, a title, and why it was chosen. What is unknown stays out."""

from dataclasses import replace

from matchreel.evidence import Evidence, Moment
from matchreel.match.credit import Credits
from matchreel.match.mentions import Commentary
from matchreel.match.scoreboard import clock_text
from matchreel.match.teams import full_names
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
