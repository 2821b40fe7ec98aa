"""Chooses what a reel holds. It reads no media.

Each second near a highlight has a value that falls away from the peak. Each highlight offers its best
stretch of every length, and a knapsack takes at most one offer from each.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from matchreel.errors import InvalidInput, NothingToShow
from matchreel.render.candidates import Candidate, find_candidates
from matchreel.render.cuts import Cut
from matchreel.render.extras import find_extras
from matchreel.render.knapsack import best_offers
from matchreel.render.options import ReelOptions, event_key
from matchreel.render.spans import Span, learned_spans
from matchreel.render.verdicts import Verdict
from matchreel.results import Analysis, Break, Highlight, Result, Timeline

SHORTEST_CUT_S = 6.0
_TRIM_STEP_S = 0.5
_TICKS_PER_S = 10
_FULL_ENOUGH = 0.97
_TIMELINE_PART = 0.1
_EDITOR_PART = 5
# Each outweighs all that comes after it: keep the goals, fill the time, prefer what an editor accepted.
_GOAL_VALUE, _SHORTFALL_COST, _ACCEPTED_VALUE = 1e9, 1e7, 1e3

Stretch = tuple[float, float, float]
"""Start, end and value."""


def check_reel(result: Result, options: ReelOptions, verdicts: Sequence[Verdict]) -> None:
    """Quickly refuses options that name no highlight, or leave none."""
    if find_candidates(result.highlights, result.duration_s, options, {}, verdicts):
        return
    if not result.highlights:
        raise NothingToShow("there is nothing to make a reel of: no highlights were found")
    events = ", ".join(sorted({event_key(highlight.event) for highlight in result.highlights}))
    raise NothingToShow(f"every highlight is rejected or filtered out; this match's events are {events}")


def plan_reel(analysis: Analysis, options: ReelOptions, verdicts: Sequence[Verdict] = ()) -> list[Cut]:
    """The cuts of a match's reel, before they snap."""
    result, spans = analysis.result, learned_spans(analysis.result.sport)
    check_reel(result, options, verdicts)
    return select_cuts(
        result.highlights,
        result.duration_s,
        options,
        timeline=analysis.timeline,
        spans=spans,
        verdicts=verdicts,
        breaks=result.breaks,
    )


def select_cuts(
    highlights: Sequence[Highlight],
    duration_s: float,
    options: ReelOptions,
    *,
    timeline: Timeline | None = None,
    spans: Mapping[str, Span] | None = None,
    verdicts: Sequence[Verdict] = (),
    breaks: Sequence[Break] = (),
) -> list[Cut]:
    """The best cuts that fit `options.seconds`, in the reel's order. They do not overlap."""
    candidates = find_candidates(highlights, duration_s, options, spans or {}, verdicts, breaks)
    if not candidates:
        return []
    timeline = timeline or Timeline(threshold=0, score=[], signals={})
    if timeline.editor:
        rooms = [candidate.room for candidate in candidates]
        taken = [(it.start_s, it.end_s) for kind in (rooms, highlights, verdicts, breaks) for it in kind]
        candidates += find_extras(timeline.editor, taken, duration_s, options)
        candidates.sort(key=lambda candidate: candidate.room.start_s)
    most = math.floor(options.seconds * _TICKS_PER_S + 1e-6)
    shortest_s = min(SHORTEST_CUT_S, most / _TICKS_PER_S)
    heaviest = max(candidate.weight for candidate in candidates) or 1
    curves = np.array(timeline.score or [0.0]), np.array(timeline.editor or [0.0])
    offers = []
    for candidate in candidates:
        bonus = _bonus(candidate)
        offers.append(
            [
                (start_s, end_s, bonus + value * candidate.weight / heaviest)
                for start_s, end_s, value in _stretches(candidate, shortest_s, curves, timeline.step_s)
            ]
            + ([] if candidate.forced else [(0, 0, 0)])
        )
    groups = [
        [(math.ceil((end_s - start_s) * _TICKS_PER_S - 1e-6), value) for start_s, end_s, value in stretches]
        for stretches in offers
    ]
    places = best_offers(groups, math.ceil(most * _FULL_ENOUGH), most, _SHORTFALL_COST)
    if places is None:
        raise InvalidInput(
            f"the {len(set(options.include))} included highlights do not fit in {options.seconds:g} s: "
            f"allow {SHORTEST_CUT_S:g} s for each"
        )
    chosen = [
        (_trimmed(candidate.room, *stretches[place][:2]), _rank(candidate))
        for candidate, stretches, place in zip(candidates, offers, places, strict=True)
        if stretches[place][1]
    ]
    ranked = _joined(chosen)
    if options.order == "best":
        ranked.sort(key=lambda pair: pair[1], reverse=True)
    return [cut for cut, _ in ranked]


