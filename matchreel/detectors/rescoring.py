"""Takes the events that a trained signal proposes, and rescores each by what is heard and seen around it."""

from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import log_odds, running_max, sigmoid
from matchreel.detectors.fusion import WeightedSum
from matchreel.detectors.log_odds import instant_s, roars_s, shares, weighted_log_odds
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.signals.registry import SIGNALS


@dataclass(frozen=True)
class Rescoring:
    fusion: WeightedSum
    """It finds the roars that no event explains, and everything where no events were proposed."""
    takes_scoreboard = True

    @property
    def signals(self) -> tuple[str, ...]:
        return self.fusion.signals

    def detect(self, evidence: Evidence) -> Detection:
        if not evidence.events:
            return self.fusion.detect(evidence)
        parts, baseline, proposed = weighted_log_odds(evidence), evidence.baseline, evidence.events.values()
        adjustments = {}
        for signal, part in parts.items():
            reaction = running_max(part, FUSION.adjustment_slack_s)
            adjustments[signal] = FUSION.adjustment_weight * (reaction - np.median(reaction[baseline]))
        total = sum(adjustments.values(), np.zeros(len(baseline))).clip(*FUSION.adjustment_range)
        moments, roars = [], roars_s(parts, baseline)
        for name, proposals in evidence.events.items():
            for moment in proposals.moments:
                second = int(np.clip(moment.peak_s, 0, len(total) - 1))
                score = _adjusted(moment, total[second])
                gained = max(score - moment.score, 0)
                support = shares({signal: part[second] for signal, part in adjustments.items()}, gained)
                peak_s = instant_s(moment.peak_s, roars[(moment.start_s < roars) & (roars < moment.end_s)])
                moments.append(
                    replace(moment, peak_s=peak_s, score=score, evidence={name: score - gained} | support)
                )
        threshold = min(proposals.threshold for proposals in proposed)
        if any(SIGNALS[signal].reads in ("sound", "chat") for signal in parts):
            moments += _unexplained(self.fusion.detect_from(parts, evidence).moments, moments, threshold)
        score_curve = np.max([proposals.score for proposals in proposed], axis=0)
        editor: list[float] = next(
            (np.where(evidence.in_play, it.editor, 0).tolist() for it in proposed if it.editor), []
        )
        return Detection(sigmoid(log_odds(score_curve) + total), moments, threshold, editor)


def _adjusted(moment: Moment, by: float) -> float:
    """Goals stay above all else."""
    if not by:
        return moment.score
    low, high = (GOAL_FLOOR, 1) if moment.is_goal else (0, GOAL_FLOOR - 0.001)
    return float(low + (high - low) * sigmoid(log_odds((moment.score - low) / (high - low)) + by))


def _unexplained(roars: list[Moment], named: list[Moment], threshold: float) -> list[Moment]:
    """A small Whisper loses words in a roar. Such a moment is kept, unnamed and below the sure ones."""
    kept = [moment for moment in named if moment.score >= threshold]
    found = []
    for roar in roars:
        if roar.score >= FUSION.roar_alone and not any(
            it.start_s <= roar.peak_s < it.peak_s + FUSION.same_moment_s for it in kept
        ):
            score = threshold + (GOAL_FLOOR - threshold) * (roar.score - FUSION.roar_alone)
            found.append(replace(roar, score=score, evidence=shares(roar.evidence, score)))
    return found
