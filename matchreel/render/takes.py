"""From cuts in seconds to takes: whole frames, snapped, with their sound at hand."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from matchreel.core.progress import OnProgress
from matchreel.render.cuts import Cut
from matchreel.render.footage import Footage
from matchreel.render.snapping import CONTEXT_S, REACH_S, Edge, fixed_edge, place_edges, survey_edge
from matchreel.render.sound import Sound, read_sound
from matchreel.settings import get_settings

_MOST_AT_ONCE = 8


@dataclass(frozen=True)
class Take:
    cut: Cut
    first: int
    count: int
    sound: Sound | None


def prepare_takes(
    footage: Footage,
    cuts: Sequence[Cut],
    scratch: Path,
    on_progress: OnProgress,
    *,
    snap: bool,
    most_s: float | None = None,
) -> list[Take]:
    """With `most_s` the takes make one reel: they fit that time, and none repeats a frame of another."""
    most = None if most_s is None else math.floor(most_s * footage.rate)
    planned = _whole_frames(footage, cuts, most)

    def survey(place: int) -> tuple[Sound | None, tuple[Edge, Edge]]:
        cut, (first, end) = cuts[place], planned[place]
        margin_s = REACH_S + CONTEXT_S if snap else 0
        stretch = footage.time_of(first) - margin_s, footage.time_of(end) + margin_s
        sound = read_sound(footage, *stretch, scratch / f"sound-{place}.raw") if footage.tracks else None
        if cut.exact or not snap:
            return sound, (fixed_edge(first), fixed_edge(end))
        others = [] if most is None else planned
        earliest = max([0, *((until + first + 1) // 2 for _, until in others if until <= first)])
        last = math.floor(footage.duration_s * footage.rate)
        latest = min([last, *((end + start) // 2 for start, _ in others if start >= end)])
        peak = min(max(footage.frame_at(cut.peak_s), first), end - 1)
        return sound, (
            survey_edge(footage, sound, first, earliest, (first + peak) // 2, opens=True),
            survey_edge(footage, sound, end, (peak + end) // 2 + 1, latest, opens=False),
        )

    surveys = []
    pool = ThreadPoolExecutor(min(get_settings().threads, _MOST_AT_ONCE))
    try:
        for found in pool.map(survey, range(len(cuts))):
            surveys.append(found)
            on_progress(len(surveys) / len(cuts))
    finally:
        pool.shutdown(cancel_futures=True)
    placed = place_edges([edges for _, edges in surveys], most, float(footage.rate))
    return [
        Take(_moved(cut, footage.time_of(first), footage.time_of(end)), first, end - first, sound)
        for cut, (first, end), (sound, _) in zip(cuts, placed, surveys, strict=True)
    ]


def _whole_frames(footage: Footage, cuts: Sequence[Cut], most: int | None) -> list[tuple[int, int]]:
    firsts = [max(footage.frame_at(cut.start_s), 0) for cut in cuts]
    counts = [max(footage.frame_at(cut.end_s) - first, 1) for cut, first in zip(cuts, firsts, strict=True)]
    while most is not None and sum(counts) > most:
        counts[counts.index(max(counts))] -= 1
    return [(first, first + count) for first, count in zip(firsts, counts, strict=True)]


def _moved(cut: Cut, start_s: float, end_s: float) -> Cut:
    return cut.between(round(max(start_s, 0), 4), round(end_s, 4))
