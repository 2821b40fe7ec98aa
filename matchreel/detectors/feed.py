"""Makes a highlight of each event of a feed. The feed says that it happened, and the recording says when."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from matchreel.core.text import clock
from matchreel.detectors.feed_belief import belief_in
from matchreel.detectors.feed_likelihood import Likelihoods
from matchreel.detectors.feed_moments import merge
from matchreel.detectors.log_odds import shares
from matchreel.detectors.parameters import SCORING
from matchreel.detectors.scoring_events import clock_direction
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.match.alignment import align
from matchreel.match.events import CARDS
from matchreel.match.feed import FeedEvent
from matchreel.match.match_clock import Entry
from matchreel.match.mentions import Commentary
from matchreel.match.names import find_player
from matchreel.match.placement import COULD_BE, Placement
from matchreel.match.players import Player
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.sports import Sport

_PENALTY_TAKEN_WITHIN_S = 180
_ADDED_TIME_S = 360
_MOST_LISTED = 25
_LEAST_FOR_A_GOALLESS_MATCH = 4
_LOOSE = "The recording says little for the feed: check that it is this match's."


def apply_feed(detection: Detection, evidence: Evidence, sport: Sport) -> Detection:
    if not evidence.feed or not len(detection.score):
        return detection
    feed = _each_once([_as_in_line_up(event, evidence.players) for event in evidence.feed])
    named = {event.player: Player(name=event.player) for event in feed if event.player}
    players = list((named | {it.name: it for it in evidence.players}).values())
    commentary = Commentary(evidence.cues, players, evidence.language)
    board = evidence.scoreboard
    alignment = align(
        feed,
        lru_cache(64)(Likelihoods(detection, evidence, commentary).of),
        evidence.duration_s,
        board,
        clock_direction(board, sport.scoring) if board else sport.scoring.clock,
    )
    belief = belief_in(alignment, commentary, detection, evidence)
    if belief.doubt:
        return _warned(
            detection, [f"The feed seems to be for another match, and was not used: {belief.doubt}."]
        )
    highlights = [it for it in _with_penalties_scored(alignment.placements) if it.entry.event.is_highlight]
    if not belief.is_usable:
        return _warned(
            detection, [*_report([replace(it, is_outside=False) for it in highlights], []), _LOOSE]
        )
    facts, guesses, crowded_out = merge([it for it in highlights if it.is_placed], detection, sport)
    is_sure = belief.is_sure and any(it.is_placed for it in alignment.placements)
    wrong = [it for it in guesses if is_sure and _is_missing_from_feed(it, alignment.placements)]
    moments = [*facts, *(_unnamed(it, evidence) if it in wrong else it for it in guesses)]
    warnings = _report(
        [it for it in highlights if not it.is_placed] + crowded_out, [it for it in wrong if it.is_goal]
    )
    return _warned(replace(detection, moments=moments), warnings + [_LOOSE] * (not belief.is_sure))


def _as_in_line_up(event: FeedEvent, players: Sequence[Player]) -> FeedEvent:
    if not event.player or not (player := find_player(event.player, players, event.team)):
        return event
    team = event.team if event.detail == "own goal" else player.team or event.team
    return event.model_copy(update={"player": player.name, "team": team})


def _each_once(feed: Sequence[FeedEvent]) -> list[FeedEvent]:
    """Tickers repeat a row, and list a second yellow card beside its red one."""

    def incident(event: FeedEvent) -> FeedEvent:
        return event.model_copy(update={"event": "card", "detail": None}) if event.event in CARDS else event

    kept: dict[FeedEvent | int, FeedEvent] = {}
    for place, event in enumerate(feed):
        key = incident(event) if event.player and event.event in ("goal", *CARDS) else place
        if (first := kept.setdefault(key, event)).event != event.event:
            kept[key] = first.model_copy(update={"event": "red_card", "detail": "second yellow"})
    return list(kept.values())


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
    # A feed may leave cards out, and a few rows with no goal may be just some chosen moments.
    listed = sum(it.entry.event.event in (*CARDS, "substitution") for it in placements)
    if not alike and (not moment.is_goal or listed < _LEAST_FOR_A_GOALLESS_MATCH):
        return False
    for it in alike:
        if it.entry.event.event == "penalty":
            # Some feeds give a scored penalty as `penalty` alone.
            is_open = it.entry.event.is_penalty_award and not any(
                _settles(kick.entry, it.entry) for kick in alike
            )
            if is_open and abs(it.instant_s - moment.peak_s) < _PENALTY_TAKEN_WITHIN_S:
                return False
        elif not it.is_placed and it.chance_near(moment.peak_s) > COULD_BE:
            return False
    last = next(it for it in reversed(placements) if it.is_placed)
    stops_at_half_time = last.entry.period == placements[-1].entry.period == 1
    return not stops_at_half_time or moment.peak_s < last.instant_s + last.entry.left_s + _ADDED_TIME_S


def _unnamed(moment: Moment, evidence: Evidence) -> Moment:
    """What sounded like a goal is still a highlight."""
    score = min(moment.score, SCORING.near_miss_score if evidence.events else GOAL_FLOOR)
    return replace(moment, event=None, score=score, evidence=shares(moment.evidence, score))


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
