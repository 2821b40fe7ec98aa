"""Makes a highlight of each event of a feed. The feed says that it happened, and the recording says when."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from matchreel.core.text import clock
from matchreel.detectors.feed_likelihood import Likelihoods
from matchreel.detectors.feed_moments import merge
from matchreel.detectors.log_odds import shares
from matchreel.detectors.parameters import SCORING
from matchreel.detectors.scoring_events import clock_direction
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.match.alignment import Alignment, align
from matchreel.match.events import CARDS
from matchreel.match.feed import FeedEvent
from matchreel.match.match_clock import Entry
from matchreel.match.mentions import Commentary
from matchreel.match.names import find_player
from matchreel.match.placement import Placement
from matchreel.match.players import Player
from matchreel.match.teams import team_shown_as
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.sports import Sport

# Log-odds that the feed is this match's. One that has its place from a clock is believed until they fall
# far, and any other must earn its place. Only a confirmed one can take a name from what was detected.
_LEAST_IF_ANCHORED, _LEAST, _CONFIRMED = -6.0, 0.0, 4.0
_ANOTHER_MATCH = -2.0
# The share of a feed's players that its own match's commentary names, and that another's seems to.
_NAMED_IF_SAME, _NAMED_IF_OTHER = 0.7, 0.15
_WORDS_TO_NAME_MOST = 1500
# Half of the names may be right in another of a team's matches, so names say little for a feed.
_MOST_FOR_NAMES = 1.0
_FOR_A_LACKING_GOAL, _MOST_LACKING = -1.0, 3
# For none, one and both of the scoreboard's teams being the feed's.
_BY_TEAMS_SHOWN = (-4.0, -1.0, 2.0)
_PENALTY_TAKEN_WITHIN_S = 180
_ADDED_TIME_S = 360
_COULD_BE = 0.02
_MOST_LISTED = 10


def apply_feed(detection: Detection, evidence: Evidence, sport: Sport) -> Detection:
    if not evidence.feed or not len(detection.score):
        return detection
    feed = [_as_in_line_up(event, evidence.players) for event in evidence.feed]
    named = {event.player: Player(name=event.player) for event in feed if event.player}
    commentary = Commentary(evidence.cues, list((named | {it.name: it for it in evidence.players}).values()))
    board = evidence.scoreboard
    alignment = align(
        feed,
        lru_cache(64)(Likelihoods(detection, evidence, commentary).of),
        evidence.duration_s,
        board,
        clock_direction(board, sport.scoring) if board else sport.scoring.clock,
    )
    belief, doubt = _belief(alignment, commentary, detection, evidence)
    highlights = [it for it in _with_penalties_scored(alignment.placements) if it.entry.event.is_highlight]
    if belief < (_LEAST_IF_ANCHORED if alignment.is_anchored else _LEAST):
        if belief < _ANOTHER_MATCH:
            return _warned(detection, [f"The feed seems to be for another match, and was not used: {doubt}."])
        return _warned(detection, _report([replace(it, is_outside=False) for it in highlights], []))
    facts, guesses = merge([it for it in highlights if it.is_placed], detection, sport)
    is_sure = any(it.is_placed for it in alignment.placements) and (
        alignment.is_anchored or belief >= _CONFIRMED
    )
    wrong = [it for it in guesses if is_sure and _is_missing_from_feed(it, alignment.placements)]
    moments = [*facts, *(_unnamed(it, evidence) if it in wrong else it for it in guesses)]
    warnings = _report([it for it in highlights if not it.is_placed], [it for it in wrong if it.is_goal])
    return _warned(replace(detection, moments=moments), warnings)


def _as_in_line_up(event: FeedEvent, players: Sequence[Player]) -> FeedEvent:
    if not event.player or not (player := find_player(event.player, players, event.team)):
        return event
    team = event.team if event.detail == "own goal" else player.team or event.team
    return event.model_copy(update={"player": player.name, "team": team})


def _belief(
    alignment: Alignment, commentary: Commentary, detection: Detection, evidence: Evidence
) -> tuple[float, str]:
    """The log-odds that the feed is this match's, and what speaks most against that."""
    feed = [it.entry.event for it in alignment.placements]
    parts = {"the recording does not show its events": alignment.log_evidence}
    if not alignment.is_anchored:
        goals = [it for it in alignment.placements if it.entry.event.event == "goal"]
        heard_s = [moment.peak_s for moment in detection.moments if moment.is_goal]
        lacks = sum(all(it.chance_near(at_s) < _COULD_BE for it in goals) for at_s in heard_s)
        parts["it lacks the goals that were heard"] = _FOR_A_LACKING_GOAL * min(lacks, _MOST_LACKING)
    names = {event.player for event in feed if event.player and event.is_highlight}
    if names and commentary.words and commentary.is_cased:
        heard = sum(int((commentary.times_named(name)[1] > 0.9).any()) for name in names)
        chance = 1 - math.exp(-len(commentary.words) / _WORDS_TO_NAME_MOST)
        log_odds = heard * math.log(_NAMED_IF_SAME / _NAMED_IF_OTHER)
        log_odds += (len(names) - heard) * math.log(
            (1 - _NAMED_IF_SAME * chance) / (1 - _NAMED_IF_OTHER * chance)
        )
        parts[f"the commentary names {heard or 'none'} of its {len(names)} players"] = min(
            log_odds, _MOST_FOR_NAMES
        )
    if names and evidence.players and names.isdisjoint(player.name for player in evidence.players):
        parts["none of its players is in the line-up"] = -float(len(names))
    teams = {event.team for event in feed if event.team} - {"home", "away", "Home", "Away"}
    if len(teams) == 2 and evidence.scoreboard and (shown := evidence.scoreboard.teams):
        known = {team_shown_as(side, teams) for side in shown} - {None}
        parts[f"the scoreboard shows {' and '.join(shown)}"] = _BY_TEAMS_SHOWN[len(known)]
    return sum(parts.values()), min(parts, key=lambda doubt: parts[doubt])


