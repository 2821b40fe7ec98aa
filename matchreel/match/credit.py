"""Says whom a moment is about, from when and how the commentary names the players."""

from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.mentions import Commentary
from matchreel.match.players import Player


class _Clue(NamedTuple):
    """The mentions in one role, in a stretch around the moment."""

    role: str
    from_s: float
    until_s: float
    weight: float
    most: float = np.inf
    """Further mentions add nothing."""


# A conditional logit over the players, with rounded weights from SoccerNet's training games.
_FOR_GOALS = (
    _Clue("any", -10, 60, 2.8, most=1),
    _Clue("any", -30, -1, -0.4),
    _Clue("any", -1, 10, 1.6),
    _Clue("any", -2, 60, 1.8),
    _Clue("whole_name", -8, 120, 1.2),
    _Clue("is_shouted", -8, 25, 2.7),
    _Clue("scores", -8, 120, 1.9),
    _Clue("near_goal", -8, 120, 1.6),
    _Clue("near_goal", 120, 900, 1.5),
    _Clue("assists", -8, 120, -1.4),
    _Clue("is_beaten", 0, 120, -0.8),
)
_FOR_CARDS = (
    _Clue("any", -10, 30, 3.7, most=1),
    _Clue("any", -5, 12, 1.7),
    _Clue("any", 30, 240, -0.4),
    _Clue("near_card", -8, 120, 2.6),
    _Clue("near_card", 120, 900, 0.4),
    _Clue("is_booked", -8, 120, 2.3),
    _Clue("fouls", -15, 40, 2.6),
    _Clue("is_fouled", -15, 40, -2.2),
)
# From the side that took each shot and free kick, since no data names the player.
_FOR_OTHERS = (
    _Clue("any", -8, 12, 3.1, most=1),
    _Clue("any", -8, -2, 2.3),
    _Clue("any", -2, 3, 4.0),
    _Clue("any", 3, 25, 0.8),
    _Clue("is_shouted", -4, 8, 2.0),
    _Clue("scores", -8, 25, 1.3),
    _Clue("is_beaten", -8, 25, -0.8),
)
# Those clues would name the attacker.
_BY_THE_DEFENCE = ("save", "block")
# With each, the chance that the likeliest player must reach.
_RULES = {"goal": (_FOR_GOALS, 0.4), "yellow_card": (_FOR_CARDS, 0.8), "red_card": (_FOR_CARDS, 0.8)}
_SURE_OF_OTHERS = 0.8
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
        self._worth = np.array([mention.worth for mention in mentions])
        self._roles = [
            {"any", *commentary.roles(it), *(["whole_name"] * (it.last > it.first))} for it in mentions
        ]
        self._own_goals_s = commentary.times_told("own_goal")

    def players(self, event: str | None, at_s: float) -> tuple[Player, ...]:
        """The main player and then whoever set up their goal, or nobody where the words leave doubt."""
        first_s, last_s = at_s + _TOLD_WITHIN_S[0], at_s + _TOLD_WITHIN_S[1]
        is_own_goal = event == "goal" and ((first_s < self._own_goals_s) & (self._own_goals_s < last_s)).any()
        if not self._players or is_own_goal or event in _BY_THE_DEFENCE:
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
            [self._said(it.role, at_s + it.from_s, at_s + it.until_s).clip(max=it.most) for it in clues]
        )

    def _said(self, role: str, from_s: float, until_s: float) -> Floats:
        inside = slice(*self._said_s.searchsorted([from_s, until_s]))
        worth = self._worth[inside] * [role in roles for roles in self._roles[inside]]
        return np.bincount(self._who[inside], worth, len(self._players)).astype(float)
