"""The likeliest story of the score, given noisy readings and the sport's rules.

Costs are in sure readings: a change that costs 1.4 needs two to be believed.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import NamedTuple

from matchreel.match.scoreboard import Score

_STEP, _STEPS, _TAKEN_BACK, _RESTART, _ANY_OTHER = 1.4, 2.2, 3.0, 3.5, 6.0
# With no rules, a side may gain up to a converted touchdown.
_USUAL_STEPS = range(1, 9)
_FASTEST_STEP_S = 3
# A score that soon gives way to the one before it was a misreading or a graphic.
_BRIEFEST_TAKEN_BACK_S, _BRIEFEST_ODD_SCORE_S = 12, 60
_BEAM = 12
_EAGERNESS = 0.2


class Reading(NamedTuple):
    time_s: float
    sides: tuple[Mapping[int, float], Mapping[int, float]]
    """For each side, the chance of each number. Empty if it could not be read."""


class Spell(NamedTuple):
    score: Score
    first_s: float
    last_s: float


@dataclass(frozen=True)
class _Story:
    cost: float
    spell: Spell
    before: _Story | None = None


def decode_scores(readings: Sequence[Reading], steps: Sequence[int], *, eager: bool = False) -> list[Spell]:
    """`readings` are in the order of time. `steps` are the points that a side can gain at once, if known.

    `eager` takes a single reading for a change, to say where more frames are worth decoding.
    """
    stories: dict[Score, _Story] = {}
    unexplained = 0.0
    for time_s, sides in readings:
        for score in product(*sides):
            score, spell = (score[0], score[1]), Spell((score[0], score[1]), time_s, time_s)
            ways = [_Story(unexplained, spell)]
            for story in stories.values():
                change = _change_cost(story.spell.score, score, time_s - story.spell.last_s, steps)
                ways.append(
                    _Story(story.cost + change * (_EAGERNESS if eager else 1), spell, story)
                    if story.spell.score != score
                    else story
                )
            stories[score] = min(reversed(ways), key=lambda story: story.cost)
        unexplained += sum(max(side.values(), default=0) for side in sides) + 0.5
        for score, story in stories.items():
            pairs = list(zip(sides, score, strict=True))
            misfit = sum(max(side.values(), default=0) - side.get(number, 0) for side, number in pairs)
            is_seen = misfit < 0.1 and all(sides)
            spell = story.spell._replace(last_s=time_s) if is_seen else story.spell
            stories[score] = _Story(story.cost + misfit, spell, story.before)
        stories = dict(sorted(stories.items(), key=lambda item: item[1].cost)[:_BEAM])
    spells, last = [], next(iter(stories.values()), None)
    while last:
        spells.append(last.spell)
        last = last.before
    spells = _from_first_sight(spells[::-1], readings)
    return spells if eager else _without_blips(spells, steps)


def _from_first_sight(spells: list[Spell], readings: Sequence[Reading]) -> list[Spell]:
    """A leap costs less the longer it took, so the cheapest story can pass over its first readings."""
    times_s, dated = [reading.time_s for reading in readings], spells[:1]
    for before, spell in pairwise(spells):
        between = readings[bisect_right(times_s, before.last_s) : bisect_left(times_s, spell.first_s)]
        seen_s = (
            time_s
            for time_s, (first, second) in between
            if min(first.get(spell.score[0], 0), second.get(spell.score[1], 0)) > 0.5
        )
        dated.append(spell._replace(first_s=next(seen_s, spell.first_s)))
    return dated


def _is_step(before: Score, after: Score, steps: Sequence[int]) -> bool:
    least, most = sorted((after[0] - before[0], after[1] - before[1]))
    return least == 0 and most in (steps or _USUAL_STEPS)


def _change_cost(before: Score, after: Score, unseen_s: float, steps: Sequence[int]) -> float:
    if _is_step(before, after, steps):
        return _STEP
    if _is_step(after, before, steps):
        return _TAKEN_BACK
    gains = after[0] - before[0], after[1] - before[1]
    if min(gains) >= 0 and sum(gains) <= max(steps or _USUAL_STEPS) * min(6, 1 + unseen_s / _FASTEST_STEP_S):
        return _STEPS
    return _RESTART if after == (0, 0) else _ANY_OTHER


def _without_blips(spells: list[Spell], steps: Sequence[int]) -> list[Spell]:
    kept: list[Spell] = []
    for spell in spells:
        if len(kept) > 1:
            before, blip = kept[-2:]
            goes_on = before.score == spell.score or _is_step(before.score, spell.score, steps)
            fits = all(a <= b <= c for a, b, c in zip(before.score, blip.score, spell.score, strict=True))
            is_step = _is_step(before.score, blip.score, steps or (1, 2, 3))
            briefest_s = _BRIEFEST_TAKEN_BACK_S if is_step else _BRIEFEST_ODD_SCORE_S
            if goes_on and not fits and blip.last_s - blip.first_s < briefest_s:
                kept.pop()
        if kept and kept[-1].score == spell.score:
            kept[-1] = kept[-1]._replace(last_s=spell.last_s)
        else:
            kept.append(spell)
    return kept
