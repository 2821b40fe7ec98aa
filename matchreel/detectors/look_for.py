"""The detector for `--look-for`. Only the words can tell a wished-for moment: the rest rank and place it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import Floats, running_max, sigmoid
from matchreel.detectors.log_odds import LogOdds, instant_s, roars_s, shares, weighted_log_odds
from matchreel.detectors.parameters import FUSION, LOOKING
from matchreel.evidence import Detection, Evidence, Moment
from matchreel.signals.text.zero_shot import ZERO_SHOT
from matchreel.sports import Sport

_EVEN = 0.5


@dataclass(frozen=True)
class LookFor:
    signals: tuple[str, ...]
    sport: Sport
    wishes: tuple[str, ...]
    threshold: float | None
    takes_scoreboard = False

    def detect(self, evidence: Evidence) -> Detection:
        score, moments, warnings = np.zeros(len(evidence.in_play)), [], []
        if ZERO_SHOT.name not in evidence.series:
            warning = "No commentary could be searched for the moments that were asked for."
            return Detection(score, [], _EVEN, warnings=(warning,))
        threshold, parts = self.threshold or _EVEN, weighted_log_odds(evidence)
        del parts[ZERO_SHOT.name]
        for wish, chances in zip(self.wishes, evidence.series[ZERO_SHOT.name]["events"].T, strict=True):
            best, lesser = _within_share(self._moments(wish, chances, parts, evidence), evidence.duration_s)
            found = best + lesser
            if all(moment.score < threshold for moment in found):
                warnings.append(f"Nothing in the commentary bears out {wish!r}, so it has no clip.")
            elif more := sum(moment.score < threshold for moment in lesser):
                warnings.append(f"{wish!r} comes up {more} more times: a threshold of 0.25 keeps those too.")
            for moment in found:
                score[int(moment.peak_s)] = max(score[int(moment.peak_s)], moment.score)
            moments += found
        return Detection(running_max(score, 3), moments, _EVEN, warnings=tuple(warnings))

    def _moments(self, wish: str, chances: Floats, parts: LogOdds, evidence: Evidence) -> Iterator[Moment]:
        roars = roars_s(parts, evidence.baseline)
        for second in np.flatnonzero(chances * evidence.in_play >= FUSION.least_score).tolist():
            peak_s = instant_s(max(second + 0.5 - LOOKING.said_after_s, 0), roars)
            excitement = {signal: part[int(peak_s)] for signal, part in parts.items()}
            # Excitement orders the matches, and never makes one.
            chance = float(chances[second])
            at_stake = max(chance - _EVEN, 0) * LOOKING.ranking_share
            gained = at_stake * float(sigmoid(np.sum([0, *excitement.values()]) / 2))
            score, support = chance - at_stake + gained, shares(excitement, gained)
            yield Moment(
                peak_s=peak_s,
                start_s=peak_s - self.sport.lead_s,
                end_s=max(peak_s + self.sport.tail_s, second + FUSION.reaction_s),
                score=score,
                event=wish,
                evidence={ZERO_SHOT.name: score - sum(support.values())} | support,
            )


def _within_share(moments: Iterable[Moment], duration_s: float) -> tuple[list[Moment], list[Moment]]:
    """A star is named all through a match. The matches that there is no room for get half their scores."""
    covered: set[int] = set()
    most_s, best, lesser = max(LOOKING.most_share * duration_s, LOOKING.always_worth_s), [], []
    for it in sorted(moments, key=lambda it: -it.score):
        seconds = set(range(int(it.start_s), int(it.end_s)))
        if it.score >= _EVEN and len(covered | seconds) > most_s:
            lesser.append(replace(it, score=it.score / 2, evidence=shares(it.evidence, it.score / 2)))
        else:
            covered |= seconds
            best.append(it)
    return best, lesser
