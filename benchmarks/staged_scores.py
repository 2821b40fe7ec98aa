"""Made-up matches, second by second: what the score bug shows, and when it is away. A seed fixes each."""

import random
from collections.abc import Sequence
from typing import NamedTuple

from matchreel.match.scoreboard import Score
from matchreel.sports import ScoringRules

RULES = {
    "football": ScoringRules(steps=(1,), clock="up"),
    "basketball": ScoringRules(steps=(1, 2, 3), clock="down"),
    "rounds": ScoringRules(),
    "rugby": ScoringRules(),
}


class Moment(NamedTuple):
    """One second of a match."""

    score: Score
    clock_s: int
    period: int = 1
    hidden: bool = False
    cover: str | None = None
    """A graphic in place of the scores."""
    is_replay: bool = False
    """Shown again, with the bug as it then was."""

    @property
    def is_live(self) -> bool:
        return not (self.hidden or self.is_replay)


def random_match(seed: int, sport: str, seconds: int) -> list[Moment]:
    """Two periods and a break. Replays hide the bug or show it as it was, and some goals are taken back."""
    dice = random.Random(f"match {seed}")
    most = {"football": 3, "basketball": dice.choice((9, 60, 99)), "rounds": 10, "rugby": 25}[sport]
    steps = {"basketball": (1, 2, 2, 3), "rugby": (2, 3, 5)}.get(sport, (1,))
    score = [dice.randint(max(0, most - 8), most) for _ in range(2)]
    rate = 1 if sport in ("football", "rugby") else -1
    clock_s, period = dice.randint(200, 700) if rate < 0 else dice.randint(0, 2400), 1
    moments: list[Moment] = []

    def play(length: int, *, runs: bool = True, hidden: bool = False, cover: str | None = None) -> None:
        nonlocal clock_s
        for _ in range(length):
            moments.append(Moment((score[0], score[1]), clock_s, period, hidden, cover))
            clock_s += rate * runs

    while len(moments) < seconds - 30:
        play(dice.randint(10, 18))
        if period == 1 and len(moments) > seconds / 2 - 10:
            play(8, hidden=True)
            period, clock_s = 2, 2700 if rate > 0 else 720
            continue
        build_up = moments[-8:]
        side, step = dice.randrange(2), dice.choice(steps)
        play(dice.choice((0, 0, 3)), cover="GOAL" if sport == "football" else f"+{step}")
        score[side] += step
        play(dice.randint(3, 6), runs=sport != "basketball")
        if (replay := dice.random()) < 0.65:
            play(8, hidden=True)
        if replay < 0.2:
            moments[-8:] = [old._replace(is_replay=True) for old in build_up]
        if sport == "football" and dice.random() < 0.2:
            play(14)
            score[side] -= step
            play(55)
    play(max(12, seconds - len(moments)))
    return moments


def shown_changes(moments: Sequence[Moment]) -> list[tuple[int, Score]]:
    """The first score, then each change, with the second in which it is first shown."""
    changes: list[tuple[int, Score]] = []
    for second, moment in enumerate(moments):
        if moment.is_live and not moment.cover and (not changes or changes[-1][1] != moment.score):
            changes.append((second, moment.score))
    return changes
