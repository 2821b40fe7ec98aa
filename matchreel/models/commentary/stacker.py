"""Gradient boosting over the networks' curves: it scores candidates, and tells goals from their echoes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from matchreel.core.series import Floats, running_mean
from matchreel.evidence import Moment
from matchreel.models.commentary.candidates import (
    GOAL_EXTRA,
    GOAL_MASS,
    HIGHLIGHT_MASS,
    Candidate,
    describe,
    find_candidates,
)
from matchreel.models.commentary.curves import ANY_HIGHLIGHT, AT, EVENT_AREA_S, HIGHLIGHT_CLASSES, NEAR
from matchreel.models.commentary.words import Words
from matchreel.models.trees import Trees

GOAL_FLOOR = 0.9
"""Goals score this or more, and nothing else does."""
_SQUEEZED_FROM = 0.8
_SURE_OF_GOAL = 0.4
# Three penalties in four are scored, and commentators seldom shout of one, so less will do there.
_SURE_OF_PENALTY_GOAL, _LIKELY_PENALTY = 0.1, 0.025
# To miss a goal is worse than to show nothing much, so a fair chance of one counts for more, up to a point.
_GOAL_WORTH, _MOST_FOR_DOUBTFUL_GOAL = 3, 0.4
# The game takes longer than this to restart and reach the other end.
_GOALS_APART_S = 50
_CLEAR_OF_EDGES_S = 4
# Where a clip holds a shot and something rarer, it is known by the rarer.
_PREFERENCE = {"penalty": 4.0, "red_card": 3.0, "yellow_card": 1.0, "free_kick": 1.0, "shot": 1.0}
_COLUMNS = {
    event: [AT[name] for name, its_event in HIGHLIGHT_CLASSES.items() if its_event == event]
    for event in HIGHLIGHT_CLASSES.values()
}


@dataclass(frozen=True)
class Prediction:
    """What the networks made of one recording."""

    curves: Floats
    candidates: list[Candidate]
    features: Floats

    @classmethod
    def of(cls, curves: Floats, words: Words) -> Prediction:
        # Where nothing is said, the curves hold only how common events are.
        said_s = np.sort(words.time_s)
        candidates = [it for it in find_candidates(curves) if np.ptp(said_s.searchsorted([it.start, it.end]))]
        return cls(curves, candidates, describe(candidates, curves, words))


@dataclass(frozen=True)
class Stacker:
    highlight: Trees
    """The chance that a candidate holds a highlight."""
    goal: Trees

    def moments(self, prediction: Prediction) -> list[Moment]:
        # Averaged with the networks' own count of events, the trees rank better than they do alone.
        expected = prediction.features[:, [HIGHLIGHT_MASS, GOAL_MASS]] @ (1, GOAL_EXTRA) / EVENT_AREA_S
        chances = (self.highlight.probability(prediction.features) + 1 - np.exp(-expected)) / 2
        goal_chances = self.goal.probability(prediction.features)
        doubtful_goals = np.minimum(_GOAL_WORTH * goal_chances, _MOST_FOR_DOUBTFUL_GOAL)
        chances = np.max([chances, goal_chances, doubtful_goals], axis=0)
        at_penalty = prediction.features[:, AT["Penalty"]] / EVENT_AREA_S >= _LIKELY_PENALTY
        bars = np.where(at_penalty, _SURE_OF_PENALTY_GOAL, _SURE_OF_GOAL)
        goals = _goals(prediction.candidates, np.where(goal_chances >= bars, goal_chances, 0))
        moments = []
        for place, candidate in enumerate(prediction.candidates):
            inside = prediction.curves[candidate.start : candidate.end]
            if place in goals:
                event, score = "goal", GOAL_FLOOR + (1 - GOAL_FLOOR) * goal_chances[place]
            else:
                event, score = _name(inside), _below_goals(chances[place])
            peak_s = candidate.start + _instant_s(inside[:, _COLUMNS[event]].sum(axis=1))
            moments.append(Moment(peak_s, float(candidate.start), float(candidate.end), float(score), event))
        return moments


def score_by_second(prediction: Prediction, moments: Sequence[Moment]) -> Floats:
    """The networks' own curve, scaled in each moment to meet that moment's score."""
    score = prediction.curves[:, NEAR[ANY_HIGHLIGHT]].copy()
    for moment in moments:
        inside = score[int(moment.start_s) : int(moment.end_s)]
        inside *= moment.score / inside.max(initial=1e-9)
    return score


def _goals(candidates: Sequence[Candidate], chances: Floats) -> set[int]:
    peaks = np.array([candidate.peak for candidate in candidates])
    free = np.ones(len(peaks), bool)
    goals = set()
    for place in np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]:
        if free[place]:
            goals.add(int(place))
            free &= np.abs(peaks - peaks[place]) > _GOALS_APART_S
    return goals


def _below_goals(chance: float) -> float:
    return float(np.interp(chance, (0, _SQUEEZED_FROM, 1), (0, _SQUEEZED_FROM, GOAL_FLOOR - 0.001)))


def _name(inside: Floats) -> str:
    return max(_PREFERENCE, key=lambda event: _PREFERENCE[event] * inside[:, _COLUMNS[event]].sum())


def _instant_s(curve: Floats) -> float:
    """The centre of the curve's highest hump, counted from its start."""
    top = int(running_mean(curve, 5).argmax())
    hump = np.arange(max(top - 4, 0), min(top + 5, len(curve)))
    margin_s = min(_CLEAR_OF_EDGES_S, len(curve) / 2)
    centre_s = np.average(hump + 0.5, weights=curve[hump] ** 2 + 1e-12)
    return round(float(np.clip(centre_s, margin_s, len(curve) - margin_s)), 1)
