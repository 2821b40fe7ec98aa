"""From cuts in seconds to takes: whole frames, with their sound at hand.

Each edge snaps, by a second at most, onto a frame where a shot changes and nobody is speaking.
"""

import math
from collections.abc import Generator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from matchreel.core.progress import OnProgress
from matchreel.core.series import Floats
from matchreel.core.threads import overlapped
from matchreel.render.cuts import Cut, Interval
from matchreel.render.files import Piece, pieces
from matchreel.render.footage import Footage
from matchreel.render.knapsack import best_offers
from matchreel.render.options import ReelOptions, Style
from matchreel.render.pauses import speech_at
from matchreel.render.shots import Places, marked_shot_starts, shot_starts_in
from matchreel.render.sound import SAMPLE_RATE, Sound, read_sound
from matchreel.render.verdicts import room_around
from matchreel.settings import get_settings

_REACH_S = 1.0
_MOST_LOST_AT_AN_EDGE = 1 / 6
"""As a share of the cut, so that a brief one does not shrink to a flash."""
_CONTEXT_S = 0.5
"""Looked at and listened to beyond the reach."""
# What each fault of an edge costs. A broken word is worse than a missed shot change.
_IN_A_WORD, _FLASH_OF_A_SHOT, _INSIDE_A_SHOT, _MOVED_A_SECOND = 4.0, 1.0, 0.8, 0.3
_SHORTFALL_COST = 1e6
_FULL_ENOUGH = 0.955
_LENGTH_STEP_S = 0.1
# AAC comes in whole packets of 21 ms, and players count the last one in full.
_ENCODER_TAIL_S = 0.025
_MOST_AT_ONCE = 8
_CLIPS_AHEAD = 2

Frames = tuple[int, int]
"""A cut's first frame, and the one after its last."""


@dataclass(frozen=True)
class Take:
    footage: Footage
    cut: Cut
    first: int
    count: int
    sound: Sound | None


@dataclass(frozen=True)
class _Edge:
    """The frames that an edge may move to, in order, and the cost of each."""

    frames: np.ndarray
    costs: Floats


@dataclass(frozen=True)
class _Survey:
    """A cut's sound, and its choice of edges: each with its cost, first frame and end frame."""

    footage: Footage
    cut: Cut
    sound: Sound | None
    ways: list[tuple[float, int, int]]

    def take(self, way: tuple[float, int, int]) -> Take:
        footage, (_, first, end) = self.footage, way
        start_s = max(footage.time_of(first), footage.start_s)
        cut = self.cut.between(round(start_s, 4), round(footage.time_of(end), 4))
        return Take(footage, cut, first, end - first, self.sound)


def clip_takes(
    files: Sequence[Footage], cuts: Sequence[Cut], free: Sequence[Interval], style: Style, scratch: Path
) -> Generator[list[Take]]:
    """Each cut's takes, one for each file that it lies in.

    Only a few are read ahead of the caller. Edges snap outwards only into what is `free`.
    """

    def takes(place: int, _on_progress: OnProgress) -> list[Take]:
        found = []
        for number, (footage, cut) in enumerate(pieces({None: files}, [cuts[place]])):
            limits = _limits(footage, cut, free) if style.snap else None
            sound = scratch / f"sound-{place}-{number}.raw"
            survey = _survey(footage, cut, _whole_frames(footage, cut), limits, sound)
            found.append(survey.take(min(survey.ways)))
        return found

    return overlapped(takes, range(len(cuts)), min(get_settings().threads, _CLIPS_AHEAD))


