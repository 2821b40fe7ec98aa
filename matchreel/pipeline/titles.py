"""A highlight's title, in the language of its commentary. What is not known stays out of it."""

import tomllib
from functools import cache
from pathlib import Path

from matchreel.core.text import clock
from matchreel.detectors.scoring_events import clock_direction
from matchreel.evidence import Moment
from matchreel.match.names import surname
from matchreel.match.scoreboard import Scoreboard, clock_text
from matchreel.sports import ScoringRules


def title(clip: Moment, board: Scoreboard | None, rules: ScoringRules, language: str) -> str:
    """`Sánchez 29' (2-0)`, `Yellow card: Monreal 55'`, or with nothing known, `Highlight at 2:29`."""
    score = f" ({clip.scoreline[0]}-{clip.scoreline[1]})" if clip.scoreline else ""
    return f"{_subject(clip, language)} {_when(clip, board, rules, language)}{score}"


def _subject(clip: Moment, language: str) -> str:
    name, detail = surname(clip.players[0]) if clip.players else None, clip.detail
    if clip.is_goal and name:
        return f"{name} ({_word(detail, language)})" if detail else name
    if detail == "own goal":
        # It counts for the other team, so naming either could mislead.
        event, who = _word(detail, language), None
    elif detail and clip.event == "penalty":
        event, who = _word(f"{detail} penalty", language), name or clip.team
    else:
        aside = f" ({_word(detail, language)})" if detail else ""
        event, who = _word(clip.event or "highlight", language) + aside, name or clip.team
    return event[:1].upper() + event[1:] + (f": {who}" if who else "")


def _when(clip: Moment, board: Scoreboard | None, rules: ScoringRules, language: str) -> str:
    """By the clock on the screen, or else by a feed's, or else by the recording's time."""
    shown_s = board.clock_at(clip.peak_s) if board else None
    # Few bugs tell added time from the next half.
    if clip.minute and (shown_s is None or "+" in clip.minute):
        return f"{clip.minute}'"
    if (clock_s := clip.clock_s if shown_s is None else shown_s) is not None:
        if (direction := clock_direction(board, rules) if board else rules.clock) == "up":
            return f"{_minute(clock_s, (board and board.period_at(clip.peak_s)) or 0, rules)}'"
        return _word("left", language).format(clock(clock_s)) if direction else clock_text(clock_s)
    return _word("at", language).format(clock(clip.peak_s))


def _minute(clock_s: float, period: int, rules: ScoringRules) -> str:
    """As football counts: 28:02 is in the 29th, and added time is 45+2."""
    minute, end = int(clock_s // 60) + 1, period * (rules.period_min or 0)
    return f"{end}+{minute - end}" if 0 < end < minute and period <= (rules.periods or 0) else str(minute)


def _word(name: str, language: str) -> str:
    words = _words().get(language, _words()["en"])
    return words.get(name.replace(" ", "_"), name.replace("_", " "))


@cache
def _words() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
