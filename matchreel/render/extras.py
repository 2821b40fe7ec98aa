"""Stretches that are no highlight but that an editor would keep, such as near misses and replays."""

import math
from collections.abc import Iterable

import numpy as np

from matchreel.core.series import peaks, running_mean
from matchreel.render.candidates import Candidate
from matchreel.render.cuts import Cut
from matchreel.render.options import ReelOptions, event_key
from matchreel.render.spans import Span

_LEAST_CHANCE = 0.1
_LEAST_REACH_S, _MOST_REACH_S = 3, 10
_SPAN = Span(lead_s=6, tail_s=7, worth=0.5)


def find_extras(
    editor: list[float], taken: Iterable[tuple[float, float]], duration_s: float, options: ReelOptions
) -> list[Candidate]:
    """At the peaks of the timeline's `editor`, clear of what is `taken`. A filter by event allows none."""
    weight = options.weights.get(event_key(None), 1)
    if options.events or not weight:
        return []
    chance = running_mean(np.array(editor[: int(duration_s)]), 2 * _LEAST_REACH_S + 1)
    free = np.ones(len(chance), bool)
    for start_s, end_s in taken:
        free[max(int(start_s), 0) : math.ceil(end_s)] = False
    has_room = running_mean(free.astype(float), 2 * _LEAST_REACH_S + 1) == 1
    extras = []
    for peak in peaks(chance * has_room, 2 * _MOST_REACH_S):
        if has_room[peak] and chance[peak] >= _LEAST_CHANCE:
            lead, tail = (np.cumprod(side[:_MOST_REACH_S]).sum() for side in (free[peak::-1], free[peak:]))
            room = Cut(
                start_s=peak + 1 - lead,
                end_s=peak + tail,
                peak_s=peak + 0.5,
                score=round(chance[peak], 3),
                event=None,
                highlights=(),
            )
            extras.append(Candidate(room, _SPAN, weight, forced=False, accepted=False))
    return extras
