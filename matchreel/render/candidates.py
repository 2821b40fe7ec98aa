"""What a reel may draw on, each with the room that it may fill."""

import math
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import peaks, running_mean
from matchreel.render.cuts import Cut, Interval
from matchreel.render.filters import is_forced, showable_with, wanted_cuts
from matchreel.render.options import ReelOptions, event_key
from matchreel.render.spans import Span
from matchreel.render.verdicts import Verdict, gaps_between, room_around
from matchreel.results import Analysis, Result

# A learned span lets a cut run past its highlight's own edges, up to this many leads and tails.
_REACH = 1.5
SHORTEST_CUT_S = 6.0
# A quarter of broadcasters' own cuts are this short. It is for fillers, and events that they seldom keep.
_BRIEF_CUT_S, _SELDOM_KEPT_WORTH = 4.0, 0.2
_FILLER_LEAST_CHANCE = 0.05
_FILLER_LEAST_REACH_S, _FILLER_MOST_REACH_S = 3, 10
_FILLER_SPAN = Span(lead_s=6, tail_s=7, worth=1)
# The forecast underrates a goal's replays.
_REPLAY_WITHIN_S, _REPLAY_WEIGHT = 60, 1.7


@dataclass(frozen=True)
class Candidate:
    room: Cut
    span: Span
    weight: float
    shortest_s: float
    forced: bool = False
    accepted: bool = False
    match: int = 0
    """Its place in a round-up."""
    turn: int = 0
    """In a round-up, how many of its own match rank above it."""

    @property
    def is_goal(self) -> bool:
        """A weight under 1 makes a goal an event like any other."""
        return event_key(self.room.event) == "goal" and self.weight >= 1

    @property
    def merit(self) -> tuple[bool, float]:
        return self.is_goal, self.weight * self.room.score


def find_candidates(
    result: Result, options: ReelOptions, spans: Mapping[str, Span], verdicts: Sequence[Verdict]
) -> list[Candidate]:
    """No room overlaps another, and none is longer than the reel unless it may be shortened."""
    accepted = {verdict.highlight for verdict in verdicts if verdict.verdict == "accepted"}
    free = showable_with(result, options, verdicts)
    rejected = [verdict for verdict in verdicts if verdict.verdict == "rejected"]
    unrejected = gaps_between(
        ((each.start_s, each.end_s) for each in rejected if each.highlight not in options.include),
        result.duration_s,
    )
    exact, flexible, own_cuts = [], [], []
    for cut in wanted_cuts(result, options, verdicts):
        span = spans.get(event_key(cut.event))
        candidate = Candidate(
            room=cut,
            span=span or _own_span(cut, spans),
            weight=options.weights.get(event_key(cut.event), 1),
            shortest_s=_BRIEF_CUT_S if span and span.worth < _SELDOM_KEPT_WORTH else SHORTEST_CUT_S,
            forced=is_forced(cut, options),
            accepted=accepted.issuperset(cut.highlights),
        )
        if not cut.exact:
            room = _widened(cut, span, room_around(cut, free)) if span else cut
            flexible.append(replace(candidate, room=_confined(room, unrejected)))
            own_cuts.append(cut)
        elif candidate.forced or cut.duration_s <= options.seconds + 1e-6:
            exact.append(candidate)
    _share_overlaps(flexible, own_cuts)
    flexible = [each for each in flexible if each.room.duration_s > 0]
    return _around_exact(flexible, _without_overlaps(exact, options.seconds), result.duration_s)


def find_fillers(
    analysis: Analysis, candidates: Sequence[Candidate], options: ReelOptions
) -> list[Candidate]:
    """Stretches that are no highlight but that a broadcaster would keep, such as near misses and replays.

    They lie at the peaks of the timeline's `editor`, clear of highlights and breaks.
    A filter by event, player or team allows none.
    """
    result, editor = analysis.result, analysis.timeline.editor
    weight = options.weights.get(event_key(None), 1)
    if not editor or options.events or options.players or options.teams or not weight:
        return []
    least_s, most_s = 2 * _FILLER_LEAST_REACH_S + 1, _FILLER_MOST_REACH_S
    chance = running_mean(np.array(editor[: int(result.duration_s)]), least_s)
    free = np.ones(len(chance), bool)
    for taken in ([each.room for each in candidates], result.highlights, result.breaks):
        for each in taken:
            free[max(int(each.start_s), 0) : math.ceil(each.end_s)] = False
    for join_s in result.joins_s:
        free[int(join_s) : int(join_s) + 1] = False
    goals_s = [each.room.peak_s for each in candidates if each.is_goal]
    has_room = running_mean(free.astype(float), least_s) > 1 - 1e-6
    fillers = []
    for peak in peaks(chance * has_room, 2 * most_s):
        if has_room[peak] and chance[peak] >= _FILLER_LEAST_CHANCE:
            lead, tail = (np.cumprod(side[:most_s]).sum() for side in (free[peak::-1], free[peak:]))
            room = Cut(
                start_s=peak + 1 - lead,
                end_s=peak + tail,
                peak_s=peak + 0.5,
                score=round(chance[peak], 3),
                event=None,
                highlights=(),
            )
            is_replay = any(0 < peak - goal_s < _REPLAY_WITHIN_S for goal_s in goals_s)
            its_weight = weight * _REPLAY_WEIGHT if is_replay else weight
            fillers.append(Candidate(room, _FILLER_SPAN, its_weight, _BRIEF_CUT_S))
    return fillers


