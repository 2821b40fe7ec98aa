"""Della Santa and Lalli, "Automated Detection of Sport Highlights from Audio and Video Sources"."""

import numpy as np

from matchreel.core.series import Floats, runs
from matchreel.detectors.clips import moments_of
from matchreel.errors import InvalidInput
from matchreel.evidence import Detection, Evidence
from matchreel.recipes import RECIPES

THRESHOLD = 0.5
# The paper gives no figure, but wants a false highlight of about 2 s gone.
LEAST_LENGTH_S = 3


class DellaSanta:
    signals = RECIPES["della-santa"].signals
    takes_scoreboard = False

    def detect(self, evidence: Evidence) -> Detection:
        """The mean of the two CNNs' scores, or the one that the recording allows."""
        curves = {name: evidence.series[name]["score"] for name in self.signals if name in evidence.series}
        if not curves:
            raise InvalidInput("the della-santa recipe needs sound or picture, and neither could be analysed")
        parts: dict[str, Floats] = {name: curve / len(curves) for name, curve in curves.items()}
        score = np.sum(list(parts.values()), axis=0)
        moments = [
            moment
            for start, end in runs(score > THRESHOLD)
            if end - start >= LEAST_LENGTH_S
            for moment in moments_of(start, end, score, parts)
        ]
        return Detection(score, moments, THRESHOLD)
