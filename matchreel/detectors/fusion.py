"""Adds up the signals' evidence, and finds the peaks over a threshold."""

import math
from dataclasses import dataclass

import numpy as np

from matchreel.core.series import Floats, log_odds, peaks, sigmoid
from matchreel.detectors.log_odds import LogOdds, instant_s, is_sound, roars_s, shares, weighted_log_odds
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.signals.registry import SIGNALS
from matchreel.signals.text.zero_shot import ZERO_SHOT
from matchreel.sports import Sport


@dataclass(frozen=True)
class WeightedSum:
    signals: tuple[str, ...]
    sport: Sport

    def detect(self, evidence: Evidence) -> Detection:
        parts = weighted_log_odds(evidence, as_heard=True)
        total = sum(parts.values(), np.zeros(math.ceil(evidence.duration_s)))
        picture_alone = all(SIGNALS[signal].reads == "picture" for signal in parts)
        prior = FUSION.prior_of_picture_alone if picture_alone else FUSION.prior
        score, baseline = sigmoid(prior + total) if parts else total, evidence.baseline
        roars = roars_s(weighted_log_odds(evidence), baseline)
        moments = [
            self._moment(
                second, instant_s(second + 0.5 - _lag_s(second, parts), roars), score, parts, evidence
            )
            for second in peaks(score, FUSION.peaks_apart_s)
            if score[second] >= FUSION.least_score and not _is_shoulder(second, score, parts)
        ]
        threshold = np.percentile(score[baseline], FUSION.threshold_percentile).clip(*FUSION.threshold_range)
        return Detection(score, moments, float(threshold))

    def _moment(
        self, second: int, peak_s: float, score: Floats, parts: LogOdds, evidence: Evidence
    ) -> Moment:
        after = score[second:][: FUSION.longest_reaction_s - FUSION.reaction_s]
        lasts_s = FUSION.reaction_s + int(np.cumprod(after >= sigmoid(log_odds(score[second]) - 1)).sum())
        start_s, end_s = peak_s - self.sport.lead_s, max(peak_s + self.sport.tail_s, second + 0.5 + lasts_s)
        if clip_s := _own_clip_s(second, parts):
            start_s, end_s = second + 0.5 - clip_s / 2, second + 0.5 + clip_s / 2
        return Moment(
            peak_s=peak_s,
            start_s=start_s,
            end_s=end_s,
            score=float(score[second]),
            event=self._event(second, evidence),
            evidence=shares({signal: part[second] for signal, part in parts.items()}, score[second]),
        )

    def _event(self, second: int, evidence: Evidence) -> str | None:
        names = tuple(self.sport.events)
        if ZERO_SHOT.name not in evidence.series or not names:
            return None
        heard = evidence.series[ZERO_SHOT.name]["events"][second : second + 2 * FUSION.reaction_s].max(axis=0)
        return names[heard.argmax()] if heard.max() > FUSION.sure_of_event else None


def _leader(second: int, parts: LogOdds) -> str:
    return max(parts, key=lambda signal: parts[signal][second])


def _lag_s(second: int, parts: LogOdds) -> float:
    """The score peaks where a roar is heard, which is after its event."""
    weighting = SIGNALS[leader := _leader(second, parts)].weighting
    return min(sum(weighting.response_s) / 2, second) if weighting and is_sound(leader) else 0


def _own_clip_s(second: int, parts: LogOdds) -> int | None:
    weighting = SIGNALS[_leader(second, parts)].weighting
    return weighting.clip_s if weighting else None


def _is_shoulder(second: int, score: Floats, parts: LogOdds) -> bool:
    """Where the leading curve cannot tell the instant, a peak just by a higher one is the same moment."""
    reach = FUSION.same_moment_s
    return (
        bool(_own_clip_s(second, parts))
        and score[max(second - reach, 0) : second + reach + 1].max() > score[second]
    )