def reel_takes(
    files: Mapping[int | None, Sequence[Footage]],
    cuts: Sequence[Cut],
    free: Mapping[int | None, Sequence[Interval]],
    options: ReelOptions,
    scratch: Path,
    on_progress: OnProgress,
) -> list[Take]:
    """Together they fit and fill the reel's time, and none repeats a frame of another.

    `files` and `free` are by the cuts' `match`.
    """
    parts = pieces(files, cuts)
    most = math.floor((options.seconds - _ENCODER_TAIL_S) * parts[0][0].rate)
    planned = _fitted(parts, most)

    def survey(place: int, _on_progress: OnProgress) -> _Survey:
        (footage, cut), (first, end) = parts[place], planned[place]
        beside = [frames for (other, _), frames in zip(parts, planned, strict=True) if other is footage]
        earliest, latest = _limits(footage, cut, free[cut.match])
        earliest = max([earliest, *((until + first + 1) // 2 for _, until in beside if until <= first)])
        latest = min([latest, *((end + start) // 2 for start, _ in beside if start >= end)])
        limits = (earliest, latest) if options.snap else None
        return _survey(footage, cut, (first, end), limits, scratch / f"sound-{place}.raw")

    surveys = []
    with closing(
        overlapped(survey, range(len(parts)), min(get_settings().threads, _MOST_AT_ONCE))
    ) as results:
        for result in results:
            surveys.append(result)
            on_progress(len(surveys) / len(parts))
    offers = [[(end - first, -cost) for cost, first, end in each.ways] for each in surveys]
    least = math.ceil(most * _FULL_ENOUGH) if sum(end - first for first, end in planned) > 0.9 * most else 0
    places = best_offers(offers, least, most, _SHORTFALL_COST)
    return [each.take(each.ways[place]) for each, place in zip(surveys, places, strict=True)]


def _whole_frames(footage: Footage, cut: Cut) -> Frames:
    first = max(footage.frame_at(cut.start_s), 0)
    return first, max(footage.frame_at(cut.end_s), first + 1)


def _fitted(parts: Sequence[Piece], most: int) -> list[Frames]:
    """Rounding may leave a few frames too many. An editor's cut is the last to give one up."""
    cuts, planned = [cut for _, cut in parts], [_whole_frames(*piece) for piece in parts]
    counts = [end - first for first, end in planned]
    for _ in range(sum(counts) - most):
        counts[max(range(len(cuts)), key=lambda i: (counts[i] > 1 and not cuts[i].exact, counts[i]))] -= 1
    return [(first, first + count) for (first, _), count in zip(planned, counts, strict=True)]


def _limits(footage: Footage, cut: Cut, free: Sequence[Interval]) -> Frames:
    start_s, end_s = room_around(cut, free)
    return max(footage.frame_at(start_s), 0), min(footage.frame_at(end_s), footage.frame_count)


def _survey(footage: Footage, cut: Cut, planned: Frames, limits: Frames | None, sound_path: Path) -> _Survey:
    """The edges may snap within `limits`, and without them not at all."""
    first, end = planned
    margin_s = _REACH_S + _CONTEXT_S if limits else 0
    stretch = footage.time_of(first) - margin_s, footage.time_of(end) + margin_s
    sound = read_sound(footage, *stretch, sound_path) if footage.tracks else None
    if cut.exact or not limits:
        return _Survey(footage, cut, sound, [(0, first, end)])
    peak = min(max(footage.frame_at(cut.peak_s), first), end - 1)
    spare = round(_MOST_LOST_AT_AN_EDGE * (end - first))
    marked = marked_shot_starts(footage, first, end) if footage.info.video else None
    edge = partial(_survey_edge, footage, sound, marked)
    opening = edge(first, limits[0], min((first + peak) // 2, first + spare), opens=True)
    ending = edge(end, max((peak + end) // 2 + 1, end - spare), limits[1], opens=False)
    return _Survey(footage, cut, sound, _ways(opening, ending, max(round(_LENGTH_STEP_S * footage.rate), 1)))


def _survey_edge(
    footage: Footage,
    sound: Sound | None,
    marked: Places | None,
    planned: int,
    earliest: int,
    latest: int,
    *,
    opens: bool,
) -> _Edge:
    rate = float(footage.rate)
    reach, context = math.floor(_REACH_S * rate), math.floor(_CONTEXT_S * rate)
    frames = np.arange(
        min(max(planned - reach, earliest), planned), max(min(planned + reach, latest), planned) + 1
    )
    costs = _MOVED_A_SECOND * np.abs(frames - planned) / rate
    if sound:
        costs += _IN_A_WORD * _speech(sound, footage.time_of(frames), footage.time_of(planned))
    if footage.info.video:
        first, last = int(frames[0]) - context * (not opens), int(frames[-1]) + context * opens
        starts = marked if marked is not None else shot_starts_in(footage, first, last)
        into_cut = (starts[None] - frames[:, None]) * (1 if opens else -1)
        costs += _INSIDE_A_SHOT * ~(into_cut == 0).any(axis=1)
        costs += _FLASH_OF_A_SHOT * ((into_cut > 0) & (into_cut < context)).any(axis=1)
    return _Edge(frames, costs)


def _ways(start: _Edge, end: _Edge, step: int) -> list[tuple[float, int, int]]:
    """Cost, first and end frame: the cheapest for each length, to the nearest step, and the shortest."""
    costs = start.costs[:, None] + end.costs[None]
    steps = -((start.frames[:, None] - end.frames[None] + end.frames[0] - start.frames[-1]) // step)
    cheapest = (
        np.unravel_index(np.where(steps == length, costs, np.inf).argmin(), costs.shape)
        for length in np.unique(steps)
    )
    return [(float(costs[i, j]), int(start.frames[i]), int(end.frames[j])) for i, j in cheapest]


def _speech(sound: Sound, times_s: Floats, middle_s: float) -> Floats:
    start_s = max(middle_s - _REACH_S - _CONTEXT_S, sound.start_s)
    mono = sound.read(start_s, round((middle_s + _REACH_S + _CONTEXT_S - start_s) * SAMPLE_RATE)).mean(axis=1)
    return speech_at(mono, times_s - start_s)
