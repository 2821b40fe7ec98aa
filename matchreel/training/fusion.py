"""Fits one gradient boosting model over all signals, to whole labelled recordings or to feedback."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from matchreel.core.progress import OnProgress, ignore_progress
from matchreel.core.series import Floats
from matchreel.datasets.labelled import LabelledEvidence
from matchreel.detectors import learned
from matchreel.detectors.clips import choose_clips
from matchreel.detectors.learned import Fusion, candidates, features, log_odds_curve, moment_at
from matchreel.errors import InvalidInput
from matchreel.evaluation.folds import fold_masks
from matchreel.evaluation.scoring import count_hits, held_by, pooled
from matchreel.models.files import Bundle, Models
from matchreel.models.trees import Trees
from matchreel.recipes import RECIPES
from matchreel.sports import Sport
from matchreel.training.fusion_table import NEAR_S, LabelledCurves, event_names, fusion_table
from matchreel.training.plan import OWN_TERMS

LEAST_HIGHLIGHTS = 2
_FOLDS = 4

_LEAST_PEAKS_TO_CALIBRATE = 5


class TooFewLabels(InvalidInput):
    pass


def fit_model(
    labelled: Iterable[LabelledEvidence],
    sport: Sport,
    base: Models,
    *,
    name: str,
    data: str,
    terms: str = OWN_TERMS,
    seed: int = 0,
    on_progress: OnProgress = ignore_progress,
) -> Bundle:
    """A whole model from evidence in memory. `base` made the evidence, so its own parts are kept."""
    labelled = list(labelled)
    earlier = base.own.card.matches if base.own else []
    return Bundle.of(
        signal_parts(base) | fit_fusion(labelled, sport, seed, on_progress),
        name=name,
        data=data,
        terms=terms,
        settings={"sport": sport.name, "seed": seed},
        matches=sorted({*earlier, *(one.match for one in labelled)}),
    )


def signal_parts(base: Models) -> dict[str, bytes]:
    """The parts of a user's model that make signals, as against those that decide from them."""
    own = base.own.parts if base.own else {}
    classifiers = (learned.PART, *(recipe.trained_part for recipe in RECIPES.values()))
    stems = tuple(part.removesuffix(".json") for part in classifiers if part)
    return {part: content for part, content in own.items() if not part.startswith(stems)}


def fit_fusion(
    labelled: Iterable[LabelledEvidence], sport: Sport, seed: int, on_progress: OnProgress = ignore_progress
) -> dict[str, bytes]:
    recordings = [
        LabelledCurves(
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
        raise TooFewLabels(
            f"training needs at least {LEAST_HIGHLIGHTS} highlights in recordings that give a signal, "
            f"and there are {len(highlights)}"
        )
    names = event_names(label.name for label in highlights)
    half_length_s = float(np.median([label.end_s - label.start_s for label in highlights])) / 2
    reach_s = float(np.clip(half_length_s, NEAR_S, 30))
    settings = Fusion(
        columns=sorted({column for one in recordings for column in one.curves}),
        events=list(dict.fromkeys(names.values())),
        lead_s=reach_s if half_length_s else sport.lead_s,
        tail_s=reach_s if half_length_s else sport.tail_s,
    )
    rows, events, matches = fusion_table(recordings, settings, names, np.random.default_rng(seed))
    if (events >= 0).all():
        raise TooFewLabels("training needs ordinary play too, and the labels cover all of the recordings")
    trees = _boost(rows, events >= 0, seed)
    unseen = _unseen_curves(recordings, settings, (rows, events >= 0, matches), trees, seed, on_progress)
    settings = _calibrated(settings, recordings, unseen)
    parts = {learned.PART: settings.model_dump_json().encode(), learned.TREES_PART: trees.to_bytes()}
    if len(settings.events) > 1:
        parts[learned.NAMES_PART] = _boost(rows[events >= 0], events[events >= 0], seed, rounds=60).to_bytes()
    return parts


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
    recordings: Sequence[LabelledCurves],
    settings: Fusion,
    table: tuple[Floats, NDArray[np.bool_], NDArray[np.str_]],
    trees: Trees,
    seed: int,
    on_progress: OnProgress,
) -> list[Floats]:
    """Each recording's log-odds from trees that never saw its match, where other matches allow that."""
    rows, targets, matches = table
    trees_for: dict[str, Trees] = {}
    for done, fold in enumerate(fold_masks(matches.tolist(), _FOLDS)):
        on_progress(done / _FOLDS)
        if len(set(targets[~fold])) == 2:
            trees_for |= dict.fromkeys(matches[fold].tolist(), _boost(rows[~fold], targets[~fold], seed))
    return [
        log_odds_curve(trees_for.get(one.match, trees), features(one.curves, settings.columns, one.seconds))
        for one in recordings
    ]


def _calibrated(settings: Fusion, recordings: Sequence[LabelledCurves], curves: Sequence[Floats]) -> Fusion:
    """Makes the score the chance that a clip holds a highlight, and sets the threshold for the best F1."""
    found = [
        [moment_at(peak, float(curve[peak]), settings) for peak in candidates(curve)] for curve in curves
    ]
    heights = [[moment.score] for moments in found for moment in moments]
    hits = [
        bool(held)
        for one, moments in zip(recordings, found, strict=True)
        for held in held_by(moments, one.highlights)
    ]
    if min(Counter(hits)[True], Counter(hits)[False]) < _LEAST_PEAKS_TO_CALIBRATE:
        return settings
    line = LogisticRegression().fit(heights, hits)
    if (slope := float(line.coef_[0, 0])) <= 0:
        return settings
    total = pooled(
        [
            count_hits(choose_clips(moments, one.duration_s, -math.inf), one.highlights, one.duration_s)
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
