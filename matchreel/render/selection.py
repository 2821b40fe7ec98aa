"""Chooses what a reel holds. It reads no media.

Highlights enter in order of rank, so none is left out for a worse one, and fillers come after them all.
Each second near a highlight has a value that falls away from the peak. Each highlight offers its best
stretch of every length, and a knapsack decides how far down the ranks to go and how long each cut is.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.errors import InvalidInput, NothingToShow
from matchreel.render.candidates import Candidate, find_candidates, find_fillers, merged, wanted_cuts
from matchreel.render.cuts import Cut
from matchreel.render.knapsack import best_offers
from matchreel.render.options import ReelOptions, event_key
from matchreel.render.spans import Span, learned_spans
from matchreel.render.verdicts import Verdict, cuts_to_show
from matchreel.results import Analysis, Result

_TRIM_STEP_S = 0.5
_PEAK_MARGIN_S = 2.0
_TICKS_PER_S = 10
_FULL_ENOUGH = 0.97
_SHORTFALL_COST = 1e7
_TIMELINE_PART = 0.1
_EDITOR_PART = 3


class _Stretch(NamedTuple):
    start_s: float
    end_s: float
    value: float


def check_reel(result: Result, options: ReelOptions, verdicts: Sequence[Verdict]) -> None:
    """Quickly refuses options that name no highlight, or leave none."""
    if not find_candidates(result, options, {}, verdicts):
        raise NothingToShow(_why_nothing(result, options, verdicts))


def plan_reel(
    analysis: Analysis,
    options: ReelOptions,
    verdicts: Sequence[Verdict] = (),
    spans: Mapping[str, Span] | None = None,
) -> list[Cut]:
    """The best cuts that fit `options.seconds`, in the reel's order, before they snap. None overlap."""
    result, timeline = analysis.result, analysis.timeline
    spans = learned_spans(result.sport) if spans is None else spans
    ranked, all_fit = _ranked(result, options, spans, verdicts)
    candidates = ranked + (find_fillers(analysis, ranked, options) if all_fit and not verdicts else [])
    curves = np.array(timeline.score or [0.0]), np.array(timeline.editor or [0.0])
    offers = [_stretches(candidate, options, curves, timeline.step_s) for candidate in candidates]
    for stretches in offers[len(ranked) :]:
        stretches.append(_Stretch(0, 0, 0))
    groups = [[(_ticks(each.end_s - each.start_s), each.value) for each in group] for group in offers]
    most, needed = _budget(options), max(sum(map(_is_needed, ranked)), 1)
    places = best_offers(groups, math.ceil(most * _FULL_ENOUGH), most, _SHORTFALL_COST, needed)
    chosen = _joined(
        [
            replace(candidate, room=candidate.room.between(stretches[place].start_s, stretches[place].end_s))
            for candidate, stretches, place in zip(candidates, offers, places, strict=False)
            if stretches[place].end_s
        ],
        result.joins_s,
    )
    if options.order == "best":
        chosen.sort(key=lambda each: (bool(each.room.highlights) or each.accepted, each.merit), reverse=True)
    return [candidate.room for candidate in chosen]


def _ranked(
    result: Result, options: ReelOptions, spans: Mapping[str, Span], verdicts: Sequence[Verdict]
) -> tuple[list[Candidate], bool]:
    """The best first, as many as fit at their shortest, and whether that is all of them."""
    candidates = find_candidates(result, options, spans, verdicts)
    candidates.sort(key=lambda each: (each.forced, each.is_goal, each.accepted, each.merit), reverse=True)
    fitting = [candidate for candidate in candidates if candidate.forced]

    def least(candidate: Candidate) -> int:
        return _ticks(_shortest_s(candidate, options))

    spare = _budget(options) - sum(map(least, fitting))
    if spare < 0:
        raise InvalidInput(
            f"the {len(set(options.include))} included highlights do not fit in {options.seconds:g} s: "
            f"allow {sum(map(least, fitting)) / _TICKS_PER_S:g} s"
        )
    # One goal that an editor made long must not cost several others their places.
    goals = [each for each in candidates if each.is_goal and not each.forced]
    offers = [[(0, 0.0), (least(goal), 1 + goal.room.score + goal.accepted)] for goal in goals]
    fitting += [goal for goal, taken in zip(goals, best_offers(offers, 0, spare, 0), strict=True) if taken]
    spare = _budget(options) - sum(map(least, fitting))
    for candidate in candidates:
        if not (candidate.forced or candidate.is_goal) and least(candidate) <= spare:
            fitting.append(candidate)
            spare -= least(candidate)
    if not fitting:
        raise NothingToShow(_why_nothing(result, options, verdicts))
    return fitting, len(fitting) == len(candidates)


