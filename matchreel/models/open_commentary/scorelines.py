"""Follows the score as the commentator gives it: a goal changes it, and nothing else does."""

import re
from collections.abc import Sequence

import numpy as np

from matchreel.core.series import Floats
from matchreel.models.commentary.words import tokenize
from matchreel.transcripts.cues import Cue

Scorelines = list[tuple[float, str]]
"""When each is said, and its token."""

# As in the tokens, the higher number is first, since commentators give them in either order.
_SCORES = [(high, low) for high in range(10) for low in range(high + 1)]
_PLACES = {f"{high}={low}": place for place, (high, low) in enumerate(_SCORES)}
_COMMON = np.array([0.5 ** (high + low or 1) for high, low in _SCORES])
_COMMON /= _COMMON.sum()
_AFTER_A_GOAL = 0.5 * np.array(
    [
        [[(high + 1, low), (max(high, low + 1), min(high, low + 1))].count(new) for new in _SCORES]
        for high, low in _SCORES
    ]
)
# Half of the scorelines said are of other matches, or of what might be. So none is proof, however rare.
_IF_SAID = 1 + np.diag(1 / _COMMON.clip(0.04))
# A recording may start in mid-match, or go on to another.
_AT_FIRST = (_COMMON + (np.arange(len(_SCORES)) == 0)) / 2
_UNEXPLAINED = 1e-3
_SAME_BREATH_S = 45
_EARLY_S = 4
_BY_TEAM = re.compile(r"\b(\d|nil),? (?:[A-Z][^\W\d]+ ){1,3}(\d|nil)\b(?![-:.,]\d)")


def scorelines(cues: Sequence[Cue], language: str) -> Scorelines:
    """One that was said just before is left out."""
    found: Scorelines = []
    last_s: dict[str, float] = {}
    for cue in sorted(cues, key=lambda cue: cue.start_s):
        tokens = tokenize(_BY_TEAM.sub(r"\1-\2", cue.text), language)
        for place, token in enumerate(tokens):
            if token in _PLACES:
                time_s = cue.start_s + (cue.end_s - cue.start_s) * (place + 0.5) / len(tokens)
                if time_s - last_s.get(token, -np.inf) > _SAME_BREATH_S:
                    found.append((time_s, token))
                    last_s[token] = time_s
    return found


def given_the_score(seconds: Sequence[int], log_odds: Floats, said: Scorelines) -> Floats:
    """The log-odds of each possible goal, in a hidden Markov model whose state is the score."""
    odds, fits = np.exp(log_odds.clip(-30, 30)), np.ones((len(seconds) + 1, len(_SCORES)))
    for time_s, scoreline in said:
        fit = fits[np.searchsorted(seconds, time_s + _EARLY_S)]
        fit *= _IF_SAID[_PLACES[scoreline]]
        fit /= fit.max()
    before, chances = [], _AT_FIRST
    for place, its_odds in enumerate(odds):
        chances = chances * fits[place] / (chances @ fits[place])
        before.append(chances)
        chances = chances + its_odds * chances @ _AFTER_A_GOAL + (1 + its_odds) * _UNEXPLAINED * _COMMON
    found, later = np.zeros(len(odds)), fits[-1]
    for place in reversed(range(len(odds))):
        later = later / later.sum()
        anyhow = _UNEXPLAINED * _COMMON @ later
        scored, stayed = odds[place] * (_AFTER_A_GOAL @ later + anyhow), later + anyhow
        found[place] = np.log(before[place] @ scored / (before[place] @ stayed))
        later = (scored + stayed) * fits[place]
    return found
