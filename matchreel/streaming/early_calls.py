"""How a stream treats a commentary model's moments, whose scores shift while their words are still coming."""

import math
from collections.abc import Iterable

from matchreel.evidence import Detection, Evidence, Moment
from matchreel.models.commentary.curves import EVENT_AREA_S
from matchreel.results import Highlight

# Chances of a goal, and how young its signs must be. A goal takes half a minute to be told in full.
_STIRRING, _STIRRING_FOR_S = 0.003, 8
_WORTH_A_CALL, _YOUNG_FOR_S = 0.02, 10
# Scores waver round the threshold, and to take a clip back for that would be no more right than to keep it.
_KEPT_FROM_SHARE = 0.5


def is_stirring(evidence: Evidence) -> bool:
    """Whether the last words that were read may lead to a goal. With no model of goals, any may."""
    curves = _goal_curves(evidence)
    return not curves or any(sum(it[-_STIRRING_FOR_S:]) / EVENT_AREA_S >= _STIRRING for it in curves)


def likely_goals(detection: Detection, evidence: Evidence) -> list[Moment]:
    """Those that are too young to score well, and cannot wait."""
    return [
        moment
        for moment in detection.moments
        if evidence.duration_s - moment.peak_s <= _YOUNG_FOR_S
        and any(
            sum(curve[max(int(moment.start_s), 0) : math.ceil(moment.end_s)]) / EVENT_AREA_S >= _WORTH_A_CALL
            for curve in _goal_curves(evidence)
        )
    ]


def still_standing(detection: Detection, announced: Iterable[Highlight], from_s: int) -> list[Moment]:
    """Each highlight's best moment, unless it has sunk far. `detection`'s clock starts at `from_s`."""
    kept = [it for it in detection.moments if it.score >= _KEPT_FROM_SHARE * detection.threshold]
    own = ([it for it in kept if told.start_s <= it.peak_s + from_s <= told.end_s] for told in announced)
    return [max(moments, key=lambda it: it.score) for moments in own if moments]


def _goal_curves(evidence: Evidence) -> list[list[float]]:
    curves = (curve for proposals in evidence.events.values() for curve in proposals.curves.items())
    return [curve for name, curve in curves if name.casefold() == "goal"]
