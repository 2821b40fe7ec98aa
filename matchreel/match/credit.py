"""Says whom a moment is about, from when and how the commentary names the players."""

import re
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.mentions import Commentary
from matchreel.match.players import Player

_CARD = r"(?:card|yellow|red|booking|warning|caution)"
# Each is searched in the words around a name, which stands as `@`.
_WORDINGS = {
    "shouted": r"!",
    "scores": r"(?:goals?|finish|header|strike|shot|scored|effort|save|dunk) (?:\w+ )?(?:by|from|for|of) "
    r"(?:\w+ )?@|(?:goal|scorer|scores) @|@ (?:s )?(?:\w+ )?(?:goal|finish|header|shot|strike|second|third)\b"
    r"|@ (?:\w+ ){0,2}(?:scor|finishes|equali|converts|shoots|heads|strikes|makes it|celebrat|his \w+th\b)",
    "near goal": r"\b(?:goals?|scor\w+|net) (?:\w+ ){0,3}@|@ (?:\w+ ){0,3}(?:goals?|scor\w+|net)\b",
    "assists": r"(?:pass|ball|cross|assist\w*|cent(?:er|re)|corner|delivery|work) (?:\w+ )?(?:by|from|of) @"
    r"|@ (?:s )?(?:\w+ ){0,2}(?:pass|cross|assist|plays|gave|gives|serve|leaves|cuts|ball|cent(?:er|re))",
    "is beaten": r"(?:keeper|past|beats?|beaten|behind|against|mistake \w+|error \w+|foul by) @"
    r"|@ (?:s )?(?:\w+ ){0,2}(?:sav\w+|mistake|error|could|couldn|didn|doesn|can|cannot|not|lost|loses)\b",
    "near card": rf"\b{_CARD}\w* (?:\w+ ){{0,3}}@|@ (?:\w+ ){{0,4}}(?:{_CARD}|book|sent off)",
    "is booked": rf"\b{_CARD}\w* (?:for|to) @|@ (?:\w+ )?(?:receive[sd]|gets|sees|is (?:booked|shown|sent))",
    "fouls": r"(?:foul|challenge|tackle) (?:by|from|of) @|@ (?:s )?(?:foul|challenge|tackle)",
    "is fouled": r"\b(?:on|against|down|fouls|fouled) @",
}


class _Clue(NamedTuple):
    """The mentions of one wording, in a stretch around the moment."""

    wording: str
    from_s: float
    until_s: float
    weight: float
    most: float = np.inf
    """Further mentions add nothing."""


# A conditional logit over the players, with rounded weights from SoccerNet's training games.
_FOR_GOALS = (
    _Clue("any", -10, 60, 2.4, most=1),
    _Clue("any", -30, -1, -0.9),
    _Clue("any", -1, 10, 1.3),
    _Clue("any", -2, 60, 1.8),
    _Clue("whole name", -8, 120, 1.2),
    _Clue("shouted", -8, 25, 1.4),
    _Clue("scores", -8, 120, 1.5),
    _Clue("near goal", -8, 120, 1.4),
    _Clue("near goal", 120, 900, 1.6),
    _Clue("assists", -8, 120, -1.2),
    _Clue("is beaten", 0, 120, -0.5),
)
_FOR_CARDS = (
    _Clue("any", -10, 30, 3.8, most=1),
    _Clue("any", -5, 12, 1.6),
    _Clue("any", 30, 240, -0.4),
    _Clue("near card", -8, 120, 2.2),
    _Clue("near card", 120, 900, 0.6),
    _Clue("is booked", -8, 120, 1.8),
    _Clue("fouls", -15, 40, 1.7),
    _Clue("is fouled", -15, 40, -2.0),
)
# No data says whom other moments are about: these are the nearest clues to a goal's, and must be surer.
_FOR_OTHERS = (
    _Clue("any", -8, 12, 3.5, most=1),
    _Clue("any", -4, 8, 2.0),
    _Clue("any", -2, 20, 1.0),
    _Clue("scores", -8, 20, 1.5),
    _Clue("assists", -8, 20, -1.0),
)
# With each, the chance that the likeliest player must reach.
_RULES = {"goal": (_FOR_GOALS, 0.4), "yellow_card": (_FOR_CARDS, 0.8), "red_card": (_FOR_CARDS, 0.8)}
_SURE_OF_OTHERS = 0.7
# It may be about anyone who plays, however few the line-up lists.
_LEAST_PLAYERS = 22
_TOLD_WITHIN_S = (-8, 45)


class Credits:
    """Made once for a recording, and asked for each of its moments."""

    def __init__(self, commentary: Commentary) -> None:
        self._players = commentary.players
        mentions = sorted(commentary.mentions, key=lambda mention: commentary.times_s[mention.last])
        self._who = np.array([mention.player for mention in mentions], int)
        self._said_s = commentary.times_s[[mention.last for mention in mentions]]
        worth = np.array([mention.worth for mention in mentions])
        around = [commentary.around(mention) for mention in mentions]
        self._worth = {
            "any": worth,
            "whole name": worth * [mention.last > mention.first for mention in mentions],
            **{
                name: worth * [bool(re.search(it, text)) for text in around] for name, it in _WORDINGS.items()
            },
        }
        self._own_goals_s = commentary.times_of(r"own goal|own net")

    def players(self, event: str | None, at_s: float) -> tuple[Player, ...]:
        """The main player and then whoever set up their goal, or nobody where the words leave doubt."""
        first_s, last_s = at_s + _TOLD_WITHIN_S[0], at_s + _TOLD_WITHIN_S[1]
        is_own_goal = event == "goal" and ((first_s < self._own_goals_s) & (self._own_goals_s < last_s)).any()
        if not self._players or is_own_goal:
            return ()
        clues, sure = _RULES.get(event or "", (_FOR_OTHERS, _SURE_OF_OTHERS))
        log_odds = np.array([clue.weight for clue in clues]) @ self._features(clues, at_s)
        odds = np.exp(log_odds)
        if odds.max() < sure * (odds.sum() + max(_LEAST_PLAYERS - len(odds), 0)):
            return ()
        main = self._players[int(odds.argmax())]
        assists = self._said("assists", at_s, last_s)
        helper = self._players[int(assists.argmax())]
        is_assisted = event == "goal" and assists.max() >= 1 and helper != main and helper.team == main.team
        return (main, helper) if is_assisted else (main,)

    def _features(self, clues: tuple[_Clue, ...], at_s: float) -> Floats:
        """[clue, player]"""
        return np.log1p(
            [self._said(it.wording, at_s + it.from_s, at_s + it.until_s).clip(max=it.most) for it in clues]
        )

    def _said(self, wording: str, from_s: float, until_s: float) -> Floats:
        inside = slice(*self._said_s.searchsorted([from_s, until_s]))
        return np.bincount(self._who[inside], self._worth[wording][inside], len(self._players)).astype(float)
