"""Chooses what a larger Whisper hears again, once a cheap first pass has shown where the highlights are."""

import math
from itertools import pairwise

import numpy as np

from matchreel.detectors.clips import choose_clips
from matchreel.detectors.deciding import decide
from matchreel.evidence import Evidence
from matchreel.models.catalog import second_pass_size
from matchreel.pipeline.outputs import Outputs
from matchreel.signals.speech.speech_windows import WINDOW_S
from matchreel.signals.speech.whisper import WHISPER
from matchreel.signals.stage import SecondPass
from matchreel.transcripts.cues import words_between

# Better words can lift a candidate over the threshold from this share of it.
_NEARLY = 0.75
# The most of a recording that is heard again: for highlights, and for those that nearly are.
_MOST_SHARE, _MOST_SHARE_WITH_NEARLY = 0.3, 0.12
_ALWAYS_WORTH_S = 180
# A window costs the same however full it is, so a clip's first seconds are not worth another.
_SPARED_LEAD_S = 3

Span = tuple[float, float]


def plan_second_pass(outputs: Outputs, evidence: Evidence) -> SecondPass | None:
    job = outputs.job
    if job.options.method.as_published or not outputs.ran(WHISPER):
        return None
    first_size = outputs.read(WHISPER).size
    if not (size := first_size and second_pass_size(job.options, first_size)):
        return None
    if size not in (job.offered_sizes or [size]):
        return None
    # The user's threshold is left out of it, so that a new one transcribes nothing again.
    detection = decide(evidence, job.options.model_copy(update={"threshold": None}), job.models)
    clips = choose_clips(detection.moments, evidence.duration_s, _NEARLY * detection.threshold)
    spans: list[Span] = []
    for clip in sorted(clips, key=lambda clip: -clip.score):
        share = _MOST_SHARE if clip.score >= detection.threshold else _MOST_SHARE_WITH_NEARLY
        if len(spans) * WINDOW_S >= max(share * evidence.duration_s, _ALWAYS_WORTH_S):
            break
        if words_between(evidence.cues, clip.start_s, clip.end_s):
            spans += _windows(clip.start_s, clip.end_s, spans, evidence.duration_s)
    return SecondPass(size, tuple(sorted(spans))) if spans else None


def _windows(start_s: float, end_s: float, taken: list[Span], duration_s: float) -> list[Span]:
    """Whole windows over a clip, as far as those of better clips leave room."""
    free_from_s = max((until_s for from_s, until_s in taken if from_s <= start_s), default=0)
    free_until_s = min((from_s for from_s, _ in taken if from_s > start_s), default=duration_s)
    start_s, end_s = max(start_s, free_from_s), min(end_s, free_until_s)
    if (count := math.ceil((end_s - start_s - _SPARED_LEAD_S) / WINDOW_S)) < 1:
        return []
    # Room to spare goes after the clip, where the words tell what it was.
    until_s = min(max(start_s + count * WINDOW_S, end_s), free_until_s)
    edges = np.linspace(max(until_s - count * WINDOW_S, free_from_s), until_s, count + 1)
    return list(pairwise(edges.round(2).tolist()))
