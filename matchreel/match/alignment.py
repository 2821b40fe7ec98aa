"""Sets a feed against a recording: for each event, the chance that it happened in each second.

Each way in which the two could relate is a hypothesis, and the one that best explains the recording is taken.
"""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats, running_mean
from matchreel.match.feed import FeedEvent
from matchreel.match.match_clock import Entry, clock_by_second, counts_down, in_order, with_kick_offs
from matchreel.match.scoreboard import Scoreboard

Likelihood = Callable[[FeedEvent], Floats]
"""For each second: how much likelier the recording is if the event happened then, than if it never did."""

_STEP_S = 5
_REACH_S = 240
_OFFSETS_S = np.arange(-_REACH_S, _REACH_S + 1)
_LAGS_S = np.arange(-60, 61, _STEP_S)
_LONGEST_MATCH_S = 4 * 3600
_KEPT_S = 120
# An event is placed if one minute of the recording is this likely to hold it.
_LIKELY = 0.4
# The chance that a feed's event is one that the recording does not show.
_NOT_SHOWN = 0.005
_IN_ANOTHER_PERIOD = 0.01
_GOALS_APART_S = 30
_OUT_OF_ORDER = 0.002


def _bell(centre_s: float, spread_s: float) -> Floats:
    bell = np.exp(-0.5 * ((_OFFSETS_S - centre_s) / spread_s) ** 2)
    return bell / bell.sum()


# When an event happens, from the time that its feed gives. The minute's fits SoccerNet's training games.
_EXACT = 0.8 * _bell(0, 3) + 0.2 * _bell(0, 25)
_MINUTE = np.convolve(0.88 * _bell(-4, 9) + 0.12 * _bell(-10, 45), np.full(61, 1 / 61), "same")
_LAG = 0.4 / len(_LAGS_S) + 0.6 * (_LAGS_S == 0)


@dataclass(frozen=True)
class Placement:
    entry: Entry
    first_s: int
    chances: Floats
    """For each second from `first_s`, around the likeliest."""
    is_outside: bool
    """Whether the recording seems not to hold that part of the match."""

    @cached_property
    def is_placed(self) -> bool:
        return bool(self._held.max() >= _LIKELY)

    @cached_property
    def instant_s(self) -> float:
        return self.first_s + int((running_mean(self.chances, 5) * self._held).argmax()) + 0.5

    def chance_near(self, at_s: float) -> float:
        second = int(at_s) - self.first_s
        return float(self._held[second]) if 0 <= second < len(self.chances) else 0

    @property
    def _held(self) -> Floats:
        """For each second, the chance that the minute around it holds the event."""
        return np.convolve(self.chances, np.ones(60))[30:][: len(self.chances)]


@dataclass(frozen=True)
class Alignment:
    placements: list[Placement]
    log_evidence: float
    """For the feed, against one that has nothing to do with the recording."""
    is_anchored: bool
    """Whether the scoreboard's clock or the feed's own times placed it."""


class _Hypothesis(NamedTuple):
    log_evidence: float
    entries: Sequence[Entry]
    priors: Iterator[Floats]
    """For each entry and second, given all the other entries. What it lacks of 1 is not in the recording."""
    is_anchored: bool


class _Pace(NamedTuple):
    """How far apart two events lie in the recording, given how far apart they are on the clock."""

    log_prior: float
    shown: float
    gaps: Callable[[float], tuple[tuple[float, float, float], ...]]
    """A mixture of even spreads, each as its share, its least gap and its greatest."""


_UNBROKEN = _Pace(0, 1 - _NOT_SHOWN, lambda s: ((0.99, s, s), (0.005, 0, s), (0.005, s, s + 1200)))
_STOPPING_CLOCK = _Pace(-3, 1 - _NOT_SHOWN, lambda s: ((0.7, s, 2 * s + 20), (0.3, s, 4 * s + 240)))
_JOINED_CLIPS = _Pace(-4, 0.5, lambda s: ((0.2, s, s), (0.5, 0, s + 30), (0.3, 0, s / 8 + 30)))
# A clock that was read, or a time that was typed, is given up only for far better evidence.
_UNANCHORED = -12.0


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
    placements = [
        _in_sequence([_placed(*pair, likelihood) for pair in zip(it.entries, it.priors, strict=True)])
        for it in chosen
    ]
    return Alignment(
        list(itertools.chain(*placements)),
        sum(it.log_evidence for it in chosen),
        all(it.is_anchored for it in chosen),
    )


def _best(hypotheses: list[_Hypothesis]) -> _Hypothesis:
    return max(hypotheses, key=lambda it: it.log_evidence + _UNANCHORED * (not it.is_anchored))


