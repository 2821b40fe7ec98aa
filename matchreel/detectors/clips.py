"""From overlapping candidates to clips that do not overlap."""

import bisect
from collections.abc import Iterable
from dataclasses import replace

from matchreel.evidence import Moment

MAX_CLIP_S = 60.0
# A candidate that a better clip leaves less than this on either side of its peak joins that clip.
_LEAST_CONTEXT_S = 4.0


def choose_clips(moments: Iterable[Moment], duration_s: float, threshold: float) -> list[Moment]:
    """The candidates at or over the threshold, in time order. Better ones claim their time first."""
    clips: list[Moment] = []
    for moment in sorted(moments, key=lambda moment: (-moment.score, moment.peak_s)):
        if moment.score < threshold:
            break
        peak_s = min(max(moment.peak_s, 0), duration_s)
        place = bisect.bisect(clips, peak_s, key=lambda clip: clip.peak_s)
        free_from_s = clips[place - 1].end_s if place else 0
        free_until_s = clips[place].start_s if place < len(clips) else duration_s
        start_s, end_s = max(moment.start_s, free_from_s), min(moment.end_s, free_until_s)
        if place and peak_s - free_from_s < _LEAST_CONTEXT_S:
            before = clips[place - 1]
            clips[place - 1] = replace(
                before, end_s=max(before.end_s, min(end_s, before.start_s + MAX_CLIP_S))
            )
        elif place < len(clips) and free_until_s - peak_s < _LEAST_CONTEXT_S:
            after = clips[place]
            clips[place] = replace(after, start_s=min(after.start_s, max(start_s, after.end_s - MAX_CLIP_S)))
        elif start_s < end_s:
            clips.insert(place, replace(moment, peak_s=peak_s, start_s=start_s, end_s=end_s))
    return clips
