"""Tells a replay that shows the bug as it was from a score that was taken back: its clock is old too."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

from matchreel.signals.picture.scoreboard.clock import Tick
from matchreel.signals.picture.scoreboard.scores import Spell

_SHORTEST_LEAP_S, _LONGEST_REPLAYS_S, _LONGEST_SUMMARY_S = 2, 45, 900
_NEW_GAME_S = 120


def replayed(
    spells: Sequence[Spell], read: Callable[[float], Tick | None], rate: int, *, has_rules: bool
) -> list[Spell]:
    """The spells whose score and clock had both been passed. `rate` is the way that the clock runs."""
    replays = []
    live = list(spells[:2])
    for place, spell in enumerate(spells[2:], 2):
        before, standing = live[-2:]
        back_s = next((it.first_s for it in spells[place:] if it.score == standing.score), math.inf)
        if all(new >= old for new, old in zip(spell.score, standing.score, strict=True)):
            is_replay = False
        elif not (first := read(spell.first_s)):
            # With no clock to go by: a score is not taken back and gained again as soon as this.
            is_soon = back_s - standing.last_s < _LONGEST_REPLAYS_S
            is_replay = spell.score == before.score and is_soon and standing.last_s > standing.first_s
        else:
            # A new map or game also sets the score and the clock back, so only some sports can go back far.
            comes_back = back_s - spell.first_s < _LONGEST_SUMMARY_S
            can_be = spell.score == before.score or (rate > 0 and (comes_back or has_rules))
            is_new_game = first.clock_s < _NEW_GAME_S and spell.score == (0, 0) != before.score
            times_s = (before.last_s, standing.first_s, spell.first_s, spell.last_s)
            is_replay = can_be and not is_new_game and _is_old([read(it) for it in times_s], rate)
        if is_replay:
            replays.append(spell)
        elif spell.score != standing.score:
            live.append(spell)
    return replays


def until_last_live(spells: Sequence[Spell], read: Callable[[float], Tick | None]) -> list[Spell]:
    """Where the clock leaps as the score changes, the old score was last seen in a replay, or at a cut."""
    ended = []
    for spell, following in pairwise(spells):
        old, new = read(spell.last_s), read(following.first_s)
        leap_s = abs(new.clock_s - old.clock_s) - (new.time_s - old.time_s) if old and new else 0
        back_s = leap_s if _SHORTEST_LEAP_S < leap_s < _LONGEST_REPLAYS_S else 0
        ended.append(spell._replace(last_s=max(spell.last_s - back_s, spell.first_s)))
    return [*ended, *spells[-1:]]


def _is_old(readings: list[Tick | None], rate: int) -> bool:
    """`readings` are on both sides of the last change, since one may be misread, and at the spell's ends."""
    before, changed, first, last = readings
    if not (before and changed and first and last and rate):
        return False
    if first.period and changed.period and first.period != changed.period:
        return first.period < changed.period
    reached_s = min(rate * changed.clock_s, rate * before.clock_s + changed.time_s - before.time_s)
    return max(rate * first.clock_s, rate * last.clock_s) < reached_s
