"""Cuts a signal's output down to its recent past, and joins a newer reading of that past onto it."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from matchreel.core.series import Series
from matchreel.evidence import Evidence, Moment, Proposals
from matchreel.match.scoreboard import ClockRun, Scoreboard
from matchreel.transcripts.cues import Cue, moved_later

_SAME_CLOCK_S = 2


def moved(moment: Moment, by_s: float) -> Moment:
    times = {name: getattr(moment, name) + by_s for name in ("peak_s", "start_s", "end_s")}
    return replace(moment, **times)


def cues_since(cues: list[Cue], from_s: float) -> list[Cue]:
    """On a clock that starts there."""
    return moved_later([cue for cue in cues if cue.start_s >= from_s], -from_s)


def spans_since(spans: list[tuple[int, int]], from_s: int) -> list[tuple[int, int]]:
    return [(max(start_s - from_s, 0), end_s - from_s) for start_s, end_s in spans if end_s > from_s]


def series_between(series: Series, from_s: int, until_s: int) -> Series:
    """A signal that has not yet read the last seconds holds its last reading through them."""
    return {name: rows[np.arange(from_s, until_s).clip(max=len(rows) - 1)] for name, rows in series.items()}


def _filled(values: list[float], from_s: int, until_s: int) -> list[float]:
    kept = values[from_s:until_s]
    return kept + [0.0] * (until_s - from_s - len(kept)) if values else []


def _proposals_between(proposals: Proposals, from_s: int, until_s: int) -> Proposals:
    return replace(
        proposals,
        score=_filled(proposals.score, from_s, until_s),
        moments=[moved(it, -from_s) for it in proposals.moments if it.start_s >= from_s],
        curves={name: _filled(curve, from_s, until_s) for name, curve in proposals.curves.items()},
        editor=_filled(proposals.editor, from_s, until_s),
    )


def _board_since(board: Scoreboard, from_s: int) -> Scoreboard | None:
    def earlier(record: Any, *fields: str) -> Any:
        return record.model_copy(update={field: getattr(record, field) - from_s for field in fields})

    changes = [earlier(it, "at_s", "last_seen_s") for it in board.changes if it.last_seen_s >= from_s]
    recent = {
        "changes": changes,
        "seen": [(start_s - from_s, end_s - from_s) for start_s, end_s in board.seen if end_s >= from_s],
        "clock_runs": [earlier(it, "start_s", "end_s") for it in board.clock_runs if it.end_s >= from_s],
    }
    return board.model_copy(update=recent) if changes else None


def evidence_since(evidence: Evidence, from_s: int) -> Evidence:
    """On a clock that starts there, with every signal reaching the end."""
    until_s = math.ceil(evidence.duration_s)
    return replace(
        evidence,
        duration_s=evidence.duration_s - from_s,
        series={name: series_between(it, from_s, until_s) for name, it in evidence.series.items()},
        cues=cues_since(evidence.cues, from_s),
        events={name: _proposals_between(it, from_s, until_s) for name, it in evidence.events.items()},
        breaks=spans_since(evidence.breaks, from_s),
        scoreboard=evidence.scoreboard and _board_since(evidence.scoreboard, from_s),
        feed=tuple(
            it if it.time_s is None else it.model_copy(update={"time_s": it.time_s - from_s})
            for it in evidence.feed
            if it.time_s is None or it.time_s >= from_s
        ),
    )


def joined_series(old: Series | None, new: Series, origin_s: int, cut_s: int) -> Series:
    """`new` starts at `origin_s`, and counts from `cut_s` on. Columns that are not by the second are lost."""
    new = {name: rows[cut_s - origin_s :] for name, rows in new.items() if len(rows) == len(new["score"])}
    before = series_between(old or new, 0, cut_s)
    return {name: np.concatenate([before[name], rows]) for name, rows in new.items() if name in before}


def joined_proposals(old: Proposals | None, new: Proposals, origin_s: int, cut_s: int) -> Proposals:
    """It takes over the lists of `old`, since copying hours of them at each step would add up."""
    old = old or Proposals([], [], new.threshold)

    def joined(before: list[float], after: list[float]) -> list[float]:
        before += [0.0] * (cut_s - len(before))
        before[cut_s:] = after[cut_s - origin_s :]
        return before if after else []

    later = [moved(it, origin_s) for it in new.moments if it.end_s + origin_s > cut_s]
    until_s = min([cut_s, *(it.start_s for it in later)])
    return replace(
        new,
        score=joined(old.score, new.score),
        moments=[it for it in old.moments if it.peak_s < until_s] + later,
        curves={name: joined(old.curves.get(name, []), curve) for name, curve in new.curves.items()},
        editor=joined(old.editor, new.editor),
    )


def joined_spans[T: (int, float)](
    old: list[tuple[T, T]], new: list[tuple[T, T]], cut_s: T
) -> list[tuple[T, T]]:
    before = [(start_s, min(end_s, cut_s)) for start_s, end_s in old if start_s < cut_s]
    after = [(max(start_s, cut_s), end_s) for start_s, end_s in new if end_s >= cut_s]
    if before and after and before[-1][1] == after[0][0]:
        after[0] = (before.pop()[0], after[0][1])
    return before + after


def joined_boards(old: Scoreboard | None, new: Scoreboard) -> Scoreboard:
    """Both are on the stream's clock."""
    if old is None:
        return new
    first, *later = new.changes
    changes = [it for it in old.changes if it.at_s < first.at_s]
    if changes and changes[-1].score == first.score:
        first = changes.pop().model_copy(update={"last_seen_s": first.last_seen_s})
    joined = {
        "changes": [*changes, first, *later],
        "seen": joined_spans(old.seen, new.seen, new.changes[0].at_s),
        "clock_runs": _joined_runs(old.clock_runs, new.clock_runs),
    }
    return new.model_copy(update=joined)


def _joined_runs(old: list[ClockRun], new: list[ClockRun]) -> list[ClockRun]:
    before = [it for it in old if not new or it.start_s < new[0].start_s]
    if not (before and new and before[-1].end_s >= new[0].start_s):
        return before + new
    last, first = before.pop(), new[0]
    goes_on = last.rate == first.rate and abs(last.clock_at(first.start_s) - first.clock_s) < _SAME_CLOCK_S
    last = last.model_copy(update={"end_s": first.end_s if goes_on else first.start_s})
    return [*before, last, *new[goes_on:]]
