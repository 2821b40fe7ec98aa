"""Moves each cut's edges, by a second at most, onto frames where a shot changes and nobody is speaking."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matchreel.core.series import Floats
from matchreel.render.footage import Footage
from matchreel.render.knapsack import best_offers
from matchreel.render.pauses import speech_at
from matchreel.render.shots import glimpse, shot_starts
from matchreel.render.sound import SAMPLE_RATE, Sound

REACH_S = 1.0
CONTEXT_S = 0.5
"""Looked at and listened to beyond the reach."""
# What each fault of an edge costs. A broken word is worse than a missed shot change.
_IN_A_WORD, _FLASH_OF_A_SHOT, _INSIDE_A_SHOT, _MOVED_A_SECOND = 4.0, 1.0, 0.8, 0.3
_SHORTFALL_COST = 1e6
_FULL_ENOUGH = 0.955
_LENGTH_STEP_S = 0.1


@dataclass(frozen=True)
class Edge:
    """The frames that an edge may move to, in order, and the cost of each."""

    frames: np.ndarray
    costs: Floats


def fixed_edge(frame: int) -> Edge:
    return Edge(np.array([frame]), np.zeros(1))


def survey_edge(
    footage: Footage, sound: Sound | None, planned: int, earliest: int, latest: int, *, opens: bool
) -> Edge:
    rate = float(footage.rate)
    reach, context = math.floor(REACH_S * rate), math.floor(CONTEXT_S * rate)
    frames = np.arange(
        min(max(planned - reach, earliest), planned), max(min(planned + reach, latest), planned) + 1
    )
    costs = _MOVED_A_SECOND * np.abs(frames - planned) / rate
    if sound:
        costs += _IN_A_WORD * _speech(sound, footage.time_of(frames), footage.time_of(planned))
    if footage.info.video:
        first = max(int(frames[0]) - context, 0)
        starts = first + np.array(shot_starts(glimpse(footage, first, int(frames[-1]) + context - first)))
        into_cut = (starts[None] - frames[:, None]) * (1 if opens else -1)
        costs += _INSIDE_A_SHOT * ~(into_cut == 0).any(axis=1)
        costs += _FLASH_OF_A_SHOT * ((into_cut > 0) & (into_cut < context)).any(axis=1)
    return Edge(frames, costs)


def place_edges(edges: Sequence[tuple[Edge, Edge]], most: int | None, rate: float) -> list[tuple[int, int]]:
    """Each cut's first and end frame, at the least cost that fills `most` frames and no more."""
    groups = [_ways(start, end, max(round(_LENGTH_STEP_S * rate), 1)) for start, end in edges]
    if most is None:
        return [min(ways)[1:] for ways in groups]
    offers = [[(end - first, -cost) for cost, first, end in ways] for ways in groups]
    planned = sum(int(end.frames.mean() - start.frames.mean()) for start, end in edges)
    least = math.ceil(most * _FULL_ENOUGH) if planned > 0.9 * most else 0
    places = best_offers(offers, least, most, _SHORTFALL_COST)
    assert places is not None  # The planned edges fit, and the shortest way is no longer.
    return [ways[place][1:] for ways, place in zip(groups, places, strict=True)]


def _ways(start: Edge, end: Edge, step: int) -> list[tuple[float, int, int]]:
    """Cost, first and end frame: the cheapest for each length, to the nearest step, and the shortest."""
    costs = start.costs[:, None] + end.costs[None]
    steps = -((start.frames[:, None] - end.frames[None] + end.frames[0] - start.frames[-1]) // step)
    cheapest = (
        np.unravel_index(np.where(steps == length, costs, np.inf).argmin(), costs.shape)
        for length in np.unique(steps)
    )
    return [(float(costs[i, j]), int(start.frames[i]), int(end.frames[j])) for i, j in cheapest]


def _speech(sound: Sound, times_s: Floats, middle_s: float) -> Floats:
    start_s = max(middle_s - REACH_S - CONTEXT_S, sound.start_s)
    mono = sound.read(start_s, round((middle_s + REACH_S + CONTEXT_S - start_s) * SAMPLE_RATE)).mean(axis=1)
    return speech_at(mono, times_s - start_s)
