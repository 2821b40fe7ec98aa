"""Weighs whether a feed is this match's at all."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from matchreel.evidence import Detection, Evidence
from matchreel.match.alignment import Alignment
from matchreel.match.mentions import Commentary
from matchreel.match.placement import COULD_BE
from matchreel.match.teams import team_shown_as

# In log-odds. A feed that has its place from a clock is believed until they fall far. Any other must earn
# its place, and the more so the more events it has to show.
_LEAST_IF_ANCHORED, _LEAST_FOR_AN_EVENT = -8.0, 0.2
_ANOTHER_MATCH, _CONFIRMED = -2.0, 4.0
# The share of a side's players that its own match's commentary names, and that another's seems to.
_NAMED_IF_SAME, _NAMED_IF_OTHER = 0.75, 0.15
_WORDS_TO_NAME_MOST, _TOLD_IF_PLACED = 1500, 0.9
# The same sides may have met before, so names say little for a feed.
_MOST_FOR_A_SIDE = 1.0
_FOR_A_LACKING_GOAL, _FOR_A_LACKING_SCORE, _MOST_LACKING = -1.0, -3.0, 3
# For none, one and both of the scoreboard's teams being the feed's.
_BY_TEAMS_SHOWN = (-4.0, -1.0, 2.0)


class Belief(NamedTuple):
    is_usable: bool
    is_sure: bool
    """Only then can the feed take a name from what was detected."""
    doubt: str | None
    """Why it seems to be another match's, if it does."""


def belief_in(
    alignment: Alignment, commentary: Commentary, detection: Detection, evidence: Evidence
) -> Belief:
    clues = [
        (alignment.log_evidence, "the recording does not show its events"),
        *_by_goals_found(alignment, detection),
        *_by_names_said(alignment, commentary),
        *_by_sides(alignment, evidence),
    ]
    log_odds = sum(weight for weight, _ in clues)
    inside = sum(not it.is_outside for it in alignment.placements if it.entry.event.event != "kick_off")
    is_usable = log_odds >= (_LEAST_IF_ANCHORED if alignment.is_anchored else _LEAST_FOR_AN_EVENT * inside)
    is_sure = is_usable and (alignment.is_anchored or log_odds >= _CONFIRMED)
    return Belief(is_usable, is_sure, min(clues)[1] if not is_usable and log_odds < _ANOTHER_MATCH else None)


def _by_goals_found(alignment: Alignment, detection: Detection) -> Iterator[tuple[float, str]]:
    goals = [it for it in alignment.placements if it.entry.event.event == "goal"]
    lacked = [
        moment
        for moment in detection.moments
        if moment.is_goal and all(it.chance_near(moment.peak_s) < COULD_BE for it in goals)
    ]
    if not alignment.is_anchored:
        yield _FOR_A_LACKING_GOAL * min(len(lacked), _MOST_LACKING), "it lacks the goals that were heard"
    # A feed may list a few chosen moments, but then those are there.
    if goals and not any(it.is_placed for it in goals):
        shown = sum(bool(moment.scoreline) for moment in lacked)
        yield _FOR_A_LACKING_SCORE * min(shown, _MOST_LACKING), "it lacks the scoreboard's goals"


def _by_names_said(alignment: Alignment, commentary: Commentary) -> Iterator[tuple[float, str]]:
    """Side by side, since a feed of one team's next match has half of its names right."""
    if not commentary.is_cased:
        return
    by_length = 1 - math.exp(-len(commentary.words) / _WORDS_TO_NAME_MOST)
    sides: dict[str | None, dict[str, float]] = {}
    for it in sorted(alignment.placements, key=lambda it: it.is_placed):
        if (event := it.entry.event).player and (it.is_placed or not it.is_outside):
            sides.setdefault(event.team, {})[event.player] = max(by_length, _TOLD_IF_PLACED * it.is_placed)
    for team, chances in sides.items():
        unheard = [it for name, it in chances.items() if not (commentary.times_named(name)[1] > 0.9).any()]
        heard = len(chances) - len(unheard)
        log_odds = heard * math.log(_NAMED_IF_SAME / _NAMED_IF_OTHER)
        log_odds += sum(math.log((1 - _NAMED_IF_SAME * it) / (1 - _NAMED_IF_OTHER * it)) for it in unheard)
        whose = f"{len(chances)} {team} players" if team else f"{len(chances)} players"
        yield min(log_odds, _MOST_FOR_A_SIDE), f"the commentary names {heard or 'none'} of its {whose}"


def _by_sides(alignment: Alignment, evidence: Evidence) -> Iterator[tuple[float, str]]:
    feed = [it.entry.event for it in alignment.placements]
    names = {event.player for event in feed if event.player}
    if names and evidence.players and names.isdisjoint(player.name for player in evidence.players):
        yield -float(len(names)), "none of its players is in the line-up"
    teams = {event.team for event in feed if event.team and event.team.lower() not in ("home", "away")}
    if len(teams) == 2 and evidence.scoreboard and (shown := evidence.scoreboard.teams):
        known = {team_shown_as(side, teams) for side in shown} - {None}
        yield _BY_TEAMS_SHOWN[len(known)], f"the scoreboard shows {' and '.join(shown)}"
