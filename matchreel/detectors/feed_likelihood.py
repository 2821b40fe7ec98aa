"""How well each second of a recording fits an event of a feed, by what is said, heard and shown there."""

import math
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.detectors.log_odds import is_sound, weighted_log_odds
from matchreel.evidence import Detection, Evidence
from matchreel.match.events import CARDS
from matchreel.match.feed import FeedEvent
from matchreel.match.mentions import Commentary

_CURVES = {
    "disallowed_goal": ("Goal", "Offside"),
    "shot": ("Shots on target",),
    "save": ("Shots on target",),
    "miss": ("Shots off target",),
    "free_kick": ("Direct free-kick",),
    "corner": ("Corner",),
    "foul": ("Foul",),
    "offside": ("Offside",),
    "throw_in": ("Throw-in",),
    "goal_kick": ("Clearance",),
}


class _Term(NamedTuple):
    source: str
    """One of the commentary model's curves, the event's `words`, or its player's `name`."""
    from_s: int
    until_s: int
    weight: float


# Logistic regressions of an event's instant against any other, each with its bias first. The weights are
# rounded from SoccerNet's training games, with words masked so that the curves err as on unseen games.
_FITTED: dict[str, tuple[float, tuple[_Term, ...]]] = {
    "goal": (
        -3.2,
        (
            _Term("Goal", -2, 2, 1.7),
            _Term("Goal", -15, 15, -0.8),
            _Term("Shots on target", -3, 3, 0.2),
            _Term("words", 0, 60, 0.2),
            _Term("name", -5, 10, 1.5),
            _Term("name", 10, 60, 1.5),
        ),
    ),
    "penalty_award": (
        -5.3,
        (
            _Term("Foul", -3, 3, 1.0),
            _Term("Penalty", 30, 130, 0.8),
            _Term("words", 0, 15, 2.5),
            _Term("words", 15, 60, 1.5),
            _Term("words", -60, -5, -1.1),
        ),
    ),
    "penalty": (
        -3.8,
        (
            _Term("Penalty", -3, 3, 0.7),
            _Term("Shots on target", -3, 3, 0.7),
            _Term("words", -90, 30, 2.2),
            _Term("name", -15, 30, 0.7),
        ),
    ),
    "card": (
        -3.3,
        (
            _Term("Yellow card", -2, 2, 1.5),
            _Term("Yellow card", -15, 15, -0.8),
            _Term("Foul", -30, -3, 0.4),
            _Term("words", -3, 12, 0.4),
            _Term("words", 12, 45, 0.4),
            _Term("name", -10, 15, 2.6),
            _Term("name", 15, 45, 0.8),
        ),
    ),
    "substitution": (
        -2.5,
        (
            _Term("Substitution", -3, 3, 1.6),
            _Term("Substitution", -20, 20, -0.6),
            _Term("words", -15, 30, 0.3),
            _Term("name", -15, 30, 3.1),
        ),
    ),
    "kick_off": (-0.3, (_Term("words", -5, 20, 3.2),)),
}
_FITTED_CURVES = {term.source for _, terms in _FITTED.values() for term in terms} - {"words", "name"}
_LEAST_CURVE = 0.001
_FAIR_SAMPLE_S = 2700
_LEAST_WORDS_A_SECOND = 0.2
# An event may pass with no sign at all.
_UNNOTICED = 0.04
# Words, a name and a roar come together, so their product overstates them.
_MOST_UNFITTED = 200
_NEAR_S, _SILENCE_S = 10, 90
_AT_A_START = 50.0
# The bug changes late, by up to this much.
_BUG_DELAY_S = 60
_SCORE_CHANGED, _SCORE_STAYED = 50.0, 0.001


