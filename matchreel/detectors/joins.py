"""Keeps each moment within one of a match's files, since play seldom runs on from one to the next."""

import math
from dataclasses import replace
from itertools import pairwise

from matchreel.core.series import Floats
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.log_odds import roars_s, weighted_log_odds
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Detection, Evidence, Moment


def past_joins(detection: Detection, evidence: Evidence) -> Detection:
    """A file that opens on a celebration puts its event just before the join, in a file that lacks it."""
    if not evidence.joins_s:
        return detection
    roars = roars_s(weighted_log_odds(evidence), evidence.baseline)
    moments = []
    for moment in detection.moments:
        join_s = next((it for it in evidence.joins_s if 0 < it - moment.peak_s < FUSION.telling_s), None)
        if join_s is not None and not _shown_before(moment, join_s, roars, evidence):
            moment = replace(moment, peak_s=join_s, end_s=moment.end_s + join_s - moment.peak_s)
        moments.append(moment)
    return replace(detection, moments=moments)


def _shown_before(moment: Moment, join_s: float, roars: Floats, evidence: Evidence) -> bool:
    changes = evidence.scoreboard.changes if evidence.scoreboard else []
    if any(it.score == moment.scoreline and moment.peak_s <= it.at_s < join_s for it in changes):
        return True
    # A roar is dated a little before it is heard, so one at the very end is the next file's.
    return bool(((moment.start_s <= roars) & (roars < join_s - FUSION.reaction_s)).any())


def clips_by_file(moments: list[Moment], evidence: Evidence, threshold: float) -> list[Moment]:
    edges_s = [-math.inf, *evidence.joins_s, math.inf]
    clips = []
    for from_s, until_s in pairwise(edges_s):
        own = [
            replace(it, start_s=max(it.start_s, from_s), end_s=min(it.end_s, until_s))
            for it in moments
            if from_s <= it.peak_s < until_s
        ]
        clips += choose_clips(own, evidence.duration_s, threshold)
    return clips
