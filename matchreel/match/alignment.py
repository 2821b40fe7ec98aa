"""Sets a feed against a recording: for each event, the chance that it happened in each second.

Each way in which the two could relate is a hypothesis, and the one that best explains the recording is taken.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.event_order import as_clips, by_order
from matchreel.match.feed import FeedEvent
from matchreel.match.match_clock import Entry, clock_by_second, counts_down, in_order, with_kick_offs
from matchreel.match.placement import (
    NOT_SHOWN,
    OFFSETS_S,
    REACH_S,
    STEP_S,
    Hypothesis,
    Likelihood,
    Placement,
    placements_under,
    spread_of,
)
from matchreel.match.scoreboard import Scoreboard

_LAGS_S = np.arange(-60, 61, STEP_S)
_LAG = 0.4 / len(_LAGS_S) + 0.6 * (_LAGS_S == 0)
_IN_ANOTHER_PERIOD = 0.01
_LONGEST_CLIPS_S = 2400
# A clock that was read, or a time that was typed, is given up only for far better evidence.
_UNANCHORED = -12.0


@dataclass(frozen=True)
class Alignment:
    placements: list[Placement]
    log_evidence: float
    """For the feed, against one that has nothing to do with the recording."""
    is_anchored: bool
    """Whether the scoreboard's clock or the feed's own times placed it."""


def align(
    feed: Sequence[FeedEvent],
    likelihood: Likelihood,
    duration_s: float,
    board: Scoreboard | None,
    direction: str | None,
) -> Alignment:
    """`direction` is that of the match's clock, `up` or `down`, if it is known."""
    length = math.ceil(duration_s)
    timed = [event for event in feed if event.time_s is not None]
    clocked = [event for event in feed if event.minute is not None or event.clock_s is not None]
    by_time = [_by_time(timed, likelihood, length)] if timed else []
    if len(timed) == len(clocked) == len(feed):
        # Beside the match's time, a `time` may be the time of day.
        rivals = [[*by_time, *_by_match_time(feed, likelihood, length, board, direction)]]
    else:
        untimed = [event for event in feed if event.time_s is None]
        rivals = [by_time, list(_by_match_time(untimed, likelihood, length, board, direction))]
    chosen = [_best(hypotheses) for hypotheses in rivals if hypotheses]
    return Alignment(
        [placement for it in chosen for placement in placements_under(it, likelihood)],
        sum(it.log_evidence for it in chosen),
        all(it.is_anchored for it in chosen),
    )


def _best(hypotheses: list[Hypothesis]) -> Hypothesis:
    return max(hypotheses, key=lambda it: it.log_evidence + _UNANCHORED * (not it.is_anchored))


def _by_time(events: Sequence[FeedEvent], likelihood: Likelihood, length: int) -> Hypothesis:
    entries = sorted((Entry(it, 0, it.time_s or 0) for it in events), key=lambda it: it.clock_s)
    return _by_clock(entries, likelihood, np.arange(length) + 0.5, np.zeros(length))


def _by_match_time(
    events: Sequence[FeedEvent],
    likelihood: Likelihood,
    length: int,
    board: Scoreboard | None,
    direction: str | None,
) -> Iterator[Hypothesis]:
    if not events:
        return
    down = counts_down(events, direction)
    entries = in_order(events, down=down)
    if board and board.clock_runs and down == (direction == "down"):
        clocks_s, periods = clock_by_second(board, length, down=down)
        # Unless the bug names the period, a recording whose clock counts down may begin in any.
        is_unknown = down and not any(run.period for run in board.clock_runs)
        for earlier in range(entries[-1].period if is_unknown else 1):
            yield _by_clock(entries, likelihood, clocks_s, periods + earlier)
    yield from by_order(entries if down else with_kick_offs(entries), likelihood, length, down=down)
    if length < _LONGEST_CLIPS_S:
        yield as_clips(entries, likelihood, length)


def _by_clock(
    entries: Sequence[Entry], likelihood: Likelihood, clocks_s: Floats, periods: Floats
) -> Hypothesis:
    """Every second's clock is known, and only the feed's lag is not."""

    def near(entry: Entry) -> tuple[np.ndarray, Floats]:
        """The seconds within reach, and their chances for each lag."""
        seconds = np.flatnonzero(np.abs(clocks_s - entry.clock_s) < REACH_S)
        off_s = clocks_s[seconds] - entry.clock_s - _LAGS_S[:, None]
        chances = np.interp(off_s, OFFSETS_S, spread_of(entry))
        chances *= np.where(periods[seconds] == entry.period, 1, _IN_ANOTHER_PERIOD)
        return seconds, (1 - NOT_SHOWN) * chances / chances.sum(axis=1, keepdims=True).clip(1)

    def fit(entry: Entry) -> Floats:
        seconds, chances = near(entry)
        return np.log1p(chances @ (likelihood(entry.event)[seconds] - 1))

    fits = [fit(entry) for entry in entries]
    total = np.log(_LAG) + np.sum(fits, axis=0)

    def priors() -> Iterator[Floats]:
        for entry, own in zip(entries, fits, strict=True):
            seconds, chances = near(entry)
            lags = np.exp(total - own - np.logaddexp.reduce(total - own))
            yield np.bincount(seconds, lags @ chances, len(clocks_s)).astype(float)

    return Hypothesis(float(np.logaddexp.reduce(total)), entries, priors, is_anchored=True)