def _by_time(events: Sequence[FeedEvent], likelihood: Likelihood, length: int) -> _Hypothesis:
    exact = (event.model_copy(update={"clock_s": event.time_s}) for event in events)
    entries = sorted((Entry(it, 0, it.time_s or 0) for it in exact), key=lambda it: it.clock_s)
    return _by_clock(entries, likelihood, np.arange(length) + 0.5, np.zeros(length))


def _by_match_time(
    events: Sequence[FeedEvent],
    likelihood: Likelihood,
    length: int,
    board: Scoreboard | None,
    direction: str | None,
) -> Iterator[_Hypothesis]:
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
    paces = (_STOPPING_CLOCK, _JOINED_CLIPS) if down else (_UNBROKEN, _STOPPING_CLOCK, _JOINED_CLIPS)
    yield from _by_order(entries if down else with_kick_offs(entries), likelihood, length, paces, down)


def _by_clock(
    entries: Sequence[Entry], likelihood: Likelihood, clocks_s: Floats, periods: Floats
) -> _Hypothesis:
    """Every second's clock is known, and only the feed's lag is not."""

    def near(entry: Entry) -> tuple[np.ndarray, Floats]:
        """The seconds within reach, and their chances for each lag."""
        seconds = np.flatnonzero(np.abs(clocks_s - entry.clock_s) < _REACH_S)
        off_s = clocks_s[seconds] - entry.clock_s - _LAGS_S[:, None]
        chances = np.interp(off_s, _OFFSETS_S, _spread(entry))
        chances *= np.where(periods[seconds] == entry.period, 1, _IN_ANOTHER_PERIOD)
        return seconds, (1 - _NOT_SHOWN) * chances / chances.sum(axis=1, keepdims=True).clip(1)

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

    return _Hypothesis(float(np.logaddexp.reduce(total)), entries, priors(), is_anchored=True)