def _with_penalties_scored(placements: list[Placement]) -> list[Placement]:
    """A goal that comes straight after a penalty was given is that penalty."""
    marked = list(placements)
    kicks = [place for place, it in enumerate(marked) if it.entry.event.event in ("goal", "penalty")]
    for first, second in itertools.pairwise(kicks):
        entry = marked[second].entry
        if _settles(entry, marked[first].entry) and entry.event.event == "goal" and not entry.event.detail:
            scored = entry.event.model_copy(update={"detail": "penalty"})
            marked[second] = replace(marked[second], entry=replace(entry, event=scored))
    return marked


def _settles(kick: Entry, award: Entry) -> bool:
    is_soon = award.period == kick.period and 0 <= kick.clock_s - award.clock_s <= _PENALTY_TAKEN_WITHIN_S
    return is_soon and award.event.is_penalty_award and not kick.event.is_penalty_award


def _is_missing_from_feed(moment: Moment, placements: Sequence[Placement]) -> bool:
    """Whether it is a goal or a card that the feed would have, and that none of its events could be."""
    if not moment.is_goal and moment.event not in CARDS:
        return False
    alike = [
        it for it in placements if it.entry.event.event in (("goal", "penalty") if moment.is_goal else CARDS)
    ]
    if not alike and not moment.is_goal:
        return False
    for it in alike:
        if it.entry.event.event == "penalty":
            # Some feeds give a scored penalty as `penalty` alone.
            is_open = it.entry.event.is_penalty_award and not any(
                _settles(kick.entry, it.entry) for kick in alike
            )
            if is_open and abs(it.instant_s - moment.peak_s) < _PENALTY_TAKEN_WITHIN_S:
                return False
        elif not it.is_placed and it.chance_near(moment.peak_s) > _COULD_BE:
            return False
    last = next(it for it in reversed(placements) if it.is_placed)
    stops_at_half_time = last.entry.period == placements[-1].entry.period == 1
    return not stops_at_half_time or moment.peak_s < last.instant_s + last.entry.left_s + _ADDED_TIME_S


def _unnamed(moment: Moment, evidence: Evidence) -> Moment:
    """What sounded like a goal is still a highlight."""
    score = min(moment.score, SCORING.near_miss_score if evidence.events else GOAL_FLOOR)
    event = "shot" if moment.is_goal and evidence.events else None
    return replace(moment, event=event, score=score, evidence=shares(moment.evidence, score))


def _warned(detection: Detection, warnings: list[str]) -> Detection:
    return replace(detection, warnings=(*detection.warnings, *warnings))


def _report(unplaced: list[Placement], false_goals: list[Moment]) -> list[str]:
    lists = {
        "These events of the feed could not be placed": [
            str(it.entry.event) for it in unplaced if not it.is_outside
        ],
        "These events of the feed seem to lie outside the recording": [
            str(it.entry.event) for it in unplaced if it.is_outside
        ],
        "These sounded like goals, but the feed has none there": [clock(it.peak_s) for it in false_goals],
    }
    return [
        f"{opening}: {', '.join(items[:_MOST_LISTED])}"
        + (f" and {len(items) - _MOST_LISTED} more." if len(items) > _MOST_LISTED else ".")
        for opening, items in lists.items()
        if items
    ]
