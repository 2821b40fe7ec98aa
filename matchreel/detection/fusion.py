"""The default detector: adds up the signals' evidence as log-odds, and finds the peaks."""

import math

import numpy as np

from matchreel.bundles import Models
from matchreel.detection.evidence import Detection, Evidence, Moment
from matchreel.detection.series import log_odds, peaks, running_mean
from matchreel.detection.trees import sigmoid
from matchreel.sports import Sport


def detect(evidence: Evidence, sport: Sport, models: Models) -> Detection:
    if evidence.proposals:
        return Detection(
            np.array(evidence.proposals.score), evidence.proposals.moments, evidence.proposals.threshold
        )
    total = np.zeros(math.ceil(evidence.duration_s))
    for series in evidence.series.values():
        total += running_mean(log_odds(series["score"]).clip(-3, 3), 5) / len(evidence.series)
    score = sigmoid(total)
    moments = [Moment(p + 0.5, p - sport.lead_s, p + sport.tail_s, float(score[p])) for p in peaks(score, 10)]
    return Detection(score, moments, 0.55)