def _by_order(
    entries: Sequence[Entry], likelihood: Likelihood, length: int, paces: Sequence[_Pace], down: bool
) -> Iterator[_Hypothesis]:
    """A hidden Markov model, whose state is where an entry's given time falls, in or out of the recording."""
    steps = [_step(before, after, down) for before, after in itertools.pairwise(entries)]
    starts_s = np.cumsum([0, *(apart_s for apart_s, _ in steps)])
    margin = int(min(starts_s[-1], _LONGEST_MATCH_S) + 2 * _REACH_S) // _STEP_S
    grid_s = np.arange(-margin, length // _STEP_S + 2 * _REACH_S // _STEP_S) * _STEP_S
    # By how much each state fits better than none. The last stands for all that come after the recording.
    gains = [_gain(likelihood(entry.event), _spread(entry), grid_s) for entry in entries]
    first = _first_state(grid_s, starts_s, [it.event.is_highlight for it in entries], length)

    def hypothesis(pace: _Pace) -> _Hypothesis:
        def forward() -> Iterator[tuple[Floats, float]]:
            """Each entry's state given those before it, and how well it then fits."""
            state = first
            for place, gain in enumerate(gains):
                fitted = state * (1 + pace.shown * gain)
                yield state, math.log(fitted.sum())
                if place < len(steps):
                    moved = _convolved(fitted / fitted.sum(), _gaps(pace, *steps[place], len(grid_s)))
                    state = np.r_[moved[: len(grid_s) - 1], moved[len(grid_s) - 1 :].sum()].astype(np.float32)

        def priors() -> Iterator[Floats]:
            states, later = [state for state, _ in forward()], np.ones(len(grid_s))
            for place in reversed(range(len(steps))):
                later = later * (1 + pace.shown * gains[place + 1])
                gaps = _gaps(pace, *steps[place], len(grid_s))
                padded = np.pad(later / later.max(), (0, len(gaps) - 1), "edge")
                later = _convolved(padded, gaps[::-1])[len(gaps) - 1 :][: len(grid_s)]
                states[place] = (states[place] * later).astype(np.float32)
            for entry, state in zip(entries, states, strict=True):
                fine = np.repeat(state / max(state.sum(), 1e-38) / _STEP_S, _STEP_S)
                skipped = margin * _STEP_S + _REACH_S + _STEP_S // 2
                yield pace.shown * _convolved(fine, _spread(entry))[skipped:][:length]

        return _Hypothesis(pace.log_prior + sum(fit for _, fit in forward()), entries, priors(), False)

    return map(hypothesis, paces)


def _step(before: Entry, after: Entry, down: bool) -> tuple[float, bool]:
    """The match time between two entries, as far as it is known, and whether a period ends there."""
    first_s, second_s = (round(it.clock_s / _STEP_S) * _STEP_S for it in (before, after))
    if before.period == after.period:
        return abs(second_s - first_s), False
    if down:
        return first_s, True
    return (before.left_s if after.event.event == "kick_off" else max(second_s - first_s, 0)), True


def _gaps(pace: _Pace, apart_s: float, has_interval: bool, most: int) -> Floats:
    """The chance of each gap, in steps."""
    spreads = pace.gaps(apart_s)
    if has_interval:
        # Added time, and then an interval that may have been cut out.
        spreads = tuple(
            (share / 2, max(least_s - 60, 0), most_s + more_s)
            for share, least_s, most_s in spreads
            for more_s in (400, 1800)
        )
    chances = np.zeros(min(int(max(most_s for *_, most_s in spreads)) // _STEP_S + 1, most))
    for share, *bounds_s in spreads:
        low, high = (min(int(it) // _STEP_S, len(chances) - 1) for it in bounds_s)
        chances[low : high + 1] += share / (high + 1 - low)
    return chances


def _first_state(grid_s: np.ndarray, starts_s: Floats, are_highlights: list[bool], length: int) -> Floats:
    """A recording holds as much of its match as it can, and a short one is likely to be of a highlight."""
    overlap_s = (np.minimum(grid_s + starts_s[-1] + _REACH_S, length) - np.maximum(grid_s, 0)).clip(0)
    highlights_s = starts_s[are_highlights]
    held = highlights_s.searchsorted(length - grid_s) - highlights_s.searchsorted(-grid_s)
    chances = (overlap_s / overlap_s.max()) ** 3 * np.where(held, 1, 0.1) + 1e-6
    return chances / chances.sum()


def _gain(likelihood: Floats, spread: Floats, grid_s: np.ndarray) -> Floats:
    smoothed = _convolved(likelihood, spread[::-1]) - _convolved(np.ones(len(likelihood)), spread[::-1])
    return np.interp(grid_s, np.arange(len(smoothed)) - _REACH_S, smoothed, 0, 0).astype(np.float32)


def _spread(entry: Entry) -> Floats:
    if entry.event.event == "kick_off":
        # It is on time even where the feed is not.
        return 0.5 * _bell(0, 8) + 0.5 * _bell(0, 40)
    return _EXACT if entry.is_exact else _MINUTE


def _convolved(values: Floats, kernel: Floats) -> Floats:
    length = len(values) + len(kernel) - 1
    size = 1 << length.bit_length()
    spectrum = np.fft.rfft(values.astype(float), size) * np.fft.rfft(kernel, size)
    return np.fft.irfft(spectrum, size)[:length].clip(1e-15)


def _placed(entry: Entry, prior: Floats, likelihood: Likelihood) -> Placement:
    chances = prior * likelihood(entry.event)
    chances /= chances.sum() + max(1 - prior.sum(), _NOT_SHOWN)
    likeliest = int(_convolved(chances, _bell(0, 20))[_REACH_S:][: len(chances)].argmax())
    first_s = max(likeliest - _KEPT_S, 0)
    return Placement(entry, first_s, chances[first_s : likeliest + _KEPT_S].copy(), bool(prior.sum() < 0.3))


def _in_sequence(placements: list[Placement]) -> list[Placement]:
    """Goals and penalties of neighbouring minutes keep their order, and so cannot share an instant."""
    chain = [
        place
        for place, it in enumerate(placements)
        if it.entry.event.event in ("goal", "penalty") and not it.entry.is_exact and it.chances.sum() > 0.5
    ]
    ordered = list(placements)
    for places, sign in ((chain, 1), (chain[::-1], -1)):
        known: Placement | None = None
        for place in places:
            own = placements[place]
            room = _room(own, known, sign) if known else np.ones(len(own.chances))
            known, ordered[place] = _weighted(own, room), _weighted(ordered[place], room)
    return ordered


def _room(own: Placement, other: Placement, sign: int) -> Floats:
    """For each second, the chance that the other came well before it, or with a sign of -1, well after."""
    seconds = own.first_s + np.arange(len(own.chances)) - sign * _GOALS_APART_S
    shares = other.chances.cumsum() / other.chances.sum()
    before = np.interp(seconds, other.first_s + np.arange(len(shares)), shares, 0, 1)
    return _OUT_OF_ORDER + (before if sign > 0 else 1 - before)


def _weighted(placement: Placement, weights: Floats) -> Placement:
    chances = placement.chances * weights
    return replace(placement, chances=chances * placement.chances.sum() / chances.sum())
