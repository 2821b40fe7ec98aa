"""Fits one gradient boosting model over all signals, to whole labelled recordings or to feedback."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from matchreel.bundles import Bundle, Models
from matchreel.detection import learned
from matchreel.detection.clips import choose_clips
from matchreel.detection.evidence import Floats
from matchreel.detection.learned import Curves, Fusion, candidates, features, flat, log_odds_curve, moment_at
from matchreel.detection.trees import Trees
from matchreel.errors import InvalidInput
from matchreel.evaluation.scoring import holds, pooled, tally
from matchreel.pipeline.context import OnProgress, ignore_progress
from matchreel.sports import Sport
from matchreel.training.event_names import event_names
from matchreel.training.labelled import Label, Labelled
from matchreel.training.plan import OWN_TERMS

LEAST_HIGHLIGHTS = 2
_FOLDS = 4
_NEAR_S = 3
# Seconds this near a highlight are neither it nor ordinary play.
_UNSURE_S = 10
_MOST_ORDINARY_ROWS = 60_000
_LEAST_PEAKS_TO_CALIBRATE = 5


@dataclass(frozen=True)
class _Recording:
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


def fit_model(
    labelled: Iterable[Labelled],
    sport: Sport,
    base: Models,
    *,
    name: str,
    data: str,
    terms: str = OWN_TERMS,
    seed: int = 0,
) -> Bundle:
    """A whole model from evidence in memory. `base` made the evidence, so its own parts are kept."""
    labelled = list(labelled)
    earlier = base.own.card.matches if base.own else []
    return Bundle.of(
        signal_parts(base) | fit_fusion(labelled, sport, seed),
        name=name,
        data=data,
        terms=terms,
        settings={"sport": sport.name, "seed": seed},
        matches=sorted({*earlier, *(one.match for one in labelled)}),
    )


def signal_parts(base: Models) -> dict[str, bytes]:
    """The parts of a user's model that make signals, as against those that decide from them."""
    own = base.own.parts if base.own else {}
    return {part: content for part, content in own.items() if not part.startswith(("fusion", "costa"))}


def fit_fusion(
    labelled: Iterable[Labelled], sport: Sport, seed: int, on_progress: OnProgress = ignore_progress
) -> dict[str, bytes]:
    recordings = [
        _Recording(
            one.match,
            one.evidence.duration_s,
            curves,
            [label for label in one.labels if label.highlight and label.start_s < one.evidence.duration_s],
        )
        for one in labelled
        if (curves := learned.curves_of(one.evidence))
    ]
    highlights = [label for one in recordings for label in one.highlights]
    if len(highlights) < LEAST_HIGHLIGHTS:
        raise InvalidInput(
            f"training needs at least {LEAST_HIGHLIGHTS} highlights in recordings that give a signal, "
            f"and there are {len(highlights)}"
        )
    names = event_names(label.name for label in highlights)
    half_length_s = float(np.median([label.end_s - label.start_s for label in highlights])) / 2
    reach_s = float(np.clip(half_length_s, _NEAR_S, 30))
    settings = Fusion(
        columns=sorted({column for one in recordings for column in one.curves}),
        events=list(dict.fromkeys(names.values())),
        lead_s=reach_s if half_length_s else sport.lead_s,
        tail_s=reach_s if half_length_s else sport.tail_s,
    )
    rows, events, matches = _table(recordings, settings, names, np.random.default_rng(seed))
    if (events >= 0).all():
        raise InvalidInput("training needs ordinary play too, and the labels cover all of the recordings")
    trees = _boost(rows, events >= 0, seed)
    curves = _unseen_curves(recordings, settings, (rows, events >= 0, matches), trees, seed, on_progress)
    settings = _calibrated(settings, recordings, curves)
    parts = {learned.PART: settings.model_dump_json().encode(), learned.TREES_PART: trees.to_bytes()}
    if len(settings.events) > 1:
        parts[learned.NAMES_PART] = _boost(rows[events >= 0], events[events >= 0], seed, rounds=60).to_bytes()
    return parts


def _table(
    recordings: Sequence[_Recording],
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
            np.linspace(*_core(label), 2 * _NEAR_S + 1).clip(0, one.seconds[-1]).astype(int)
            for label in one.highlights
        ]
        seconds = np.concatenate([ordinary, *spans])
        rows.append(features(one.curves, settings.columns, seconds.tolist()))
        events += [-1] * len(ordinary)
        events += [
            settings.events.index(names[it.name]) for it in one.highlights for _ in range(2 * _NEAR_S + 1)
        ]
        matches += [one.match] * len(seconds)
    table = np.concatenate(rows)
    if len(settings.signals) == 1:
        return flat(table), np.array(events), np.array(matches)
    table = np.concatenate([table, _with_gaps(table, settings, random)])
    return flat(table), np.tile(events, 2), np.tile(matches, 2)


