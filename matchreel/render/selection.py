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
from matchreel.render.candidates import Candidate, find_candidates, find_fillers, merged
from matchreel.render.cuts import Cut
from matchreel.render.filters import Reviewed, nothing_wanted, wanted_cuts
from matchreel.render.knapsack import best_offers
from matchreel.render.options import MOST_MATCHES, ReelOptions
from matchreel.render.spans import Span, learned_spans
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis

_TRIM_STEP_S = 0.5
# Snapping moves each edge by up to a second anyway. With long steps, time that a change frees goes to few
# edges, and a reel that is built again keeps the rest.
_LONGEST_STEP_S, _LEAST_STEPS = 2.0, 40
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


def check_reel(matches: Sequence[Reviewed], options: ReelOptions) -> None:
    """Quickly refuses options that name no highlight, or leave none."""
    _check_roundup(len(matches), options)
    if not any(find_candidates(result, options, {}, verdicts) for result, verdicts in matches):
        raise _nothing_fits(matches, options)


def plan_reel(
    analysis: Analysis,
    options: ReelOptions,
    verdicts: Sequence[Verdict] = (),
    spans: Mapping[str, Span] | None = None,
) -> list[Cut]:
    """The best cuts that fit `options.seconds`, in the reel's order, before they snap. None overlap."""
    return plan_roundup([(analysis, verdicts)], options, spans)


def plan_roundup(
    matches: Sequence[tuple[Analysis, Sequence[Verdict]]],
    options: ReelOptions,
    spans: Mapping[str, Span] | None = None,
) -> list[Cut]:
    """As `plan_reel`. Several matches take turns, and get no fillers."""
    _check_roundup(len(matches), options)
    reviewed = [(analysis.result, verdicts) for analysis, verdicts in matches]
    found = _ranked(reviewed, options, spans)
    if not (ranked := _fitting(found, options)):
        raise _nothing_fits(reviewed, options)
    takes_fillers = len(ranked) == len(found) and len(matches) == 1 and not matches[0][1]
    candidates = ranked + (find_fillers(matches[0][0], ranked, options) if takes_fillers else [])
    timelines = [analysis.timeline for analysis, _ in matches]
    curves = [(np.array(it.score or [0.0]), np.array(it.editor or [0.0])) for it in timelines]
    offers = [_stretches(it, options, curves[it.match], timelines[it.match].step_s) for it in candidates]
    for stretches in offers[len(ranked) :]:
        stretches.append(_Stretch(0, 0, 0))
    groups = [[(_ticks(each.end_s - each.start_s), each.value) for each in group] for group in offers]
    needed = sum(_is_needed(it) or (len(matches) > 1 and not it.turn) for it in ranked)
    most = _budget(options)
    places = best_offers(groups, math.ceil(most * _FULL_ENOUGH), most, _SHORTFALL_COST, max(needed, 1))
    taken = [
        replace(candidate, room=candidate.room.between(stretches[place].start_s, stretches[place].end_s))
        for candidate, stretches, place in zip(candidates, offers, places, strict=False)
        if stretches[place].end_s
    ]
    chosen = [
        candidate
        for match, (result, _) in enumerate(reviewed)
        for candidate in _joined([each for each in taken if each.match == match], result.joins_s)
    ]
    if options.order == "best":
        chosen.sort(key=lambda each: (bool(each.room.highlights) or each.accepted, each.merit), reverse=True)
    return [it.room.model_copy(update={"match": it.match + 1}) if matches[1:] else it.room for it in chosen]


def _check_roundup(count: int, options: ReelOptions) -> None:
    if not 1 <= count <= MOST_MATCHES:
        raise InvalidInput(f"a round-up takes 1 to {MOST_MATCHES} matches, and this one has {count:,}")
    if count > 1 and (options.include or options.exclude):
        raise InvalidInput("include and exclude count one match's highlights, so a round-up takes neither")


def _ranked(
    matches: Sequence[Reviewed], options: ReelOptions, spans: Mapping[str, Span] | None
) -> list[Candidate]:
    """The best first. After the goals, every match's best comes before any match's second."""

    def rank(each: Candidate) -> tuple[bool, bool, bool, int, tuple[bool, float]]:
        return each.forced, each.is_goal, each.accepted, -each.turn, each.merit

    candidates = []
    for match, (result, verdicts) in enumerate(matches):
        own = find_candidates(
            result, options, learned_spans(result.sport) if spans is None else spans, verdicts
        )
        for turn, each in enumerate(sorted(own, key=rank, reverse=True)):
            candidates.append(replace(each, match=match, turn=turn if matches[1:] else 0))
    return sorted(candidates, key=rank, reverse=True)


def _fitting(candidates: Sequence[Candidate], options: ReelOptions) -> list[Candidate]:
    """As many as fit at their shortest."""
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
    offers = [[(0, 0.0), (least(it), (1 + it.room.score + it.accepted) / (1 + it.turn))] for it in goals]
    fitting += [goal for goal, taken in zip(goals, best_offers(offers, 0, spare, 0), strict=True) if taken]
    spare = _budget(options) - sum(map(least, fitting))
    for candidate in candidates:
        if not (candidate.forced or candidate.is_goal) and least(candidate) <= spare:
            fitting.append(candidate)
            spare -= least(candidate)
    return fitting


def _nothing_fits(matches: Sequence[Reviewed], options: ReelOptions) -> NothingToShow:
    if any(wanted_cuts(result, options, verdicts) for result, verdicts in matches):
        return NothingToShow(
            f"every clip is longer than {options.seconds:g} s, and one that an editor trimmed goes in whole"
        )
    return nothing_wanted(matches, options)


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

    stride_s = _TRIM_STEP_S * max(min(options.seconds / _LEAST_STEPS, _LONGEST_STEP_S) // _TRIM_STEP_S, 1)
    leads_s = np.arange(_PEAK_MARGIN_S - stride_s, room.duration_s + stride_s, stride_s)[::-1]

    def best(length_s: float) -> _Stretch:
        # The peak is known to a second or two, so it is kept off the edges where the room allows.
        margin_s = min(_PEAK_MARGIN_S, length_s / 2)
        starts = (room.peak_s - leads_s).clip(room.peak_s + margin_s - length_s, room.peak_s - margin_s)
        starts = starts.clip(room.start_s, room.end_s - length_s)
        values = np.interp(starts + length_s, edges, sums) - np.interp(starts, edges, sums)
        start_s = max(float(starts[values.argmax()]), room.start_s)
        return _Stretch(start_s, min(start_s + length_s, room.end_s), float(values.max()))

    lengths_s = np.arange(shortest_s, room.duration_s, stride_s).tolist()
    return [*map(best, lengths_s), _Stretch(room.start_s, room.end_s, float(sums[-1]))]


def _joined(chosen: Sequence[Candidate], joins_s: Sequence[float]) -> list[Candidate]:
    """In time order. Cuts that touch in one file become one, so that play runs on unbroken."""
    joined: list[Candidate] = []
    for candidate in sorted(chosen, key=lambda each: each.room.start_s):
        touches = joined and candidate.room.start_s - joined[-1].room.end_s < 1e-3
        at_join = any(abs(candidate.room.start_s - join_s) < 1e-3 for join_s in joins_s)
        joined.append(merged(joined.pop(), candidate) if touches and not at_join else candidate)
    return joined
