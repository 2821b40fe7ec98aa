"""Learns from editors' cuts how much of each event a reel should keep."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.evaluation.scoring import Interval
from matchreel.evidence import Moment
from matchreel.render.spans import Span

_OFFSETS_S = np.arange(-30, 30.5, 0.5)
_LENGTHS_S = np.arange(3, 20.5, 0.5)
_LEAST_WORTH = 0.01
# A rare event starts from the span of all events together, with the weight of this many clips.
_PRIOR_CLIPS = 5


def learn_spans(cut_recordings: Iterable[tuple[Sequence[Moment], Sequence[Interval]]]) -> dict[str, Span]:
    """From each recording's clips and its editor's cut. The clips must be of matches that were not learnt."""
    kept: dict[str, Floats] = defaultdict(lambda: np.zeros(len(_OFFSETS_S)))
    weights: dict[str, float] = defaultdict(float)
    for clips, cut in cut_recordings:
        for clip in clips:
            times_s = clip.peak_s + _OFFSETS_S
            kept[clip.event or "other"] += np.any([(a <= times_s) & (times_s < b) for a, b in cut], axis=0)
            weights[clip.event or "other"] += clip.score
    if not kept:
        return {}
    overall = np.sum(list(kept.values()), axis=0) / sum(weights.values())
    return {
        event: _fitted((kept[event] + _PRIOR_CLIPS * overall) / (weights[event] + _PRIOR_CLIPS))
        for event in sorted(kept)
    }


def _fitted(share_kept: Floats) -> Span:
    """The span whose value curve is nearest, by least squares."""
    leads_s, tails_s = (grid.ravel() for grid in np.meshgrid(_LENGTHS_S, _LENGTHS_S))
    shapes = 1 / (1 + (_OFFSETS_S / np.where(_OFFSETS_S < 0, leads_s[:, None], tails_s[:, None])) ** 4)
    worths = shapes @ share_kept / (shapes**2).sum(axis=1)
    best = ((worths[:, None] * shapes - share_kept) ** 2).sum(axis=1).argmin()
    return Span(lead_s=leads_s[best], tail_s=tails_s[best], worth=round(max(worths[best], _LEAST_WORTH), 3))
