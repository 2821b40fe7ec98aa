"""Sets a fitted fusion's score scale and threshold, from its curves on matches that it has not seen."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from matchreel.core.series import Floats
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.learned import Fusion, candidates, moment_at
from matchreel.evaluation.scoring import held_by, pooled, tally
from matchreel.training.fusion_table import Marked

_LEAST_PEAKS_TO_CALIBRATE = 5


def calibrated(settings: Fusion, recordings: Sequence[Marked], curves: Sequence[Floats]) -> Fusion:
    """Makes the score the chance that a clip holds a highlight, and sets the threshold for the best F1."""
    found = [
        [moment_at(peak, float(curve[peak]), settings) for peak in candidates(curve)] for curve in curves
    ]
    heights = [[moment.score] for moments in found for moment in moments]
    hits = [
        bool(held)
        for one, moments in zip(recordings, found, strict=True)
        for held in held_by(moments, one.highlights)
    ]
    if min(Counter(hits)[True], Counter(hits)[False]) < _LEAST_PEAKS_TO_CALIBRATE:
        return settings
    line = LogisticRegression().fit(heights, hits)
    if (slope := float(line.coef_[0, 0])) <= 0:
        return settings
    total = pooled(
        [
            tally(choose_clips(moments, one.duration_s, -math.inf), one.highlights, one.duration_s)
            for one, moments in zip(recordings, found, strict=True)
        ]
    )
    clips = total.clips[np.argsort(-total.clips["score"])]
    precision = clips["holds_event"].cumsum() / np.arange(1, len(clips) + 1)
    recall = clips["events_found"].cumsum() / total.events.total()
    best_f1 = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    # For calibrated scores F1 peaks at a threshold of half its best, which is steadier than the argmax.
    threshold = float(np.clip(best_f1 / 2, 0.1, 0.5))
    return settings.model_copy(
        update={"slope": slope, "offset": float(line.intercept_[0]), "threshold": threshold}
    )
