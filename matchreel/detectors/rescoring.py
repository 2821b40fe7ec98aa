"""The default detector: the events that the words propose, and what the sound and the chat add to them."""

from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import log_odds, running_max, sigmoid
from matchreel.detectors.fusion import WeightedSum
from matchreel.detectors.log_odds import instant_s, is_sound, roars_s, shares, weighted_log_odds
from matchreel.detectors.parameters import FUSION
from matchreel.evidence import Detection, Evidence, Moment, Proposals
from matchreel.models.commentary.stacker import GOAL_FLOOR
from matchreel.signals.chat import CHAT

_UNDER_GOALS = GOAL_FLOOR - 0.001


@dataclass(frozen=True)
class Rescoring:
    fusion: WeightedSum
    """It finds the roars that no event explains, and everything where no events were proposed."""
    takes_scoreboard = True

    @property
    def signals(self) -> tuple[str, ...]:
        return self.fusion.signals

    def detect(self, evidence: Evidence) -> Detection:
        top = _UNDER_GOALS if evidence.events else 1
        sounds = {signal: series for signal, series in evidence.series.items() if is_sound(signal)}
        if sounds:
            evidence = replace(
                evidence, events={name: _beside_sound(it) for name, it in evidence.events.items()}
            )
        found = _rescored(evidence) if evidence.events else self.fusion.detect(evidence)
        if evidence.events and sounds:
            heard = self.fusion.detect(replace(evidence, series=sounds))
            heard = replace(heard, threshold=_bar_for_roars(heard, found, evidence))
            found = _joined(_bent(found, FUSION.calm_bend), _bent(heard, 1 / FUSION.calm_bend), top)
        # The chat answers what makes no sound, and too loosely in time for a sum to do it justice.
        if CHAT.name in evidence.series and len(evidence.curves) > 1:
            alone = replace(evidence, series={CHAT.name: evidence.series[CHAT.name]})
            found = _joined(found, self.fusion.detect(alone), top)
        return found


def _beside_sound(proposals: Proposals) -> Proposals:
    if (trust := proposals.trust_beside_sound) == 1:
        return proposals
    moments = [replace(it, score=1 - (1 - it.score) ** trust) for it in proposals.moments]
    return replace(proposals, score=[1 - (1 - it) ** trust for it in proposals.score], moments=moments)


def _rescored(evidence: Evidence) -> Detection:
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
    score_curve = np.max([proposals.score for proposals in proposed], axis=0)
    editor: list[float] = next(
        (np.where(evidence.in_play, it.editor, 0).tolist() for it in proposed if it.editor), []
    )
    return Detection(sigmoid(log_odds(score_curve) + total), moments, threshold, editor)


def _adjusted(moment: Moment, by: float) -> float:
    """Goals stay above all else."""
    if not by:
        return moment.score
    low, high = (GOAL_FLOOR, 1) if moment.is_goal else (0, _UNDER_GOALS)
    return float(low + (high - low) * sigmoid(log_odds((moment.score - low) / (high - low)) + by))


def _bar_for_roars(heard: Detection, told: Detection, evidence: Evidence) -> float:
    """The fewer sure events the words found, the less their silence says against a roar."""
    count = sum(max(moment.score - told.threshold, 0) for moment in told.moments) / (1 - told.threshold)
    trust = min(count * FUSION.told_apart_s / evidence.baseline.sum(), 1)
    return float(heard.threshold + trust * max(FUSION.roar_alone - heard.threshold, 0))


def _bent(detection: Detection, power: float) -> Detection:
    """The part of its curve that lies under the threshold sinks by a power over 1, or else rises."""
    score, threshold = detection.score, detection.threshold
    return replace(
        detection, score=np.where(score < threshold, threshold * (score / threshold) ** power, score)
    )


def _joined(found: Detection, other: Detection, top: float) -> Detection:
    """Nothing scores less than `other` would have it, on a scale that makes the two thresholds one."""
    scale = (0, other.threshold, 1), (0, found.threshold, max(top, found.threshold))
    moments = list(found.moments)
    kept = [place for place, moment in enumerate(moments) if moment.score >= found.threshold]
    for new in other.moments:
        score = float(np.interp(new.score, *scale))
        same = [it for it in kept if _explains(moments[it], new)]
        if not same:
            moments.append(replace(new, score=score, evidence=shares(new.evidence, score)))
            continue
        place = max(same, key=lambda it: moments[it].score)
        if (gained := score - moments[place].score) > 0:
            own = moments[place].evidence
            added = {signal: own.get(signal, 0) + it for signal, it in shares(new.evidence, gained).items()}
            moments[place] = replace(moments[place], score=score, evidence=own | added)
    return replace(found, score=np.maximum(found.score, np.interp(other.score, *scale)), moments=moments)


def _explains(event: Moment, reaction: Moment) -> bool:
    return event.start_s <= reaction.peak_s < event.peak_s + FUSION.same_moment_s