def _why_nothing(result: Result, options: ReelOptions, verdicts: Sequence[Verdict]) -> str:
    if wanted_cuts(result, options, verdicts):
        return (
            f"every clip is longer than {options.seconds:g} s, and one that an editor trimmed goes in whole"
        )
    events = ", ".join(sorted({event_key(cut.event) for cut in cuts_to_show(result.highlights, verdicts)}))
    return f"every highlight is rejected or filtered out; this match's events are {events}"


def _is_needed(candidate: Candidate) -> bool:
    return candidate.forced or candidate.is_goal or candidate.accepted


def _ticks(duration_s: float) -> int:
    return math.ceil(duration_s * _TICKS_PER_S - 1e-6)


def _budget(options: ReelOptions) -> int:
    return math.floor(options.seconds * _TICKS_PER_S + 1e-6)


def _shortest_s(candidate: Candidate, options: ReelOptions) -> float:
    whole_s = candidate.room.duration_s
    return (
        whole_s
        if candidate.room.exact
        else min(candidate.shortest_s, _budget(options) / _TICKS_PER_S, whole_s)
    )


def _stretches(
    candidate: Candidate, options: ReelOptions, curves: Sequence[Floats], step_s: float
) -> list[_Stretch]:
    """The best one of each length that shows the peak, from the shortest to the whole room."""
    room, span, shortest_s = candidate.room, candidate.span, _shortest_s(candidate, options)
    edges = np.append(np.arange(room.start_s, room.end_s, _TRIM_STEP_S), room.end_s)
    times = (edges[:-1] + edges[1:]) / 2
    from_peak = (times - room.peak_s) / np.where(times < room.peak_s, span.lead_s, span.tail_s)
    excitement, kept = (curve.take((times / step_s).astype(int), mode="clip") for curve in curves)
    worth = span.worth * (room.score + 1e-3) / (1 + from_peak**4) + _TIMELINE_PART * room.score * excitement
    sums = np.append(0, np.cumsum((worth + _EDITOR_PART * kept) * np.diff(edges))) * candidate.weight

    def best(length_s: float) -> _Stretch:
        # The peak is known to a second or two, so it is kept off the edges where the room allows.
        margin_s = min(_PEAK_MARGIN_S, length_s / 2)
        starts = edges.clip(room.peak_s + margin_s - length_s, room.peak_s - margin_s)
        starts = starts.clip(room.start_s, room.end_s - length_s)
        values = np.interp(starts + length_s, edges, sums) - np.interp(starts, edges, sums)
        start_s = max(float(starts[values.argmax()]), room.start_s)
        return _Stretch(start_s, min(start_s + length_s, room.end_s), float(values.max()))

    lengths_s = np.arange(shortest_s, room.duration_s, _TRIM_STEP_S).tolist()
    return [*map(best, lengths_s), _Stretch(room.start_s, room.end_s, float(sums[-1]))]


def _joined(chosen: Sequence[Candidate], joins_s: Sequence[float]) -> list[Candidate]:
    """In time order. Cuts that touch in one file become one, so that play runs on unbroken."""
    joined: list[Candidate] = []
    for candidate in sorted(chosen, key=lambda each: each.room.start_s):
        touches = joined and candidate.room.start_s - joined[-1].room.end_s < 1e-3
        at_join = any(abs(candidate.room.start_s - join_s) < 1e-3 for join_s in joins_s)
        joined.append(merged(joined.pop(), candidate) if touches and not at_join else candidate)
    return joined