def _is_protected_goal(candidate: Candidate) -> bool:
    return event_key(candidate.room.event) == "goal" and candidate.weight >= 1


def _bonus(candidate: Candidate) -> float:
    goal_value = _GOAL_VALUE * (1 + candidate.room.score + candidate.accepted)
    return goal_value * _is_protected_goal(candidate) + _ACCEPTED_VALUE * candidate.accepted


def _rank(candidate: Candidate) -> float:
    return candidate.weight * (candidate.room.score + _is_protected_goal(candidate))


def _stretches(
    candidate: Candidate, shortest_s: float, curves: Sequence[np.ndarray], step_s: float
) -> list[Stretch]:
    """From the shortest stretch around the peak to the whole room, growing on the better side."""
    room, span = candidate.room, candidate.span
    times = np.arange(room.start_s, room.end_s + _TRIM_STEP_S, _TRIM_STEP_S)
    from_peak = np.where(times < room.peak_s, span.lead_s, span.tail_s) ** -1.0 * (times - room.peak_s)
    excitement, kept = (curve.take((times / step_s).astype(int), mode="clip") for curve in curves)
    worth = span.worth * (room.score + 1e-3) / (1 + from_peak**4) + _TIMELINE_PART * room.score * excitement
    worth += _EDITOR_PART * kept
    sums = np.cumsum(worth) * _TRIM_STEP_S

    def value(start_s: float, end_s: float) -> float:
        return float(np.interp(end_s, times, sums) - np.interp(start_s, times, sums))

    length_s = min(shortest_s, room.duration_s)
    start_s = max(min(room.peak_s - 0.6 * length_s, room.end_s - length_s), room.start_s)
    end_s = min(start_s + length_s, room.end_s)
    stretches = [(start_s, end_s, value(start_s, end_s))]
    while start_s > room.start_s or end_s < room.end_s:
        gain_before, gain_after = np.interp([start_s, end_s], times, worth)
        if end_s == room.end_s or (start_s > room.start_s and gain_before >= gain_after):
            start_s = max(start_s - _TRIM_STEP_S, room.start_s)
        else:
            end_s = min(end_s + _TRIM_STEP_S, room.end_s)
        stretches.append((start_s, end_s, value(start_s, end_s)))
    return stretches


def _trimmed(room: Cut, start_s: float, end_s: float) -> Cut:
    cut = room.between(start_s, end_s)
    return cut if cut == room else cut.model_copy(update={"exact": False})


def _joined(ranked: Sequence[tuple[Cut, float]]) -> list[tuple[Cut, float]]:
    """Cuts that touch become one, so that play runs on unbroken."""
    joined: list[tuple[Cut, float]] = []
    for cut, rank in ranked:
        if joined and cut.start_s - joined[-1][0].end_s < 1e-3:
            before, before_rank = joined.pop()
            both = {"highlights": before.highlights + cut.highlights, "exact": before.exact or cut.exact}
            better = cut if rank > before_rank else before
            cut, rank = (
                better.between(before.start_s, cut.end_s).model_copy(update=both),
                max(rank, before_rank),
            )
        joined.append((cut, rank))
    return joined
