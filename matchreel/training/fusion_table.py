"""The rows that the fusion learns from: seconds by a named highlight, and seconds of ordinary play."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from matchreel.core.series import Floats
from matchreel.datasets.labelled import Label
from matchreel.datasets.layouts import label_key
from matchreel.detectors.learned import Curves, Fusion, features, flat
from matchreel.models.commentary.curves import HIGHLIGHT_CLASSES

NEAR_S = 3
# Seconds this near a highlight are neither it nor ordinary play.
_UNSURE_S = 10
_MOST_ORDINARY_ROWS = 60_000

MOST_EVENTS = 20

# Reels and exports know these events by their standard names.
_STANDARD = {label_key(name): event for label, event in HIGHLIGHT_CLASSES.items() for name in (label, event)}


@dataclass(frozen=True)
class LabelledCurves:
    """A recording's curves, with its highlights."""

    match: str
    duration_s: float
    curves: Curves
    highlights: list[Label]

    @property
    def seconds(self) -> range:
        return range(math.ceil(self.duration_s))

    def near_highlight(self, reach_s: float) -> NDArray[np.intp]:
        """For each second, the place of the highlight that it belongs to, or -1."""
        owner = np.full(len(self.seconds), -1)
        for place, label in enumerate(self.highlights):
            owner[max(0, int(label.start_s - reach_s)) : int(label.end_s + reach_s) + 1] = place
        return owner


def fusion_table(
    recordings: Sequence[LabelledCurves],
    settings: Fusion,
    names: dict[str | None, str | None],
    random: np.random.Generator,
) -> tuple[Floats, NDArray[np.intp], NDArray[np.str_]]:
    """The rows to learn from, with each one's event (-1 for ordinary play) and match."""
    step = max(3, math.ceil(sum(one.duration_s for one in recordings) / _MOST_ORDINARY_ROWS))
    rows, events, matches = [], [], []
    for one in recordings:
        ordinary = np.flatnonzero(one.near_highlight(_UNSURE_S) < 0)[::step]
        spans = [
            np.linspace(*_core(label), 2 * NEAR_S + 1).clip(0, one.seconds[-1]).astype(int)
            for label in one.highlights
        ]
        seconds = np.concatenate([ordinary, *spans])
        rows.append(features(one.curves, settings.columns, seconds.tolist()))
        events += [-1] * len(ordinary)
        events += [
            settings.events.index(names[it.name]) for it in one.highlights for _ in range(2 * NEAR_S + 1)
        ]
        matches += [one.match] * len(seconds)
    table = np.concatenate(rows)
    if len(settings.signals) == 1:
        return flat(table), np.array(events), np.array(matches)
    table = np.concatenate([table, _with_gaps(table, settings, random)])
    return flat(table), np.tile(events, 2), np.tile(matches, 2)


def _core(label: Label) -> tuple[float, float]:
    """Where a peak should fall: by the instant, or in the middle half of an interval."""
    reach_s = max(NEAR_S, (label.end_s - label.start_s) / 4)
    return label.time_s - reach_s, label.time_s + reach_s


def _with_gaps(table: Floats, settings: Fusion, random: np.random.Generator) -> Floats:
    """A copy whose rows each lack some signals, so that the model learns to do without any of them."""
    lost = random.random((len(table), len(settings.signals))) < random.uniform(0.2, 0.8, (len(table), 1))
    lost[np.arange(len(table)), random.integers(len(settings.signals), size=len(table))] = False
    signal_of_column = [settings.signals.index(signal) for signal, _ in settings.columns]
    return np.where(lost[:, signal_of_column, None], np.nan, table)


def event_names(labels: Iterable[str | None]) -> dict[str | None, str | None]:
    """Each spelling's event: the commonest spelling of the same label. The rarest of too many get none."""
    spellings = Counter(labels)
    names: dict[str, str] = dict(_STANDARD)
    events = {
        spelling: names.setdefault(label_key(spelling), spelling) if spelling else None
        for spelling, _ in spellings.most_common()
    }
    counts = Counter(events[spelling] for spelling in spellings.elements())
    kept = dict(counts.most_common(MOST_EVENTS))
    return {spelling: event if event in kept else None for spelling, event in events.items()}
