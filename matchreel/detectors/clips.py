"""From overlapping candidates to clips that do not overlap."""

import bisect
import itertools
import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from matchreel.core.series import Floats, runs
from matchreel.detectors.log_odds import roars_s, weighted_log_odds
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Detection, Evidence, Moment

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


def outside_breaks(detection: Detection, evidence: Evidence) -> Detection:
    """Without the moments that lie in a break, or that a break's own words put just before it."""
    if not evidence.breaks:
        return detection
    in_play, roars = evidence.in_play, roars_s(weighted_log_odds(evidence), evidence.baseline)
    moments = []
    for from_s, until_s in runs(in_play):
        for moment in (it for it in detection.moments if from_s <= it.peak_s):
            if until_s == len(in_play) or moment.peak_s <= until_s - FUSION.telling_s:
                moments.append(moment)
            # Near the break, a moment counts only if its clip holds a roar, which is then its instant.
            elif len(
                heard := roars[(max(moment.start_s, from_s) <= roars) & (roars < min(moment.end_s, until_s))]
            ):
                moments.append(replace(moment, peak_s=float(heard.max())))
    return replace(detection, score=detection.score * in_play, moments=moments)


def cut_to_play(moments: list[Moment], evidence: Evidence) -> list[Moment]:
    """No clip reaches from the play into a break."""
    for from_s, until_s in runs(evidence.in_play):
        moments = [
            replace(it, start_s=max(it.start_s, from_s), end_s=min(it.end_s, until_s))
            if from_s <= it.peak_s <= until_s
            else it
            for it in moments
        ]
    return moments


def moments_of(start: int, end: int, score: Floats, parts: dict[str, Floats]) -> list[Moment]:
    """A published method's highlight: the seconds from `start` to `end`, in equal pieces if too long."""
    bounds = np.linspace(start, end, 1 + math.ceil((end - start) / MAX_CLIP_S)).astype(int).tolist()
    moments = []
    for first, last in itertools.pairwise(bounds):
        peak = first + int(score[first:last].argmax())
        evidence = {signal: float(part[peak]) for signal, part in parts.items()}
        moments.append(Moment(peak + 0.5, first, last, float(score[peak]), evidence=evidence))
    return moments
