"""Tells a replay that shows the bug as it was from a score that was taken back: its clock is old too."""

from collections.abc import Callable, Sequence

from matchreel.signals.picture.scoreboard.clock import Tick
from matchreel.signals.picture.scoreboard.scores import Spell

_LONGEST_SUMMARY_S = 900
_NEW_GAME_S = 120


def replayed(
    spells: Sequence[Spell], read: Callable[[float], Tick | None], rate: int, *, has_rules: bool
) -> list[Spell]:
    """The spells whose score and clock had both been passed. `rate` is the way that the clock runs."""
    replays = []
    live = list(spells[:2])
    for place, spell in enumerate(spells[2:], 2):
        before, standing = live[-2:]
        has_fallen = any(new < old for new, old in zip(spell.score, standing.score, strict=True))
        comes_back = any(
            later.score == standing.score and later.first_s - spell.first_s < _LONGEST_SUMMARY_S
            for later in spells[place:]
        )
        # A new map or game also sets the score and the clock back, so only some sports can go back far.
        can_be = spell.score == before.score or (rate > 0 and (comes_back or has_rules))
        times_s = (before.last_s, standing.first_s, spell.first_s, spell.last_s)
        if has_fallen and can_be and _is_old([read(time_s) for time_s in times_s], rate):
            first = read(spell.first_s)
            is_new_game = first and first.clock_s < _NEW_GAME_S and spell.score == (0, 0) != before.score
            if not is_new_game:
                replays.append(spell)
                continue
        if spell.score != standing.score:
            live.append(spell)
    return replays


def _is_old(readings: list[Tick | None], rate: int) -> bool:
    """`readings` are on both sides of the last change, since one may be misread, and at the spell's ends."""
    before, changed, first, last = readings
    if not (before and changed and first and last and rate):
        return False
    if first.period and changed.period and first.period != changed.period:
        return first.period < changed.period
    reached_s = min(rate * changed.clock_s, rate * before.clock_s + changed.time_s - before.time_s)
    return max(rate * first.clock_s, rate * last.clock_s) < reached_s