class Likelihoods:
    """Each is a ratio: 1 where the recording tells nothing, and 50 where it is 50 times as likely."""

    def __init__(self, detection: Detection, evidence: Evidence, commentary: Commentary) -> None:
        self._commentary, self._length = commentary, math.ceil(evidence.duration_s)
        self._in_play = evidence.in_play
        # With hardly a word to read, the curves' silence says nothing against an event.
        is_told = len(commentary.words) >= _LEAST_WORDS_A_SECOND * self._in_play.sum()
        proposed = evidence.events.values() if is_told else ()
        self._curves = {name: np.array(curve) for it in proposed for name, curve in it.curves.items()}
        self._excitement = _high_ranks(detection.score, sharpness=15, share=0.7)
        sounds = [part for signal, part in weighted_log_odds(evidence).items() if is_sound(signal)]
        roar = _mean_around(np.sum(sounds, axis=0), 0, 6) if sounds else np.zeros(self._length)
        self._roar = _high_ranks(roar, sharpness=15, share=0.7)
        self._no_goal = _while_the_score_stands(evidence)
        shown_s = [it.peak_s for it in detection.moments if it.scoreline and it.event in ("goal", "score")]
        self._scored = _mean_around(self._by_second(np.array(shown_s)), -_NEAR_S, _NEAR_S) > 0
        # Play starts where a file or the commentary does, or where a break ends.
        said_s = commentary.times_s
        starts_s = [0, *said_s[np.diff(said_s, prepend=0) > _SILENCE_S], *evidence.joins_s]
        starts_s += (end_s for _, end_s in evidence.breaks)
        self._starts = _mean_around(self._by_second(np.array(starts_s)), -_NEAR_S, _NEAR_S) > 0
        self._times_told = cache(commentary.times_told)

    def of(self, event: FeedEvent) -> Floats:
        if self._curves.keys() >= _FITTED_CURVES and (kind := _fitted_kind(event)) in _FITTED:
            bias, terms = _FITTED[kind]
            ratio = np.exp(bias + np.array([term.weight for term in terms]) @ self._features(event, terms))
            ratio = ratio * self._roar if event.event == "goal" else ratio
            ratio = ratio / self._usual(ratio)
        else:
            ratio = self._unfitted(event).clip(max=_MOST_UNFITTED)
        if event.event == "kick_off":
            ratio = ratio + _AT_A_START * self._starts
        ratio = _UNNOTICED + (1 - _UNNOTICED) * ratio
        if event.event == "goal":
            ratio = np.where(self._scored, _SCORE_CHANGED * (1 + ratio), ratio * self._no_goal)
        return ratio * self._in_play

    def _usual(self, ratio: Floats) -> float:
        """A true ratio averages 1. Making it so allows for a feed with no names, and for another model.

        A short recording was cut for its events, so its average says less.
        """
        seconds = ratio[self._in_play]
        return float(seconds.mean() ** min(len(seconds) / _FAIR_SAMPLE_S, 1)) if len(seconds) else 1

    def _features(self, event: FeedEvent, terms: Sequence[_Term]) -> Floats:
        """[term, second]"""
        said = {"words": self._words_said(event.event), "name": self._name_said(event.player)}
        rows = []
        for source, from_s, until_s, _ in terms:
            if source in said:
                count = np.log1p(_mean_around(said[source], from_s, until_s) * (until_s - from_s + 1))
                rows.append(count - np.log1p(said[source].mean() * (until_s - from_s + 1)))
            else:
                rows.append(np.log1p(_mean_around(self._curves[source], from_s, until_s) / _LEAST_CURVE))
        return np.array(rows)

    def _unfitted(self, event: FeedEvent) -> Floats:
        """For any sport: a highlight excites, and an event and its player are named as it happens."""
        ratio = _in_proportion(_mean_around(self._words_said(event.event), -3, 12), share=0.5)
        ratio *= _in_proportion(_mean_around(self._name_said(event.player), -6, 15), share=0.6)
        names = (event.event, *_CURVES.get(event.event, ()))
        if curves := [self._curves[name] for name in names if name in self._curves]:
            return ratio * _in_proportion(np.sum(curves, axis=0), share=0.7)
        return ratio * self._excitement if event.is_highlight else ratio

    def _words_said(self, event: str) -> Floats:
        return self._by_second(self._times_told(event))

    def _name_said(self, name: str | None) -> Floats:
        return self._by_second(*self._commentary.times_named(name))

    def _by_second(self, times_s: Floats, worth: Floats | None = None) -> Floats:
        return np.bincount(times_s.clip(0).astype(int), worth, self._length)[: self._length].astype(float)


def _fitted_kind(event: FeedEvent) -> str:
    if event.is_penalty_award:
        return "penalty_award"
    return "card" if event.event in CARDS else event.event


def _mean_around(values: Floats, from_s: int, until_s: int) -> Floats:
    """For each second. What lies past the recording's ends counts as nothing."""
    sums, seconds = np.r_[0, values.cumsum()], np.arange(len(values))
    first, last = ((seconds + offset_s).clip(0, len(values)) for offset_s in (from_s, until_s + 1))
    return (sums[last] - sums[first]) / (until_s - from_s + 1)


def _in_proportion(density: Floats, share: float) -> Floats:
    """The ratio if that share of events falls in proportion to the density, and the rest anywhere."""
    # One doubtful word in a whole match is not worth the share.
    weight = share / (density.sum() + 1)
    return 1 - weight * density.sum() + weight * density * len(density)


def _high_ranks(values: Floats, sharpness: int, share: float) -> Floats:
    """By rank alone, since scores are on no common scale."""
    rank = np.sort(values).searchsorted(values.astype(float) - 1e-6) / len(values)
    # Where most seconds tie, as in dead air, the few others would get all of the share.
    return _in_proportion(rank**sharpness, share).clip(max=sharpness + 1)


def _while_the_score_stands(evidence: Evidence) -> Floats:
    """No goal falls where the bug goes on showing one score."""
    ratio = np.ones(math.ceil(evidence.duration_s))
    for shown in evidence.scoreboard.changes if evidence.scoreboard else ():
        ratio[math.ceil(shown.at_s) : max(int(shown.last_seen_s - _BUG_DELAY_S), 0)] = _SCORE_STAYED
    return ratio
