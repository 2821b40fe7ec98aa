"""The scoring rule. Counts are pooled over recordings, never averaged."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.datasets.labelled import Label
from matchreel.detectors.clips import MAX_CLIP_S
from matchreel.evidence import Moment
from matchreel.results import Highlight

COVERAGE_BUDGET = 0.063
"""A third of the coverage at which Costa et al. report their recall."""
MAX_MEAN_CLIP_S = 40.0

Figures = dict[str, float | None]
"""None where there is nothing to divide by."""
Interval = tuple[float, float]

_CLIP = np.dtype(
    [
        ("score", float),
        ("length_s", float),
        ("holds_event", bool),
        ("events_found", int),
        ("named_goal", bool),
        ("holds_goal", bool),
        ("goals_found", int),
    ]
)


@dataclass(frozen=True)
class Counts:
    """How the clips of one recording, or of several, met their labels."""

    duration_s: float
    clips: NDArray[np.void]
    events: Counter[str]
    found: Counter[str]
    """Both by the label's name."""
    goals: int
    sums: Counter[str] = field(default_factory=Counter)
    """Further counts and seconds, for the figures that only some data allows."""

    @property
    def goals_found(self) -> int:
        return int(self.clips["goals_found"].sum())


def is_goal(name: str | None) -> bool:
    return (name or "").strip().casefold() == "goal"


def holds(clip: Moment | Highlight, label: Label) -> bool:
    """An instant must lie in the clip. An interval must share half of the shorter of the two with it."""
    shared_s = min(clip.end_s, label.end_s) - max(clip.start_s, label.start_s)
    return shared_s >= min(clip.end_s - clip.start_s, label.end_s - label.start_s) / 2


def held_by(clips: Iterable[Moment | Highlight], labels: Sequence[Label]) -> list[list[int]]:
    """For each clip, the places of the labels that it holds. Only those near it are tried."""
    order = sorted(range(len(labels)), key=lambda place: labels[place].start_s)
    starts_s = [labels[place].start_s for place in order]
    reaches_s = list(accumulate((labels[place].end_s for place in order), max))
    return [
        [
            place
            for place in order[bisect_left(reaches_s, clip.start_s) : bisect_right(starts_s, clip.end_s)]
            if holds(clip, labels[place])
        ]
        for clip in clips
    ]


def shared_seconds(these: Iterable[Interval], those: Iterable[Interval]) -> float:
    """The time that lies in both, counted once even where intervals of one kind overlap."""
    others = merged(those)
    return sum(max(0, min(end, b) - max(start, a)) for start, end in merged(these) for a, b in others)


def merged(intervals: Iterable[Interval]) -> list[Interval]:
    joined: list[Interval] = []
    for start_s, end_s in sorted(intervals):
        if joined and start_s <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(joined[-1][1], end_s)
        else:
            joined.append((start_s, end_s))
    return joined


def count_hits(clips: Sequence[Moment | Highlight], labels: Iterable[Label], duration_s: float) -> Counts:
    """Only labels that are highlights count. One that lies in two clips is found by the better."""
    events = [label for label in labels if label.highlight]
    unfound = set(range(len(events)))
    rows = []
    ranked = sorted(clips, key=lambda clip: -clip.score)
    for clip, held in zip(ranked, map(set, held_by(ranked, events)), strict=True):
        goals = {place for place in held if is_goal(events[place].name)}
        length_s, named_goal = clip.end_s - clip.start_s, is_goal(clip.event)
        rows.append(
            (
                clip.score,
                length_s,
                bool(held),
                len(held & unfound),
                named_goal,
                bool(goals),
                len(goals & unfound),
            )
        )
        unfound -= held
    names = [label.name or "highlight" for label in events]
    return Counts(
        duration_s,
        np.array(rows, _CLIP),
        events=Counter(names),
        found=Counter(name for place, name in enumerate(names) if place not in unfound),
        goals=sum(map(is_goal, names)),
    )


def pooled(counts: Sequence[Counts]) -> Counts:
    events, found, sums = Counter[str](), Counter[str](), Counter[str]()
    for one in counts:
        events.update(one.events)
        found.update(one.found)
        sums.update(one.sums)
    # Joined as bytes: NumPy compares structured types field by field for each array, which is slow.
    clips = np.frombuffer(b"".join(one.clips.tobytes() for one in counts), _CLIP)
    duration_s, goals = sum(one.duration_s for one in counts), sum(one.goals for one in counts)
    return Counts(duration_s, clips, events, found, goals, sums)


def recall_curve(total: Counts) -> tuple[Floats, Floats]:
    """Coverage and recall as the clips are taken best first, from none to all."""
    ranked = total.clips[np.argsort(-total.clips["score"], kind="stable")]
    coverage = np.cumsum(np.r_[0, ranked["length_s"]]) / (total.duration_s or 1)
    return coverage, np.cumsum(np.r_[0, ranked["events_found"]]) / max(total.events.total(), 1)


def figures(counts: Sequence[Counts]) -> Figures:
    total = pooled(counts)
    clips, events = total.clips, total.events.total()
    goal_clips = clips[clips["named_goal"]]
    precision, recall = share(clips["holds_event"].sum(), len(clips)), share(total.found.total(), events)
    coverages, recalls = recall_curve(total)
    return {
        "precision": precision,
        "recall": recall,
        "f1": _f1(precision, recall),
        "coverage": share(clips["length_s"].sum(), total.duration_s),
        "recall_at_budget": float(recalls[coverages <= COVERAGE_BUDGET][-1]) if events else None,
        "goal_recall": share(total.goals_found, total.goals),
        "goal_f1": _f1(
            share(goal_clips["holds_goal"].sum(), len(goal_clips)),
            share(goal_clips["goals_found"].sum(), total.goals),
        ),
        "mean_clip_s": share(clips["length_s"].sum(), len(clips)),
        "max_clip_s": float(clips["length_s"].max()) if len(clips) else None,
    }


def keeps_length_rule(scored: Figures) -> bool:
    """Longer clips flatter F1, so figures count only when this holds."""
    longest_s, mean_s = round(scored["max_clip_s"] or 0, 3), round(scored["mean_clip_s"] or 0, 3)
    return longest_s <= MAX_CLIP_S and mean_s <= MAX_MEAN_CLIP_S


def share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None


def _f1(precision: float | None, recall: float | None) -> float | None:
    if recall is None:
        return None
    return 2 * precision * recall / (precision + recall) if precision and recall else 0.0
