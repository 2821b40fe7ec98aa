"""The match clock's runs, from as few readings as will do."""

from collections import Counter
from collections.abc import Callable, Sequence
from statistics import median
from typing import Literal, NamedTuple

from matchreel.match.scoreboard import ClockRun

Rate = Literal[-1, 0, 1]

# Readings are whole seconds, so two of one run can be nearly a second apart, and a frame more.
_TOLERANCE_S = 1.15
_LONGEST_UNREAD_S = 90
_MISREADINGS_IN_A_ROW = 3
# One digit can be misread for as long as it is shown.
_LONGEST_MISREADING_S = 70
_LONGEST_BRIDGE_S = 30
_LARGEST_SLIP_S = 3


class Tick(NamedTuple):
    time_s: float
    clock_s: int
    period: int | None = None


def _fits(before: Tick, after: Tick, rate: int) -> bool:
    drift_s = after.clock_s - before.clock_s - rate * (after.time_s - before.time_s)
    same_period = before.period == after.period or None in (before.period, after.period)
    return same_period and abs(drift_s) <= _TOLERANCE_S * abs(rate)


def read_ticks(times_s: Sequence[float], read: Callable[[float], Tick | None]) -> list[Tick]:
    """Bisects: where the clock kept its pace between two frames, those between them are not read."""
    ticks: dict[int, Tick | None] = {}
    spans = [(0, len(times_s) - 1)] if times_s else []
    while spans:
        first, last = spans.pop()
        ticks |= {end: read(times_s[end]) for end in (first, last) if end not in ticks}
        before, after = ticks[first], ticks[last]
        is_short = times_s[last] - times_s[first] <= _LONGEST_UNREAD_S and last - first < len(times_s) / 2
        is_steady = before and after and any(_fits(before, after, rate) for rate in (-1, 0, 1))
        # A clock that is absent at both ends is seldom there between them.
        is_absent = not before and not after and last - first <= 4
        if last - first > 1 and not (is_short and (is_steady or is_absent)):
            spans += [(first, (first + last) // 2), ((first + last) // 2, last)]
    return [tick for _, tick in sorted(ticks.items()) if tick]


def clock_runs(ticks: Sequence[Tick], direction: Rate | None) -> list[ClockRun]:
    """A reading that no other bears out is dropped. `direction` only settles doubts."""
    rates: tuple[Rate, ...] = (0, -1, 1) if direction == -1 else (0, 1, -1)
    groups: list[tuple[Rate, list[Tick]]] = []
    start = 0
    while start < len(ticks):
        rate, members = max(
            ((rate, _follow(ticks, start, rate)) for rate in rates), key=lambda way: len(way[1])
        )
        group = [ticks[member] for member in members]
        needed = 3 if direction and rate == -direction else 2
        if len(group) < needed or (rate == 0 and group[-1].time_s - group[0].time_s < _TOLERANCE_S):
            start += 1
            continue
        start = members[-1] + 1
        for back, (earlier_rate, earlier) in enumerate(reversed(groups[-4:]), 1):
            is_near = back == 1 or group[0].time_s - earlier[-1].time_s <= 2 * _LONGEST_MISREADING_S
            if is_near and earlier_rate == rate and _fits(earlier[0], group[0], rate):
                group = earlier + group
                del groups[-back:]
                break
        groups.append((rate, group))
    return _bridged(_in_order([_run(rate, group) for rate, group in groups]))


def _follow(ticks: Sequence[Tick], start: int, rate: Rate) -> list[int]:
    members = [start]
    for place in range(start + 1, len(ticks)):
        if place - members[-1] > _MISREADINGS_IN_A_ROW + 1:
            break
        last, tick = ticks[members[-1]], ticks[place]
        has_stuck = rate and tick.clock_s == last.clock_s and tick.time_s - last.time_s >= 1
        if _fits(ticks[start], tick, rate) and _fits(last, tick, rate) and not has_stuck:
            members.append(place)
    return members


def _run(rate: Rate, ticks: list[Tick]) -> ClockRun:
    start_s = ticks[0].time_s
    offsets = [tick.clock_s - rate * (tick.time_s - start_s) for tick in ticks]
    periods = Counter(tick.period for tick in ticks if tick.period)
    return ClockRun(
        start_s=start_s,
        end_s=ticks[-1].time_s,
        # A running clock is, on average, half a second past what it shows.
        clock_s=round(median(offsets) + abs(rate) / 2, 2),
        rate=rate,
        period=periods.most_common(1)[0][0] if periods else None,
    )


def _follows(before: ClockRun, after: ClockRun) -> bool:
    return after.clock_s >= before.clock_at(before.end_s) - _LARGEST_SLIP_S


def _in_order(runs: list[ClockRun]) -> list[ClockRun]:
    """A rising clock that leaps ahead or back, and soon returns, was misread or replayed."""
    kept: list[ClockRun] = []
    for run in runs:
        for place in reversed(range(len(kept) - 1)):
            before, between = kept[place], kept[place + 1 :]
            if run.start_s - between[0].start_s > _LONGEST_MISREADING_S:
                break
            is_astray = not any(_follows(before, it) and _follows(it, run) for it in between)
            if before.rate == run.rate == 1 and _follows(before, run) and is_astray:
                del kept[place + 1 :]
                break
        kept.append(run)
    return kept


def _bridged(runs: list[ClockRun]) -> list[ClockRun]:
    """Where the clock slipped, started or stopped between two readings, its runs are made to meet."""
    pauses = []
    for place in range(1, len(runs)):
        before, after = runs[place - 1 : place + 1]
        if before.period != after.period or after.start_s - before.end_s > _LONGEST_BRIDGE_S:
            continue
        ended_s = before.clock_at(before.end_s)
        lead_s = after.clock_at(before.end_s) - ended_s
        if before.rate == after.rate and abs(lead_s) <= _LARGEST_SLIP_S:
            runs[place - 1] = before.model_copy(update={"end_s": after.start_s})
        elif before.rate == after.rate and abs(after.clock_s - ended_s) <= _LARGEST_SLIP_S:
            pause = {"start_s": before.end_s, "end_s": after.start_s, "clock_s": ended_s, "rate": 0}
            pauses.append(before.model_copy(update=pause))
        elif abs(before.rate) + abs(after.rate) == 1:
            meeting_s = before.end_s + lead_s / (before.rate - after.rate)
            if before.end_s - 1 <= meeting_s <= after.start_s + 1:
                meeting_s = round(min(max(meeting_s, before.end_s), after.start_s), 2)
                runs[place - 1] = before.model_copy(update={"end_s": meeting_s})
                runs[place] = after.model_copy(
                    update={"start_s": meeting_s, "clock_s": after.clock_at(meeting_s)}
                )
    return sorted([*runs, *pauses], key=lambda run: (run.start_s, run.end_s))