def _core(label: Label) -> tuple[float, float]:
    """Where a peak should fall: by the instant, or in the middle half of an interval."""
    reach_s = max(_NEAR_S, (label.end_s - label.start_s) / 4)
    return label.time_s - reach_s, label.time_s + reach_s


def _with_gaps(table: Floats, settings: Fusion, random: np.random.Generator) -> Floats:
    """A copy whose rows each lack some signals, so that the model learns to do without any of them."""
    lost = random.random((len(table), len(settings.signals))) < random.uniform(0.2, 0.8, (len(table), 1))
    lost[np.arange(len(table)), random.integers(len(settings.signals), size=len(table))] = False
    signal_of_column = [settings.signals.index(signal) for signal, _ in settings.columns]
    return np.where(lost[:, signal_of_column, None], np.nan, table)


def _boost(rows: Floats, targets: NDArray[Any], seed: int, rounds: int = 120) -> Trees:
    model = HistGradientBoostingClassifier(
        max_iter=rounds,
        learning_rate=0.06,
        max_depth=3,
        # A highlight gives seven rows, so with enough data no leaf rests on just a few highlights.
        min_samples_leaf=int(np.clip(np.count_nonzero(targets) // 10, 3, 60)),
        l2_regularization=float(np.clip(np.count_nonzero(targets) / 50, 1, 20)),
        max_features=0.3,
        max_bins=63,
        early_stopping=False,
        random_state=seed,
    )
    # scikit-learn cannot bin a column that has no value at all.
    return Trees.from_fitted(model.fit(np.where(np.isnan(rows).all(axis=0), 0, rows), targets))


def _unseen_curves(
    recordings: Sequence[_Recording],
    settings: Fusion,
    table: tuple[Floats, NDArray[np.bool_], NDArray[np.str_]],
    trees: Trees,
    seed: int,
    on_progress: OnProgress,
) -> list[Floats]:
    """Each recording's log-odds from trees that never saw its match, where other matches allow that."""
    rows, targets, matches = table
    names = np.unique(matches)
    trees_for = {}
    for fold in range(_FOLDS):
        on_progress(fold / _FOLDS)
        seen = ~np.isin(matches, names[fold::_FOLDS])
        if not seen.all() and len(set(targets[seen])) == 2:
            trees_for |= dict.fromkeys(names[fold::_FOLDS].tolist(), _boost(rows[seen], targets[seen], seed))
    return [
        log_odds_curve(trees_for.get(one.match, trees), features(one.curves, settings.columns, one.seconds))
        for one in recordings
    ]


def _calibrated(settings: Fusion, recordings: Sequence[_Recording], curves: Sequence[Floats]) -> Fusion:
    """Makes the score the chance that a clip holds a highlight, and sets the threshold for the best F1."""
    found = [
        [moment_at(peak, float(curve[peak]), settings) for peak in candidates(curve)] for curve in curves
    ]
    heights = [[moment.score] for moments in found for moment in moments]
    hits = [
        any(holds(moment, label) for label in one.highlights)
        for one, moments in zip(recordings, found, strict=True)
        for moment in moments
    ]
    if min(Counter(hits)[True], Counter(hits)[False]) < _LEAST_PEAKS_TO_CALIBRATE:
        return settings
    line = LogisticRegression().fit(heights, hits)
    if (slope := float(line.coef_[0, 0])) <= 0:
        return settings
    total = pooled(
        [
            tally(choose_clips(moments, one.duration_s, -math.inf), one.highlights, one.duration_s)
            for one, moments in zip(recordings, found, strict=True)
        ]
    )
    clips = total.clips[np.argsort(-total.clips["score"])]
    precision = clips["holds_event"].cumsum() / np.arange(1, len(clips) + 1)
    recall = clips["events_found"].cumsum() / total.events.total()
    best_f1 = np.max(2 * precision * recall / np.maximum(precision + recall, 1e-9))
    # For calibrated scores F1 peaks at a threshold of half its best, which is steadier than the argmax.
    threshold = float(np.clip(best_f1 / 2, 0.1, 0.5))
    return settings.model_copy(
        update={"slope": slope, "offset": float(line.intercept_[0]), "threshold": threshold}
    )
