"""Puts a feed's minutes and clocks, and a scoreboard's, on one footing: a period, and a clock within it."""

import bisect
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.feed import PERIOD_ENDS_MIN, FeedEvent
from matchreel.match.scoreboard import ClockRun, Scoreboard

_ENDS_S = tuple(60 * minutes for minutes in PERIOD_ENDS_MIN)
_LONGEST_ADDED_S = 900
_LONGEST_COUNTDOWN_S = 1200
# A clock that counts down and then shows this much more has started a new period.
_RESET_S = 120
_STOPPING_S = 3
_HIDDEN_COUNTDOWN_S = 20


@dataclass(frozen=True)
class Entry:
    """An event of a feed, on the match's clock."""

    event: FeedEvent
    period: int
    """Or 0, where the clock is the recording's own."""
    clock_s: float
    """For a whole minute, its middle."""

    @property
    def is_exact(self) -> bool:
        return not self.period or self.event.clock_s is not None

    @property
    def left_s(self) -> float:
        """Of its period, if that is one of football's."""
        return max(_ENDS_S[min(self.period, len(_ENDS_S)) - 1] - self.clock_s, 0)


def counts_down(events: Sequence[FeedEvent], direction: str | None) -> bool:
    """`direction` is the sport's or the scoreboard's, if either tells. Minutes always count up."""
    clocks_s = [event.clock_s for event in events if event.clock_s is not None]
    if direction or len(clocks_s) < len(events):
        return direction == "down" and len(clocks_s) == len(events)
    if any(event.period for event in events):
        clocks_s = [event.clock_s or 0 for event in _oldest_first(events, [it.period or 0 for it in events])]
    return max(clocks_s) <= _LONGEST_COUNTDOWN_S and _trend(clocks_s) < 0


def in_order(events: Sequence[FeedEvent], *, down: bool) -> list[Entry]:
    """As they happened. A ticker lists the newest first, and that also orders the events of one minute."""
    if down:
        entries = _counting_down(events)
    else:
        keys = [it.period * 1e5 + it.clock_s for it in map(_counting_up, events)]
        entries = [_counting_up(event) for event in _oldest_first(events, keys)]
        # Some count each half from nothing.
        second_half_s = [it.clock_s for it in entries if it.period == 2]
        is_football = max(it.period for it in entries) == 2 and max(it.clock_s for it in entries) > 1800
        if (
            is_football
            and min(second_half_s) < 2340
            and max(second_half_s) < _ENDS_S[0] + _LONGEST_ADDED_S / 2
        ):
            entries = [replace(it, clock_s=it.clock_s + _ENDS_S[0] * (it.period == 2)) for it in entries]
    return sorted(entries, key=lambda it: (it.period, -it.clock_s if down else it.clock_s))


def with_kick_offs(entries: Sequence[Entry]) -> list[Entry]:
    """With the start of each period so far, where the clock runs on through them as football's does."""
    starts = [
        Entry(FeedEvent(event="kick_off", clock_s=start_s), period, start_s)
        for period, start_s in enumerate((0, *_ENDS_S[:-1]), 1)
        if period <= entries[-1].period
        and all(it.clock_s > start_s - 60 for it in entries if it.period >= period)
    ]
    return sorted([*starts, *entries], key=lambda it: it.period)


def clock_by_second(board: Scoreboard, length: int, *, down: bool) -> tuple[Floats, Floats]:
    """The clock and the period, carried on where the bug was hidden. NaN while the clock stands still."""
    runs = _with_periods(board.clock_runs, down)
    if not down:
        # Many bugs hold 45:00 through added time.
        runs = [run for run in runs if run.rate or round(run.clock_s) not in _ENDS_S] or runs
    seconds = np.arange(length) + 0.5
    nearest = np.searchsorted([(a.end_s + b.start_s) / 2 for a, b in itertools.pairwise(runs)], seconds)
    start_s, end_s, clock_s, rate, period = np.array(
        [(run.start_s, run.end_s, run.clock_s, run.rate, run.period) for run in runs], float
    )[nearest].T
    reach_s = _HIDDEN_COUNTDOWN_S if down else np.inf
    is_known = (start_s - reach_s < seconds) & (seconds < end_s + reach_s)
    is_known &= (rate != 0) | (np.abs(seconds - start_s) < _STOPPING_S)
    return np.where(is_known, clock_s + rate * (seconds - start_s), np.nan), period


def _with_periods(runs: Sequence[ClockRun], down: bool) -> list[ClockRun]:
    """Where the bug shows none: by football's halves, or by counting how often the clock starts again."""
    if down:
        resets = (b.clock_s > a.clock_at(a.end_s) + _RESET_S for a, b in itertools.pairwise(runs))
        periods = list(itertools.accumulate(resets, initial=1))
    else:
        periods = [1 + bisect.bisect(_ENDS_S, run.clock_s + _STOPPING_S) for run in runs]
        for place in reversed(range(len(runs) - 1)):
            # Added time reads like the next half, until the clock goes back for that half.
            goes_back = runs[place + 1].clock_s < runs[place].clock_at(runs[place].end_s) - _STOPPING_S
            periods[place] = max(min(periods[place], periods[place + 1] - goes_back), 1)
    return [
        run.model_copy(update={"period": run.period or it}) for run, it in zip(runs, periods, strict=True)
    ]


def _counting_up(event: FeedEvent) -> Entry:
    minute_s = 60 * (event.minute or 0)
    clock_s = max(minute_s + 60 * event.added - 30, 0) if event.clock_s is None else event.clock_s
    period = 1 + bisect.bisect_left(_ENDS_S[:-1], clock_s if event.minute is None else minute_s)
    # 93 is far more often 90+3 than extra time.
    if period == 3 and not event.added and clock_s < _ENDS_S[1] + _LONGEST_ADDED_S * 2 / 3:
        period = 2
    return Entry(event, event.period or period, clock_s)


def _counting_down(events: Sequence[FeedEvent]) -> list[Entry]:
    keys = [(event.period or 0) * 1e5 - (event.clock_s or 0) for event in events]
    entries: list[Entry] = []
    for event in _oldest_first(events, keys):
        clock_s = event.clock_s or 0
        period = entries[-1].period + (clock_s > entries[-1].clock_s + _RESET_S) if entries else 1
        entries.append(Entry(event, event.period or period, clock_s))
    return entries


def _oldest_first(events: Sequence[FeedEvent], keys: Sequence[float]) -> Sequence[FeedEvent]:
    return events[::-1] if _trend(keys) < 0 else events


def _trend(values: Sequence[float]) -> float:
    return float(np.sign(np.diff(values)).sum())
