"""Places a feed with no clock in view, by the order of its events and the time between them."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from matchreel.core.series import Floats
from matchreel.match.match_clock import Entry
from matchreel.match.placement import NOT_SHOWN, REACH_S, STEP_S, Hypothesis, Likelihood, convolved, spread_of

_LONGEST_MATCH_S = 4 * 3600
_SHOWN = 1 - NOT_SHOWN
# For a recording that is clips of its match: how likely that is, and that it shows each kind of event.
_CLIPS_LOG_PRIOR = -1.5
_GOAL_IN_CLIPS, _HIGHLIGHT_IN_CLIPS, _ROUTINE_IN_CLIPS = 0.8, 0.25, 0.03
_SHORTEST_CLIP_S = 25


class _Pace(NamedTuple):
    """How far apart two events lie in the recording, given how far apart they are on the clock."""

    log_prior: float
    gaps: Callable[[float], tuple[tuple[float, float, float], ...]]
    """A mixture of even spreads, each as its share, its least gap and its greatest."""


_UNBROKEN = _Pace(0, lambda s: ((0.99, s, s), (0.005, 0, s), (0.005, s, s + 1200)))
_STOPPING_CLOCK = _Pace(-3, lambda s: ((0.7, s, 2 * s + 20), (0.3, s, 4 * s + 240)))


def by_order(
    entries: Sequence[Entry], likelihood: Likelihood, length: int, *, down: bool
) -> Iterator[Hypothesis]:
    """A hidden Markov model, whose state is where an entry's given time falls, in or out of the recording."""
    steps = [_step(before, after, down) for before, after in itertools.pairwise(entries)]
    starts_s = np.cumsum([0, *(apart_s for apart_s, _ in steps)])
    margin = int(min(starts_s[-1], _LONGEST_MATCH_S) + 2 * REACH_S) // STEP_S
    grid_s = np.arange(-margin, length // STEP_S + 2 * REACH_S // STEP_S) * STEP_S
    # By how much each state fits better than none. The last stands for all that come after the recording.
    gains = [_gain(likelihood(entry.event), spread_of(entry), grid_s) for entry in entries]
    first = _first_state(grid_s, starts_s, [it.event.is_highlight for it in entries], length)

    def hypothesis(pace: _Pace) -> Hypothesis:
        def forward() -> Iterator[tuple[Floats, float]]:
            """Each entry's state given those before it, and how well it then fits."""
            state = first
            for place, gain in enumerate(gains):
                fitted = state * (1 + _SHOWN * gain)
                yield state, math.log(fitted.sum())
                if place < len(steps):
                    moved = convolved(fitted / fitted.sum(), _gaps(pace, *steps[place], len(grid_s)))
                    state = np.r_[moved[: len(grid_s) - 1], moved[len(grid_s) - 1 :].sum()].astype(np.float32)

        def priors() -> Iterator[Floats]:
            states = [state for state, _ in forward()]
            later: Floats = np.ones(len(grid_s))
            for place in reversed(range(len(steps))):
                later = later * (1 + _SHOWN * gains[place + 1])
                gaps = _gaps(pace, *steps[place], len(grid_s))
                padded = np.pad(later / later.max(), (0, len(gaps) - 1), "edge")
                later = convolved(padded, gaps[::-1])[len(gaps) - 1 :][: len(grid_s)]
                states[place] = (states[place] * later).astype(np.float32)
            for entry, state in zip(entries, states, strict=True):
                fine = np.repeat(state / max(float(state.sum()), 1e-38) / STEP_S, STEP_S)
                skipped = margin * STEP_S + REACH_S + STEP_S // 2
                yield _SHOWN * convolved(fine, spread_of(entry))[skipped:][:length]

        return Hypothesis(pace.log_prior + sum(fit for _, fit in forward()), entries, priors, False)

    return map(hypothesis, [_STOPPING_CLOCK] if down else [_UNBROKEN, _STOPPING_CLOCK])


def as_clips(entries: Sequence[Entry], likelihood: Likelihood, length: int) -> Hypothesis:
    """Joined clips keep only the order. The state is where the last event that they show falls."""
    shown = [
        _GOAL_IN_CLIPS
        if it.event == "goal"
        else _HIGHLIGHT_IN_CLIPS
        if it.is_highlight
        else _ROUTINE_IN_CLIPS
        for it in (entry.event for entry in entries)
    ]
    least, steps = _SHORTEST_CLIP_S // STEP_S, -(-length // STEP_S)
    size = least + steps
    gaps = np.r_[np.zeros(least), np.exp(-np.arange(steps) * (sum(shown) + 1) / steps)]
    gaps /= gaps.sum()
    has_room = gaps.cumsum()[::-1]

    def fit(entry: Entry) -> Floats:
        padded = np.pad(likelihood(entry.event), (least * STEP_S, steps * STEP_S - length))
        return padded.reshape(-1, STEP_S).mean(axis=1)

    states, log_evidence = [np.eye(1, size)[0]], _CLIPS_LOG_PRIOR
    for entry, chance in zip(entries, shown, strict=True):
        state = states[-1] * (1 - chance * has_room) + chance * convolved(states[-1], gaps)[:size] * fit(
            entry
        )
        log_evidence += math.log(state.sum())
        states.append(state / state.sum())

    def priors() -> Iterator[Floats]:
        later: Floats = np.ones(size)
        for place in reversed(range(len(entries))):
            passed = later * (1 - shown[place] * has_room)
            arrivals = shown[place] * convolved(states[place], gaps)[:size] * later
            states[place] = arrivals / (arrivals.sum() + states[place] @ passed)
            later = passed + shown[place] * convolved((later * fit(entries[place]))[::-1], gaps)[:size][::-1]
            later /= later.max()
        return (np.repeat(state[least:] / STEP_S, STEP_S)[:length] for state in states[:-1])

    return Hypothesis(log_evidence, entries, priors, is_anchored=False)


def _step(before: Entry, after: Entry, down: bool) -> tuple[float, bool]:
    """The match time between two entries, as far as it is known, and whether a period ends there."""
    first_s, second_s = (round(it.clock_s / STEP_S) * STEP_S for it in (before, after))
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
    chances = np.zeros(min(int(max(most_s for *_, most_s in spreads)) // STEP_S + 1, most))
    for share, *bounds_s in spreads:
        low, high = (min(int(it) // STEP_S, len(chances) - 1) for it in bounds_s)
        chances[low : high + 1] += share / (high + 1 - low)
    return chances


def _first_state(grid_s: np.ndarray, starts_s: Floats, are_highlights: list[bool], length: int) -> Floats:
    """A recording holds as much of its match as it can, and a short one is likely to be of a highlight."""
    overlap_s = (np.minimum(grid_s + starts_s[-1] + REACH_S, length) - np.maximum(grid_s, 0)).clip(0)
    highlights_s = starts_s[are_highlights]
    held = highlights_s.searchsorted(length - grid_s) - highlights_s.searchsorted(-grid_s)
    chances = (overlap_s / overlap_s.max()) ** 3 * np.where(held, 1, 0.1) + 1e-6
    return chances / chances.sum()


def _gain(likelihood: Floats, spread: Floats, grid_s: np.ndarray) -> Floats:
    smoothed = convolved(likelihood, spread[::-1]) - convolved(np.ones(len(likelihood)), spread[::-1])
    return np.interp(grid_s, np.arange(len(smoothed)) - REACH_S, smoothed, 0, 0).astype(np.float32)