def merged(one: Candidate, other: Candidate) -> Candidate:
    """Two that touch or overlap as one, named after the better."""
    better, rooms = max(one, other, key=lambda each: each.merit), (one.room, other.room)
    room = better.room.between(min(each.start_s for each in rooms), max(each.end_s for each in rooms))
    numbers = tuple(sorted(one.room.highlights + other.room.highlights))
    return replace(
        better,
        room=room.model_copy(update={"highlights": numbers, "exact": one.room.exact or other.room.exact}),
        forced=one.forced or other.forced,
        accepted=one.accepted or other.accepted,
    )


def _own_span(cut: Cut, spans: Mapping[str, Span]) -> Span:
    """For an event with no learned span. It is worth as much as a middling one that has."""
    return Span(
        lead_s=max(cut.peak_s - cut.start_s, 1) / _REACH,
        tail_s=max(cut.end_s - cut.peak_s, 1) / _REACH,
        worth=statistics.median([span.worth for span in spans.values()] or [1]),
    )


def _widened(cut: Cut, span: Span, limits: Interval) -> Cut:
    return cut.between(
        min(cut.start_s, max(cut.peak_s - _REACH * span.lead_s, limits[0])),
        max(cut.end_s, min(cut.peak_s + _REACH * span.tail_s, limits[1])),
    )


def _confined(cut: Cut, intervals: Sequence[Interval]) -> Cut:
    """Its part in the interval that holds its peak."""
    around_peak = ((start, end) for start, end in intervals if start <= cut.peak_s <= end)
    start_s, end_s = next(around_peak, (cut.start_s, cut.end_s))
    return cut.between(max(cut.start_s, start_s), min(cut.end_s, end_s))


def _share_overlaps(candidates: list[Candidate], own: Sequence[Cut]) -> None:
    for place in range(1, len(candidates)):
        before, after = candidates[place - 1].room, candidates[place].room
        if before.end_s > after.start_s:
            earliest_s, latest_s = sorted((own[place - 1].end_s, own[place].start_s))
            border_s = min(max((before.end_s + after.start_s) / 2, earliest_s), latest_s)
            border_s = min(max(border_s, before.peak_s), after.peak_s)
            before = before.between(before.start_s, min(before.end_s, border_s))
            after = after.between(max(after.start_s, border_s), after.end_s)
            candidates[place - 1] = replace(candidates[place - 1], room=before)
            candidates[place] = replace(candidates[place], room=after)


def _without_overlaps(exact: list[Candidate], most_s: float) -> list[Candidate]:
    """An editor's cuts that overlap become one or, if that is too long, the better stays."""
    apart: list[Candidate] = []
    for candidate in sorted(exact, key=lambda each: each.room.start_s):
        if apart and candidate.room.start_s < apart[-1].room.end_s:
            before = apart.pop()
            both = merged(before, candidate)
            fits = both.room.duration_s <= most_s + 1e-6 or (before.forced and candidate.forced)
            candidate = both if fits else max(before, candidate, key=lambda each: (each.forced, each.merit))
        apart.append(candidate)
    return apart


def _around_exact(flexible: list[Candidate], whole: list[Candidate], duration_s: float) -> list[Candidate]:
    """An editor's cuts give up nothing, and take in the highlights whose peaks they hold."""
    gaps = gaps_between(((each.room.start_s, each.room.end_s) for each in whole), duration_s)
    outside = []
    for candidate in flexible:
        peak_s = candidate.room.peak_s
        for place, holder in enumerate(whole):
            if holder.room.start_s <= peak_s <= holder.room.end_s:
                whole[place] = merged(holder, replace(candidate, room=candidate.room.between(peak_s, peak_s)))
                break
        else:
            outside.append(replace(candidate, room=_confined(candidate.room, gaps)))
    return whole + outside
